import numpy as np
import pytest
import tensorflow as tf

from shr_tf.layers.spectral_conv import SpectralConv2D

IMAGE = np.random.default_rng(0).random((1, 6, 6, 2), np.float32)


@pytest.fixture
def layer():
    """One whose power iteration has converged."""
    layer = SpectralConv2D(4, 3)
    layer.build(IMAGE.shape)
    layer.kernel.assign(np.random.default_rng(1).normal(0.5, 1, layer.kernel.shape))
    for _ in range(60):
        layer.normalised_kernel(training=True)
    return layer


def test_values_and_gradients_are_those_of_dividing_by_the_svd(layer):
    with tf.GradientTape(persistent=True) as tape:
        largest = tf.linalg.svd(tf.reshape(layer.kernel, (-1, 4)), compute_uv=False)[0]
        expected = tf.nn.conv2d(IMAGE, layer.kernel / largest, 1, "SAME")
        result = layer(IMAGE)
    np.testing.assert_allclose(result, expected, atol=1e-5)
    gradients = [tape.gradient(output, layer.kernel) for output in (result, expected)]
    np.testing.assert_allclose(*gradients, atol=1e-4)


def test_only_training_changes_state_and_never_the_kernel(layer):
    layer.singular_vector.assign(np.ones((4, 1)))
    kernel = layer.kernel.numpy()
    layer(IMAGE)
    assert (layer.singular_vector.numpy() == 1).all()
    layer(IMAGE, training=True)
    assert np.linalg.norm(layer.singular_vector) == pytest.approx(1)
    np.testing.assert_array_equal(layer.kernel, kernel)


def test_a_vector_shortened_by_averaging_gives_the_same_result(layer):
    before = layer(IMAGE)
    layer.singular_vector.assign(layer.singular_vector * 0.3)
    np.testing.assert_allclose(layer(IMAGE), before, atol=1e-6)
