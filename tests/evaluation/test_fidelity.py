import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage import data
from skimage.metrics import peak_signal_noise_ratio as reference_psnr

from shr_tf.errors import ShrError
from shr_tf.evaluation.fidelity import fidelity
from tests.evaluation.sets import reference_ssim


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(11, 150), st.integers(11, 40), st.integers(0, 250), st.integers(2, 255))
def test_scores_are_those_of_scikit_image(height, width, darkest, spread):
    rng = np.random.default_rng(0)
    noise = rng.integers(darkest, min(darkest + spread, 256), (2, height, width, 3), np.uint8)
    scores = fidelity(*noise, np.ones((height, width), bool))
    assert scores["psnr"] == pytest.approx(reference_psnr(*noise), abs=1e-9)
    assert scores["ssim"] == pytest.approx(reference_ssim(*noise), abs=1e-4)


def test_each_side_of_the_mask_is_scored_on_its_own_pixels():
    target = data.coffee()[100:260, 200:400]
    result = np.maximum(target, 90)
    mask = target[..., 1] > 120
    scores = fidelity(target, result, mask)
    overall, similarity = reference_ssim(target, result, full=True)
    assert scores["ssim"] == pytest.approx(overall, abs=1e-6)
    for side, region in (("inside", mask), ("outside", ~mask)):
        expected = similarity[5:-5, 5:-5][region[5:-5, 5:-5]].mean()
        assert scores[f"ssim_{side}"] == pytest.approx(expected, abs=1e-6)
        assert scores[f"psnr_{side}"] == pytest.approx(
            reference_psnr(target[region], result[region])
        )


def test_equal_images_score_finitely_and_an_empty_region_has_no_score():
    image = data.coffee()[:20, :20]
    scores = fidelity(image, image, np.zeros((20, 20), bool))
    assert scores == {"psnr": 100, "ssim": 1, "psnr_outside": 100, "ssim_outside": 1}


def test_an_image_smaller_than_the_window_is_refused():
    image = np.zeros((10, 30, 3), np.uint8)
    with pytest.raises(ShrError, match="11x11 pixels, got 30x10"):
        fidelity(image, image, image[..., 0] > 0)
