"""The parts of `compact2` that have no weights."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from keras import ops
from scipy.special import expit

from shr_tf.layers.contrast import Trace, even_contrast
from shr_tf.layers.planes import to_image, to_planes
from shr_tf.layers.repainting import Ground, Repaint

RED, BLUE = (0.7, 0.1, 0.1), (0.1, 0.2, 0.6)


def cells(image):
    return ops.space_to_depth(np.float32(image)[None], 2)


def evened(image):
    return np.asarray(ops.depth_to_space(even_contrast(cells(image)), 2))[0]


def correlation(first, second):
    return np.corrcoef(first.ravel(), second.ravel())[0, 1]


@given(st.integers(1, 3), st.integers(1, 6), st.integers(1, 6), st.integers(1, 4))
def test_planes_give_the_image_back(batch, rows, columns, channels):
    image = np.random.default_rng(0).random((batch, 2 * rows, 2 * columns, channels), np.float32)
    planes = to_planes(ops.space_to_depth(image, 2))
    np.testing.assert_array_equal(to_image(planes, (rows, columns)), image)


def test_print_has_the_same_contrast_under_a_veil_as_without():
    ink = np.random.default_rng(0).random((64, 96, 1)) < 0.3
    light = np.where(ink, (0.02, 0.02, 0.1), (0.5, 0.4, 0.3))
    plain, veiled = evened(np.sqrt(light)), evened(np.sqrt(0.7 + 0.3 * light))
    assert plain[..., 0].std() == pytest.approx(1, abs=0.05)
    np.testing.assert_allclose(veiled, plain, rtol=0.03, atol=0.01)


def test_white_sparkle_does_not_hide_coloured_print():
    rng = np.random.default_rng(0)
    ink = rng.random((64, 64, 1)) < 0.3
    light = np.where(ink, (0.2, 0.1, 0.1), (0.1, 0.2, 0.1)) + rng.random((64, 64, 1)) * 0.7
    brightness, redness, _ = np.moveaxis(evened(np.sqrt(light)), -1, 0)
    assert abs(correlation(brightness, ink)) < 0.05
    assert correlation(redness, ink) > 0.98


def test_a_trace_is_each_pixels_detail_along_the_direction_there():
    rng = np.random.default_rng(0)
    detail, weights = rng.random((16, 24, 3)), rng.standard_normal((4, 6, 3), np.float32)
    traced = ops.depth_to_space(Trace()(cells(detail), weights[None]), 2)[0, ..., 0]
    directions = cv2.resize(weights, (12, 8)).repeat(2, axis=0).repeat(2, axis=1)
    np.testing.assert_allclose(traced, (detail * directions).sum(axis=-1), atol=1e-5)


def test_the_ground_of_a_distrusted_patch_is_the_colour_around_it():
    paint = np.empty((128, 256, 3))
    paint[:, :128], paint[:, 128:] = RED, BLUE
    image, maps = paint.copy(), np.tile(np.float32([0, 0, 0, 10]), (1, 32, 64, 1))
    for left in (40, 176):
        image[48:80, left : left + 32] = 1
        maps[0, 12:20, left // 4 : left // 4 + 8, 3] = -10
    ground, _ = Ground()(cells(image), maps)
    patches = image[::4, ::4, 0] == 1
    np.testing.assert_allclose(np.asarray(ground)[0][patches], paint[::4, ::4][patches], atol=0.01)


def test_each_pixel_is_repainted_by_its_own_maps():
    rng = np.random.default_rng(0)
    image, glints, traced = (rng.random((16, 24, channels)) for channels in (3, 1, 1))
    maps, ground = (rng.standard_normal(s, np.float32) for s in [(8, 12, 32), (4, 6, 3)])
    outputs = Repaint()(
        cells(image), maps[None], ground[None], cells(glints), cells(traced), training=True
    )
    result, mask = (np.asarray(outputs[name])[0] for name in ("image", "mask"))

    ground = cv2.resize(ground, (12, 8))
    for y, x in np.ndindex(16, 24):
        cell, pixel = maps[y // 2, x // 2], image[y, x]
        *offset, log_gain, logit, share, ink = cell[:28].reshape(2, 2, 7)[y % 2, x % 2]
        kept = pixel - 0.2 * np.array(offset) - np.expm1(log_gain / 2) * (1 - pixel)
        kept -= cell[31] * glints[y, x]
        ink += traced[y, x]
        share = expit(2 * share - 2)
        clean = (1 - share) * kept + share * ground[y // 2, x // 2] - ink * (cell[28:31] + 1) / 10
        assert mask[y, x, 0] == pytest.approx(expit(logit), abs=1e-6)
        np.testing.assert_allclose(result[y, x], pixel + expit(logit) * (clean - pixel), atol=1e-5)


@pytest.mark.parametrize(
    ("peak", "darkening", "expected"),
    [(0.5, 0.01, 0), (0.95, 0.01, 0.01), (0.95, 0.1, 0), (0.999, 0.1, 0.1), (0.999, -0.1, 0)],
)
def test_it_only_darkens_and_a_larger_change_takes_more_certainty(peak, darkening, expected):
    image = np.full((16, 16, 3), 0.5)
    maps = np.zeros((1, 8, 8, 32), np.float32)
    maps[..., :28] = np.tile([darkening * 10] * 3 + [0, 0, -20, 0], 4)  # At a mask of 0.5.
    maps[0, 0, 0, 4] = np.log(peak / (1 - peak))
    nothing = np.zeros((1, 8, 8, 4))
    result = Repaint()(cells(image), maps, np.zeros((1, 4, 4, 3)), nothing, nothing)
    np.testing.assert_allclose(0.5 - result["image"][0, 8, 8], expected, atol=1e-6)
