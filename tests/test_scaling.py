"""The any-size pipeline, with networks simple enough to know the right answer."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shr_tf import scaling
from shr_tf.inference.cleaner import Cleaner

sides = st.integers(1, 300)


def noise(height, width, dtype=np.float32):
    values = np.random.default_rng(0).random((height, width, 3), np.float32)
    return values if dtype == np.float32 else (values * np.iinfo(dtype).max).astype(dtype)


@given(sides, sides, st.sampled_from([np.uint8, np.uint16, np.float32]))
def test_what_the_network_leaves_alone_comes_back_exactly(height, width, dtype):
    def network(image):
        assert image.shape[1] % 16 == image.shape[2] % 16 == 0
        assert max(image.shape) <= 64
        return {"image": image}

    image = noise(height, width, dtype)
    cleaned = Cleaner(network, 16, 64)(image)
    assert cleaned.pixels.dtype == dtype
    np.testing.assert_array_equal(cleaned.pixels, image)
    assert cleaned.mask().shape == (height, width)
    assert cleaned.report.glare_share == 0


@given(sides, sides)
def test_padding_is_a_mirror(height, width):
    image, seen = noise(height, width)[None], []
    scaling.run_padded(np, lambda x: seen.append(x) or {}, image, 8)
    margins = [(0, 0), (0, -height % 8), (0, -width % 8), (0, 0)]
    np.testing.assert_array_equal(seen[0], np.pad(image, margins, "symmetric"))


@pytest.mark.parametrize("factor", [1, 2, 3, 6])
def test_shrinking_is_an_area_average(factor):
    image = noise(20 * factor, 30 * factor)
    expected = cv2.resize(image, (30, 20), interpolation=cv2.INTER_AREA)
    np.testing.assert_allclose(scaling.shrink(np, image[None], 30)[0], expected, atol=1e-5)


@given(sides, sides, st.data())
def test_any_window_enlarges_as_opencv_does(height, width, data):
    small = noise(7, 11)
    top, left = (data.draw(st.integers(0, side - 1)) for side in (height, width))
    window = (np.arange(top, height), np.arange(left, width))
    ours = scaling.Patch.under(np, small[None], (height, width), window).enlarge(np)[0]
    np.testing.assert_allclose(ours, cv2.resize(small, (width, height))[top:, left:], atol=1e-4)


def test_detail_finer_than_the_network_sees_regains_its_contrast_without_seams():
    rng = np.random.default_rng(0)
    coarse = cv2.resize(rng.random((50, 75), np.float32), (1200, 800))
    fine = np.indices((800, 1200)).sum(axis=0) % 2  # Invisible at the working size.
    clean = np.dstack([0.5 * coarse + 0.3 * fine] * 3).astype(np.float32)
    veiled = 0.5 + 0.5 * clean
    result = Cleaner(lambda x: {"image": x * 2 - 1}, 1, 200)(veiled).pixels
    assert np.abs(result - clean).mean() < 0.005
    assert np.abs(result - clean).max() < 0.08


def test_gaps_between_sparkle_are_not_deepened_into_black_specks():
    sparkle = np.where(noise(600, 600)[..., :1] < 0.05, 0.85, 1).repeat(3, -1).astype(np.float32)
    result = Cleaner(lambda x: {"image": 0.6 - (1 - x) * 5}, 1, 100)(sparkle).pixels
    assert result.mean() == pytest.approx(0.6 - 0.0075 * 5, abs=0.005)
    assert result.min() > 0.3


def test_lost_is_clipped_and_inside_the_mask():
    image = np.full((400, 800, 3), 100, np.uint8)
    image[40:120, 80:240] = 255  # Blown out by glare.
    image[200:280, 80:240] = 220  # Glare that leaves something.
    image[:, 600:] = 255  # White paper.

    def network(x):
        mask = (x[..., :1] > 0.8) & (np.arange(x.shape[2]) < 50)[:, None]
        return {"image": np.where(mask, 0.4, x), "mask": mask.astype(np.float32)}

    cleaned = Cleaner(network, 1, 100)(image)
    assert cleaned.report.lost_boxes == [(80, 40, 240, 120)]
    assert cleaned.report.lost_share == pytest.approx(0.04)
    assert cleaned.report.glare_share == pytest.approx(0.08)
    assert (cleaned.mask() > 0).mean() == pytest.approx(0.08, abs=0.001)
    assert (cleaned.pixels[:, 400:] == image[:, 400:]).all()
