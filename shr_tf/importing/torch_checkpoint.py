"""Reading a PyTorch checkpoint without PyTorch, and without running code from it.

The file is a zip archive of one pickle and the raw bytes of each storage. The pickle may name
only what a dictionary of tensors needs, and each such name stands for a harmless value of ours.
"""

import io
import math
import pickle
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shr_tf.errors import ShrError

MAX_BYTES = 2**30  # DHAN-SHR's checkpoint has 18 MB.
STORAGE_TYPES = {"HalfStorage": "<f2", "FloatStorage": "<f4", "DoubleStorage": "<f8"}


def read_state_dict(path: Path) -> dict[str, np.ndarray]:
    """The named tensors of a file from `torch.save`, bare or under the key `state_dict`."""
    if not path.is_file():
        raise ShrError(f"no such checkpoint: {path}")
    try:
        with zipfile.ZipFile(path) as archive:
            return _read_archive(archive)
    except zipfile.BadZipFile as error:
        raise ShrError(f"{path} is truncated, damaged or not a PyTorch checkpoint") from error
    except ShrError as error:
        raise ShrError(f"cannot import {path}: {error}") from error
    except Exception as error:  # A broken pickle can raise nearly anything.
        raise ShrError(f"{path} is a damaged checkpoint: {error!r}") from error


def _read_archive(archive: zipfile.ZipFile) -> dict[str, np.ndarray]:
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise ShrError(f"it unpacks to more than {MAX_BYTES >> 20} MB")
    members = {name.partition("/")[2]: name for name in archive.namelist()}
    if "data.pkl" not in members:
        raise ShrError("it is a zip archive, but not a PyTorch checkpoint")
    if "byteorder" in members and archive.read(members["byteorder"]) != b"little":
        raise ShrError("it was saved on a big-endian machine")

    saved = TensorUnpickler(io.BytesIO(archive.read(members["data.pkl"]))).load()
    state = saved.get("state_dict", saved) if isinstance(saved, dict) else None
    if not isinstance(state, dict) or not all(isinstance(t, _Tensor) for t in state.values()):
        raise ShrError("it holds no state_dict of tensors")
    storages = {tensor.storage for tensor in state.values()}
    values = {s: np.frombuffer(archive.read(members[f"data/{s.key}"]), s.dtype) for s in storages}
    return {str(name): tensor.view(values[tensor.storage]) for name, tensor in state.items()}


class _Storage(NamedTuple):
    key: str
    dtype: str


class _Tensor(NamedTuple):
    storage: _Storage
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    def view(self, values: np.ndarray) -> np.ndarray:
        if math.prod(self.shape) > values.size:
            raise ShrError("a tensor is larger than its data")
        # Unlike `as_strided`, this constructor refuses a view that reaches outside the buffer.
        strides = [stride * values.itemsize for stride in self.strides]
        return np.ndarray(self.shape, values.dtype, values, self.offset * values.itemsize, strides)


class _Dictionary(dict):
    """Stands for `OrderedDict`. PyTorch hangs version numbers on one, which are dropped."""

    def __setstate__(self, state: object) -> None:
        pass


class TensorUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        # The functions are made afresh, so a pickle that sets their attributes changes nothing.
        if (module, name) == ("collections", "OrderedDict"):
            return lambda *items: _Dictionary(*items)
        if (module, name) == ("torch._utils", "_rebuild_tensor_v2"):
            return lambda *arguments: _Tensor(*arguments[:4])
        if module == "torch" and name.endswith("Storage"):
            return name
        raise ShrError(f"it names {module}.{name}, and only plain tensors are read")

    def persistent_load(self, pid: Any) -> _Storage:
        _, kind, key, *_ = pid
        if kind not in STORAGE_TYPES:
            raise ShrError(f"it holds a {kind}, and DHAN-SHR's weights are plain floats")
        return _Storage(key, STORAGE_TYPES[kind])
