"""The parts of `compact` that have no weights."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shr_tf.layers.correction import CELL_MAPS, PIXEL_MAPS, Correct
from shr_tf.layers.filling import surrounding_colour
from shr_tf.layers.morphology import peaks
from shr_tf.models.compact import Shapes

RED, BLUE = (0.7, 0.1, 0.1), (0.1, 0.2, 0.6)


def top_hat(image, size):
    return cv2.morphologyEx(image, cv2.MORPH_TOPHAT, np.ones((size, size))).reshape(image.shape)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(1, 30), st.integers(1, 30), st.sampled_from([5, 7, 15]))
def test_peaks_are_opencvs_top_hat(height, width, size):
    image = np.random.default_rng(0).random((height, width, 3), np.float32)
    np.testing.assert_allclose(peaks(image[None], size)[0], top_hat(image, size), atol=1e-6)


def test_each_hole_takes_the_colour_around_it():
    image, trust = np.empty((64, 128, 3), np.float32), np.ones((64, 128, 1), np.float32)
    image[:, :64], image[:, 64:] = RED, BLUE
    trust[20:44, 12:36] = trust[20:44, 92:116] = 0
    fill = np.asarray(surrounding_colour(np.dstack([image * trust, trust])[None], 5))[0]
    holes = trust[..., 0] == 0
    np.testing.assert_allclose(fill[holes], image[holes], atol=0.01)


def correct(image, maps, amounts):
    shapes, _ = Shapes()(image[None])
    outputs = Correct()(image[None], maps[None], [amounts[None], *shapes], training=True)
    return np.asarray(outputs["image"])[0], np.asarray(outputs["mask"])[0]


def test_each_pixel_is_corrected_by_its_own_maps():
    rng = np.random.default_rng(0)
    image = rng.random((64, 128, 3), np.float32) * 0.9
    maps, amounts = (rng.standard_normal((32, 64, n), np.float32) for n in (PIXEL_MAPS, CELL_MAPS))
    amounts[..., 4:] = -30  # No fill.
    result, mask = correct(image, maps, amounts)

    grey = image.mean(axis=-1)
    shapes = top_hat(grey, 5), top_hat(image, 15), 2 * top_hat(-grey, 7)
    for y, x in rng.integers((64, 128), size=(50, 2)):
        *offset, log_gain, logit = maps[y // 2, x // 2].reshape(2, 2, 5)[y % 2, x % 2]
        excess = 0.2 * np.array(offset) + np.expm1(log_gain / 2) * (1 - image[y, x])
        excess += sum(amounts[y // 2, x // 2, n] * shape[y, x] for n, shape in enumerate(shapes))
        assert mask[y, x, 0] == pytest.approx(1 / (1 + np.exp(-logit)), abs=1e-6)
        np.testing.assert_allclose(result[y, x], image[y, x] - excess * mask[y, x], atol=1e-5)


@pytest.mark.parametrize(("logit", "expected"), [(20, RED), (-20, (1, 1, 1))])
def test_white_is_filled_only_inside_the_mask(logit, expected):
    image = np.full((64, 64, 3), RED, np.float32)
    image[20:44, 20:44] = 1
    maps = np.tile(np.float32([0, 0, 0, 0, logit]), (32, 32, 4))
    result, _ = correct(image, maps, np.tile(np.float32([0, 0, 0, 0, 20, 0]), (32, 32, 1)))
    np.testing.assert_allclose(result[32, 32], expected, atol=1e-3)


def test_print_that_is_not_clipped_is_never_filled_over():
    image = np.full((64, 64, 3), 0.88, np.float32)
    image[:, 30:32] = 0.96
    maps = np.tile(np.float32([3, 3, 3, 0, 20]), (32, 32, 4))
    result, _ = correct(image, maps, np.tile(np.float32([0, 0, 0, 0, 20, 20]), (32, 32, 1)))
    np.testing.assert_allclose(result, image - 0.6, atol=0.01)


def test_a_much_darkened_patch_can_keep_its_brightness_and_take_the_hue_around_it():
    image = np.full((64, 64, 3), RED, np.float32)
    image[28:36, 28:36] = 0.8
    maps = np.tile(np.float32([0, 0, 0, 0, 20]), (32, 32, 4))
    maps[14:18, 14:18] = np.tile([3.25, 3.25, 3.25, 0, 20], 4)  # To a grey of 0.15.
    amounts = np.tile(np.float32([0, 0, 0, 0, -20, 20]), (32, 32, 1))
    amounts[14:18, 14:18, 3] = -20
    result, _ = correct(image, maps, amounts)
    np.testing.assert_allclose(result[32, 32], np.multiply(RED, 0.5), atol=0.03)


@pytest.mark.parametrize(("peak", "expected"), [(0.85, 0.5), (0.99, 0.4)])
def test_an_image_is_changed_only_if_some_of_it_is_surely_glare(peak, expected):
    image = np.full((1, 64, 64, 3), 0.5, np.float32)
    maps = np.tile(np.float32([1, 1, 1, 0, 0]), (1, 32, 32, 4))  # 0.2 darker, at a mask of 0.5.
    maps[0, 0, 0, 4] = np.log(peak / (1 - peak))
    amounts = np.tile(np.float32([0, 0, 0, 0, -30, -30]), (1, 32, 32, 1))
    result = Correct()(image, maps, [amounts, *Shapes()(image)[0]])["image"]
    np.testing.assert_allclose(result[0, 32, 32], expected, atol=1e-6)
