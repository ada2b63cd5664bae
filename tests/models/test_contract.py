"""What training, federation and serving may assume of every registered model."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from shr_tf.data import load_pairs
from shr_tf.inference.cleaner import load_cleaner
from shr_tf.models import ARCHITECTURES, create_model

SMALL = {
    "attgan": {"width": 2, "discriminator_width": 2},
    "compact": {"width": 2, "priors": True},
    "compact2": {"width": 2},
    "cyclegan": {"width": 2, "blocks": 1, "discriminator_width": 2},
    "dhan": {
        "width": 4,
        "depth": 1,
        "pixel_windows": False,
        "channel_blocks": False,
        "recompute": False,
    },
    "hqgnet": {"width": 2, "discriminator_width": 2},
    "unet": {"width": 4},
}


@pytest.fixture(scope="module", params=ARCHITECTURES)
def trained(request, documents):
    keras.utils.set_random_seed(0)
    model = create_model(request.param, working_size=48, **SMALL[request.param])
    model.compile()
    model.initial_weights = model.get_weights()
    model.fit(
        load_pairs(documents, size=32, batch_size=3),
        validation_data=load_pairs(documents, "val", size=32),
        epochs=2,
        verbose=0,
    )
    return model


def image(height, width):
    return np.random.default_rng(0).random((1, height, width, 3), np.float32)


def test_fit_moves_the_weights_and_logs_every_term(trained):
    logs = {name: values[-1] for name, values in trained.history.history.items()}
    terms = [name for name in trained.trackers if name != "psnr"]
    for prefix in ("", "val_"):
        assert logs[f"{prefix}loss"] == pytest.approx(sum(logs[prefix + t] for t in terms), 1e-4)
    pairs = zip(trained.initial_weights, trained.get_weights(), strict=True)
    assert np.mean([not np.array_equal(*pair) for pair in pairs]) > 0.7


@pytest.mark.parametrize("size", [(1, 1), (5, 37)])
def test_any_size_comes_back_in_range(trained, size):
    result = np.asarray(trained(image(*size)))
    assert result.shape == (1, *size, 3)
    assert 0 <= result.min() <= result.max() <= 1


def test_saving_keeps_weights_options_and_optimizer(trained, tmp_path):
    trained.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert loaded.get_config() == trained.get_config()
    for part in (lambda model: model.weights, lambda model: model.optimizer.variables):
        for ours, theirs in zip(part(trained), part(loaded), strict=True):
            np.testing.assert_array_equal(ours, theirs)


def test_the_export_holds_only_the_network_and_agrees_with_remove(trained, tmp_path):
    trained.export(tmp_path)
    exported = tf.saved_model.load(tmp_path)
    stored = tf.train.list_variables(str(tmp_path / "variables" / "variables"))
    assert {tuple(shape) for _, shape in stored} <= {
        (),
        *(w.shape for w in trained.network.weights),
    }
    assert len(exported.variables) == len(trained.network.weights)
    for size in [(31, 40), (150, 203)]:
        served = exported.signatures["serving_default"](image=tf.constant(image(*size)))
        expected = load_cleaner(trained)(image(*size)[0]).pixels
        np.testing.assert_allclose(served["image"][0], expected, atol=1e-4)
