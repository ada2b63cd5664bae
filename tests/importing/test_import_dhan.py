import sys

import numpy as np
import pytest
import tensorflow as tf

from shr_tf.cli.import_ import import_
from shr_tf.cli.running import make_app, run
from shr_tf.errors import ShrError
from shr_tf.importing.dhan import import_dhan
from shr_tf.importing.torch_checkpoint import read_state_dict
from shr_tf.models.loading import load_model
from tests.importing.checkpoints import CHECKPOINT, REFERENCE, write_state

SIZES = ["32x48", "64x64", "37x53"]
CASES = dict(np.load(REFERENCE / "cases.npz"))


@pytest.fixture(scope="module")
def model():
    return import_dhan(CHECKPOINT)


@pytest.fixture
def shr_import(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["shr", "import", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            run(make_app("", {"import": import_}))
        return stop.value.code, capsys.readouterr().err

    return call


def assert_matches_the_authors(network, size):
    result = network(CASES[f"input_{size}"])["image"]
    np.testing.assert_allclose(result, CASES[f"output_{size}"], atol=1e-4, rtol=0)


def test_one_graph_for_all_sizes_gives_the_authors_outputs(model):
    traced = tf.function(model.network, input_signature=[tf.TensorSpec((None, None, None, 3))])
    for size in SIZES:
        assert_matches_the_authors(traced, size)


def test_inner_layers_give_the_authors_outputs(model):
    layer = model.network.get_layer
    local = layer("encoder1_0")
    parts = {
        "encoder_level1.0": local,
        "down1_2": layer("down1"),
        "encoder_level2.0.attn": layer("encoder2_0").attention,
        "bottleneck.0.pixel.attn": layer("middle_0").pixel.attention,
        "bottleneck.0": layer("middle_0"),
    }
    for name, branch in (("pixel", local.pixel), ("channel", local.channel)):
        inner = {"fp": branch.guide, "attn": branch.attention, "ffn": branch.feed_forward}
        parts |= {f"encoder_level1.0.{name}.{key}": part for key, part in inner.items()}
    with np.load(REFERENCE / "layers.npz") as values:
        for name, part in parts.items():
            inputs = [values[key] for key in sorted(values) if key.startswith(f"sfp.{name}:in")]
            expected = values[f"sfp.{name}:out"]
            tolerance = 1e-4 * np.abs(expected).max()
            np.testing.assert_allclose(part(*inputs), expected, atol=tolerance, err_msg=name)


def test_the_command_imports_a_multi_gpu_checkpoint(shr_import, tmp_path):
    state = {f"module.{name}": array for name, array in read_state_dict(CHECKPOINT).items()}
    code, message = shr_import(write_state(tmp_path / "latest.pth", state), "-o", "dhan.keras")
    assert code == 0
    assert message.startswith("wrote dhan.keras: DHAN-SHR, width 8")
    assert_matches_the_authors(load_model("dhan.keras").network, "37x53")


def test_the_command_refuses_in_one_line_and_loses_nothing(shr_import, tmp_path):
    (tmp_path / "mine.keras").write_text("mine")
    write_state(tmp_path / "resnet.pth", {"conv1.weight": np.zeros((4, 3, 7, 7))})
    for arguments, cause in [
        ((CHECKPOINT, "-o", "mine.keras"), "pass --overwrite"),
        ((CHECKPOINT, "-o", "dhan.h5"), "must end in .keras"),
        (("resnet.pth", "-o", "mine.keras", "--overwrite"), "not a usable DHAN-SHR checkpoint"),
    ]:
        code, message = shr_import(*arguments)
        assert (code, message.count("\n")) == (1, 1)
        assert cause in message
    assert (tmp_path / "mine.keras").read_text() == "mine"
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("name", "array", "cause"),
    [
        ("sfp.output.weight", None, "lacks sfp.output.weight"),
        ("sfp.output.bias", np.zeros(3), "no place for sfp.output.bias"),
        ("sfp.output.weight", np.zeros((8, 3, 1, 1)), "sfp.output.weight has the wrong shape"),
        ("sfp.output.weight", np.full((3, 8, 1, 1), np.nan), "not finite"),
        ("sfp.down2_3.body.1.weight", np.zeros(40_000), "wrong shape"),
    ],
)
def test_a_checkpoint_that_does_not_fit_is_refused(tmp_path, name, array, cause):
    state = read_state_dict(CHECKPOINT) | {name: array}
    state = {key: values for key, values in state.items() if values is not None}
    with pytest.raises(ShrError, match=cause):
        import_dhan(write_state(tmp_path / "a.pth", state))
