"""The steps that train the bundled model on a GPU, against Keras's own."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

EXPERIMENTS = Path(__file__).parents[2] / "experiments"


@pytest.mark.skipif(not find_spec("jax"), reason="needs `uv run --with jax`")
def test_the_steps_equal_those_of_keras(tmp_path):
    """In a process of its own, because a process has one backend."""
    environment = {**os.environ, "KERAS_BACKEND": "jax", "PYTHONPATH": str(EXPERIMENTS)}
    subprocess.run([sys.executable, __file__, tmp_path / "kernels"], env=environment, check=True)
    start, ours, theirs = np.load(tmp_path / "kernels.npy")
    assert np.abs(theirs - start).max() > 0.01
    np.testing.assert_allclose(ours, theirs, atol=1e-6)


def kernel(trained, compiled=False):
    import keras
    from jax_steps import CompiledSteps

    from shr_tf.models import Restorer

    class OneLayer(Restorer):
        def loss_terms(self, glare, target, outputs, training):
            return {"pixel": keras.ops.mean((outputs["image"] - target["image"]) ** 2)}

    keras.utils.set_random_seed(0)
    image = keras.Input((None, None, 3))
    model = OneLayer(keras.Model(image, {"image": keras.layers.Dense(3)(image)}), 8, ["pixel"], {})
    rng = np.random.default_rng(0)
    pairs = [rng.random((2, 1, size, size, 3), np.float32) for size in (4, 8) * 3]
    batches = [(glare, {"image": clean}) for glare, clean in pairs]
    optimizer = keras.optimizers.SGD(0.1, gradient_accumulation_steps=None if compiled else 3)
    model.compile(optimizer, jit_compile=not compiled)
    if compiled:
        model.train_step = CompiledSteps(model, 3, batches[:2])
    if trained:
        model.fit(
            (batch for batch in batches), steps_per_epoch=len(batches), shuffle=False, verbose=0
        )
    return model.get_weights()[0]


if __name__ == "__main__":
    np.save(sys.argv[1], [kernel(False), kernel(True, compiled=True), kernel(True)])
