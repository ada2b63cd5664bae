"""The reference checkpoint, and files in PyTorch's format written without PyTorch."""

import pickle
import zipfile
from pathlib import Path

import numpy as np

REFERENCE = Path(__file__).parents[1] / "reference" / "dhan"
CHECKPOINT = REFERENCE / "width8.pth"


def opcodes(value):
    """Pickle opcodes that push a plain value, without the protocol mark and the stop."""
    return pickle.dumps(value, protocol=2)[2:-1]


def tensor_opcodes(key, shape, strides, offset=0, storage="FloatStorage"):
    kind = f"ctorch\n{storage}\n".encode()
    stored = b"(" + opcodes("storage") + kind + opcodes(key) + opcodes("cpu") + b"tQ"
    layout = opcodes(offset) + opcodes(shape) + opcodes(strides)
    return b"ctorch._utils\n_rebuild_tensor_v2\n(" + stored + layout + b"tR"


def write_archive(path, program, storages=()):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("saved/data.pkl", b"\x80\x02" + program + b".")
        for key, values in dict(storages).items():
            archive.writestr(f"saved/data/{key}", values.tobytes())
    return path


def write_state(path, state):
    state = {name: np.ascontiguousarray(array, "<f4") for name, array in state.items()}
    program = b"}"
    for name, array in state.items():
        strides = tuple(stride // 4 for stride in array.strides)
        program += opcodes(name) + tensor_opcodes(name, array.shape, strides) + b"s"
    return write_archive(path, program, state)
