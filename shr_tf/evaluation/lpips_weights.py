"""LPIPS's weights, from their publishers or a folder. Reading them runs no code from a file."""

import zipfile
from pathlib import Path
from typing import Any, BinaryIO

import keras
import numpy as np

from shr_tf.errors import ShrError
from shr_tf.importing.torch_checkpoint import TensorUnpickler

HEADS = (
    "https://raw.githubusercontent.com/richzhang/PerceptualSimilarity"
    "/082bb24f84c091ea94de2867d34c4544f68e0963/lpips/weights/v0.1"
)
# By file name: the folder that it is published in, and its SHA-256.
DOWNLOADS = {
    "alexnet-owt-7be5be79.pth": (
        "https://download.pytorch.org/models",
        "7be5be791159472b1fbf3c69796f7cb30dca7ad8466c2df70058c37116cdee02",
    ),
    "alex.pth": (HEADS, "df73285e35b22355a2df87cdb6b70b343713b667eddbda73e1977e0c860835c0"),
    "vgg.pth": (HEADS, "a78928a0af1e5f0fcb1f3b9e8f8c3a2a5a3de244d830ad5c1feddc79b8432868"),
}
VGG_REPOSITORY = "timm/vgg16.tv_in1k"  # torchvision's weights.


def read_weights(name: str, folder: Path | None) -> dict[str, np.ndarray]:
    """The tensors of the file `name`, less the classifier's, which are nine tenths of it."""
    path = _download(name) if folder is None else folder / name
    if not path.is_file():
        raise ShrError(f"no such LPIPS weights file: {path}")
    try:
        return _read_safetensors(path) if path.suffix == ".safetensors" else _read_torch(path)
    except Exception as error:  # A broken pickle can raise nearly anything.
        raise ShrError(f"cannot read the weights in {path}: {error}") from error


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        if name not in DOWNLOADS:
            return Path(hf_hub_download(VGG_REPOSITORY, name))
        address, checksum = DOWNLOADS[name]
        origin = f"{address}/{name}"
        return Path(keras.utils.get_file(name, origin, file_hash=checksum, cache_subdir="lpips"))
    except Exception as error:  # Keras raises bare `Exception`.
        advice = "--lpips-weights names a folder"
        raise ShrError(f"cannot download LPIPS's {name} ({advice}): {error}") from error


def _wanted(key: str) -> bool:
    return key.startswith(("features.", "lin"))


def _read_safetensors(path: Path) -> dict[str, np.ndarray]:
    from safetensors import safe_open

    with safe_open(path, "numpy") as file:
        return {key: file.get_tensor(key) for key in filter(_wanted, file.keys())}


def _read_torch(path: Path) -> dict[str, np.ndarray]:
    with path.open("rb") as file:
        state, stored = _read_archive(file) if zipfile.is_zipfile(path) else _read_stream(file)
    return {
        key: tensor.view(np.frombuffer(stored[tensor.storage.key], tensor.storage.dtype))
        for key, tensor in state.items()
        if _wanted(key)
    }


def _read_archive(file: BinaryIO) -> tuple[dict[str, Any], dict[str, bytes]]:
    with zipfile.ZipFile(file) as archive:
        top = archive.namelist()[0].partition("/")[0]
        state = _Unpickler(archive.open(f"{top}/data.pkl")).load()
        keys = [tensor.storage.key for name, tensor in state.items() if _wanted(name)]
        return state, {key: archive.read(f"{top}/data/{key}") for key in keys}


def _read_stream(file: BinaryIO) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The format before PyTorch 1.6: five pickles, then each storage after its length."""
    *_, state, keys = [_Unpickler(file).load() for _ in range(5)]
    sizes = {t.storage.key: np.dtype(t.storage.dtype).itemsize for t in state.values()}
    return state, {k: file.read(int.from_bytes(file.read(8), "little") * sizes[k]) for k in keys}


class _Unpickler(TensorUnpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("torch._utils", "_rebuild_parameter"):
            return lambda tensor, *_: tensor
        return super().find_class(module, name)
