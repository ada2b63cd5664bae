"""What `shr export` writes, and what it refuses to."""

import sys
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

from shr_tf.cli.export import export
from shr_tf.cli.running import make_app, run
from shr_tf.errors import ShrError
from shr_tf.export import checking, litert
from shr_tf.models import Restorer


@pytest.fixture
def shr_export(tiny_model, tmp_path, monkeypatch, capfd):
    """Runs the command beside `tiny.keras`, and returns its exit code and its one line."""
    monkeypatch.chdir(tmp_path)
    tiny_model.save("tiny.keras")

    def call(arguments):
        capfd.readouterr()
        monkeypatch.setattr(sys, "argv", ["shr", "export", *arguments.split()])
        with pytest.raises(SystemExit) as stop:
            run(make_app("", {"export": export}))
        [line] = capfd.readouterr().err.splitlines()
        return stop.value.code, line

    return call


def names(folder="."):
    return {path.name for path in Path(folder).iterdir()}


def restorer(function):
    glare = keras.Input((None, None, 3))
    result = keras.layers.Lambda(function, output_shape=lambda shape: shape)(glare)
    return Restorer(keras.Model(glare, {"image": result}), 32, [], {})


def test_a_saved_model_becomes_the_next_version(shr_export):
    Path("serving/4").mkdir(parents=True)
    code, line = shr_export("tiny.keras -o serving")
    assert code == 0
    assert line.startswith("wrote serving/5;")
    assert names("serving") == {"4", "5"}
    assert tf.saved_model.contains_saved_model("serving/5")
    refusal = "error: serving/5 is an existing folder: choose a new name"
    assert shr_export("tiny.keras -o serving/5 --overwrite") == (1, refusal)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("gone.keras -o new", "no such model file"),
        ("tiny.keras -o old.onnx", "pass --overwrite"),
        ("tiny.keras -o old.onnx --format savedmodel", "needs a folder"),
        ("tiny.keras -o tiny.keras --format onnx --overwrite", "no Keras model"),
        ("tiny.keras -o . --format onnx", "existing folder"),
    ],
)
def test_bad_arguments_change_nothing(shr_export, arguments, cause):
    Path("old.onnx").write_text("old")
    code, line = shr_export(arguments)
    assert code == 1
    assert cause in line
    assert names() == {"tiny.keras", "old.onnx"}
    assert Path("old.onnx").read_text() == "old"


def test_a_missing_extra_is_named(shr_export, monkeypatch):
    monkeypatch.delitem(sys.modules, "shr_tf.export.litert")
    monkeypatch.setitem(sys.modules, "ai_edge_litert.interpreter", None)
    assert "pip install 'shr-tf[litert]'" in shr_export("tiny.keras -o new.tflite")[1]


def test_an_export_that_computes_something_else_replaces_nothing(shr_export, monkeypatch):
    Path("old.tflite").write_text("old")
    monkeypatch.setattr(litert, "write", lambda model, path: path.write_text("new"))
    monkeypatch.setattr(litert, "load", lambda path: lambda batch: {"image": batch})
    code, line = shr_export("tiny.keras -o old.tflite --overwrite")
    assert code == 1
    assert "differ from Keras" in line
    assert names() == {"tiny.keras", "old.tflite"}
    assert Path("old.tflite").read_text() == "old"


def test_the_check_has_its_tolerance_and_sees_masks_and_nan():
    model = restorer(lambda image: image)
    close = checking.check(lambda batch: {"image": batch + 5e-5}, model)
    assert close == pytest.approx(5e-5, rel=0.01)
    for wrong in [
        lambda batch: {"image": batch + 2e-4},
        lambda batch: {"image": batch * np.nan},
        lambda batch: {"image": batch, "mask": batch[..., :1]},
    ]:
        with pytest.raises(ShrError, match="differ from Keras"):
            checking.check(wrong, model)


@pytest.mark.parametrize("format", ["onnx", "litert"])
def test_what_dhan_needs_for_its_windows_passes_the_check(format, tmp_path):
    model = restorer(lambda x: keras.ops.gelu(keras.ops.roll(x, (-3, 3), (1, 2)), False))
    model.export(tmp_path / "model", format)
    assert names(tmp_path) == {"model"}


@pytest.mark.parametrize("format", ["onnx", "litert"])
def test_an_operation_that_a_format_lacks_is_named(format, tmp_path):
    with pytest.raises(ShrError, match=f"as {format}: it lacks the operations Digamma$"):
        restorer(tf.math.digamma).export(tmp_path / "model", format)
    assert names(tmp_path) == set()
