import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage import data, metrics

from shr_tf.errors import ShrError
from shr_tf.losses.structural import RADIUS, ssim, ssim_map, structural_dissimilarity


def reference(target, result):
    return metrics.structural_similarity(
        target.astype(np.float64),
        result.astype(np.float64),
        data_range=1,
        channel_axis=-1,
        gaussian_weights=True,
        use_sample_covariance=False,
        full=True,
    )


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(11, 40), st.integers(11, 40), st.sampled_from([1, 3]), st.floats(0, 0.5))
def test_each_image_scores_as_in_scikit_image(height, width, channels, noise):
    rng = np.random.default_rng(0)
    target = rng.random((2, height, width, channels))
    result = np.clip(target + rng.normal(0, noise, target.shape), 0, 1)
    expected = [reference(*pair)[0] for pair in zip(target, result, strict=True)]
    np.testing.assert_allclose(ssim(target, result), expected, atol=1e-5)


def test_the_map_of_a_photo_is_scikit_images_without_its_border():
    target = data.coffee()[100:200, 200:330] / 255
    result = np.minimum(target + 0.3, 1)
    score, expected = reference(target, result)
    inside = expected[RADIUS:-RADIUS, RADIUS:-RADIUS]
    np.testing.assert_allclose(ssim_map(target[None], result[None])[0], inside, atol=5e-4)
    assert float(ssim(target[None], result[None])[0]) == pytest.approx(score, abs=2e-5)


def test_the_gradient_matches_a_finite_difference_of_scikit_image():
    target, result, direction = np.random.default_rng(1).random((3, 1, 16, 16, 3), np.float32)
    variable = tf.Variable(result)
    with tf.GradientTape() as tape:
        loss = structural_dissimilarity(target, variable)
    slope = np.sum(tape.gradient(loss, variable) * direction)
    before, after = (reference(target[0], (result + s * direction)[0])[0] for s in (-1e-3, 1e-3))
    assert slope == pytest.approx((before - after) / 2e-3, rel=1e-2)


def test_an_image_smaller_than_the_window_is_refused():
    with pytest.raises(ShrError, match="at least 11x11 pixels, got 30x10"):
        ssim(np.zeros((1, 10, 30, 3)), np.zeros((1, 10, 30, 3)))
