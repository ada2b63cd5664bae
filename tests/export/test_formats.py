"""Every architecture in ONNX and LiteRT. tests/models/test_contract.py does so for SavedModel."""

import keras
import numpy as np
import onnx
import onnxruntime
import pytest
from ai_edge_litert.interpreter import Interpreter

from shr_tf.export.gathers import as_gathers
from shr_tf.inference.cleaner import load_cleaner
from shr_tf.models import ARCHITECTURES, create_model
from tests.models.test_contract import SMALL

# At width 2, DHAN's norms magnify rounding beyond the tolerance. Its windows are slow to convert.
OPTIONS = SMALL | {"dhan": SMALL["dhan"] | {"width": 4, "channel_windows": False}}
# Biases for the last layer, without which these two change nothing.
SURE_OF_GLARE = {
    "compact": [0.5, 0.5, 0.5, 0.5, 4] * 4,
    "compact2": [0.5, 0.5, 0.5, 0.5, 6, 0, 1] * 4 + [0.5] * 4,
}


@pytest.fixture(scope="module", params=ARCHITECTURES)
def model(request):
    """With noise on its weights, since a new model changes nothing."""
    keras.utils.set_random_seed(0)
    model = create_model(request.param, working_size=64, **OPTIONS[request.param])
    rng = np.random.default_rng(0)
    model.set_weights([w + rng.normal(0, 0.03, w.shape) for w in model.get_weights()])
    if request.param in SURE_OF_GLARE:
        bias = model.network.get_layer("head").bias
        bias.assign(bias + np.float32(SURE_OF_GLARE[request.param]))
    return model


def output_names(model):
    return model.separate(np.zeros((1, 8, 8, 3))).keys()


def assert_agrees_with_remove(run, model):
    for size in [(1, 1), (31, 40), (150, 203)]:
        image = np.random.default_rng(0).random((*size, 3), np.float32)
        expected = load_cleaner(model)(image).pixels
        np.testing.assert_allclose(run(image[None])[0], expected, atol=1e-4)
    assert np.abs(expected - image).max() > 0.01


def test_onnx(model, tmp_path):
    model.export(tmp_path / "model.onnx", format="onnx")
    onnx.checker.check_model(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    assert session.get_inputs()[0].shape == ["batch", "height", "width", 3]
    names = [output.name for output in session.get_outputs()]
    assert names == ["clean", "mask"][: len(output_names(model))]
    assert_agrees_with_remove(lambda image: session.run(["clean"], {"image": image})[0], model)


def test_litert(model, tmp_path):
    model.export(tmp_path / "model.tflite", format="litert")
    runner = Interpreter(str(tmp_path / "model.tflite")).get_signature_runner("serving_default")
    assert runner.get_output_details().keys() == output_names(model)
    assert_agrees_with_remove(lambda image: runner(image=image)["image"], model)


def test_the_gathers_equal_numpy():
    values = np.arange(24.0).reshape(2, 3, 4)
    with as_gathers():
        for name, arguments in [
            ("roll", ((-3, 5), (1, 2))),
            ("roll", (7,)),
            ("repeat", (3, 1)),
            ("repeat", ([2, 0], 0)),
        ]:
            ours, theirs = (getattr(ops, name)(values, *arguments) for ops in (keras.ops, np))
            np.testing.assert_array_equal(ours, theirs)
