import pickle
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shr_tf.errors import ShrError
from shr_tf.importing import torch_checkpoint
from shr_tf.importing.torch_checkpoint import read_state_dict
from tests.importing.checkpoints import CHECKPOINT, opcodes, tensor_opcodes, write_archive


def one_tensor(path, *layout, dtype="<f4", **options):
    program = b"}" + opcodes("w") + tensor_opcodes("0", *layout, **options) + b"s"
    return write_archive(path, program, {"0": np.arange(8, dtype=dtype)})


@pytest.mark.parametrize(("storage", "dtype"), [("FloatStorage", "<f4"), ("HalfStorage", "<f2")])
def test_a_tensor_is_read_through_its_offset_and_strides(tmp_path, storage, dtype):
    path = one_tensor(tmp_path / "a.pth", (2, 3), (1, 2), offset=1, storage=storage, dtype=dtype)
    assert read_state_dict(path)["w"].tolist() == [[1, 3, 5], [2, 4, 6]]


@pytest.mark.parametrize(
    "layout",
    [((4,), (3,), 0), ((4,), (1,), 6), ((4,), (-1,), 0), ((4,), (1,), -2), ((99,), (0,), 0)],
)
def test_a_tensor_cannot_reach_outside_its_data(tmp_path, layout):
    with pytest.raises(ShrError):
        read_state_dict(one_tensor(tmp_path / "a.pth", *layout))


def test_a_foreign_function_is_named_and_not_run(tmp_path):
    made = tmp_path / "made"
    path = write_archive(tmp_path / "a.pth", b"cos\nmkdir\n" + opcodes((str(made),)) + b"R")
    with pytest.raises(ShrError, match=r"it names os\.mkdir"):
        read_state_dict(path)
    assert not made.exists()


@pytest.mark.parametrize(
    "content", [b"", CHECKPOINT.read_bytes()[:900_000], pickle.dumps({})], ids=len
)
def test_a_file_that_is_no_whole_archive_is_refused(tmp_path, content):
    (tmp_path / "a.pth").write_bytes(content)
    with pytest.raises(ShrError, match="truncated, damaged or not a PyTorch checkpoint"):
        read_state_dict(tmp_path / "a.pth")


def test_other_contents_are_refused(tmp_path):
    with pytest.raises(ShrError, match="no such checkpoint"):
        read_state_dict(tmp_path / "a.pth")
    zipfile.ZipFile(tmp_path / "a.pth", "w").close()
    with pytest.raises(ShrError, match="a zip archive, but not a PyTorch checkpoint"):
        read_state_dict(tmp_path / "a.pth")
    with pytest.raises(ShrError, match="no state_dict of tensors"):
        read_state_dict(write_archive(tmp_path / "a.pth", opcodes({"epoch": 3})))
    with pytest.raises(ShrError, match="holds a LongStorage"):
        read_state_dict(one_tensor(tmp_path / "a.pth", (1,), (1,), storage="LongStorage"))


def test_an_archive_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(torch_checkpoint, "MAX_BYTES", 2**20)
    with pytest.raises(ShrError, match="more than 1 MB"):
        read_state_dict(CHECKPOINT)


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.data())
def test_a_pickle_cut_anywhere_gives_one_line(tmp_path_factory, data):
    program = b"}" + opcodes("w") + tensor_opcodes("0", (8,), (1,))
    cut = program[: data.draw(st.integers(2, len(program)))]
    with pytest.raises(ShrError) as refusal:
        read_state_dict(write_archive(tmp_path_factory.getbasetemp() / "cut.pth", cut))
    assert "\n" not in str(refusal.value)
