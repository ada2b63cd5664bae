import numpy as np
import pytest
from default_loss import FLAT_VARIANCE, lost_structure


def grey_images(count):
    return np.random.default_rng(0).random((count, 1, 8, 8, 1), np.float32).repeat(3, -1) * 0.9


def test_it_is_one_minus_the_structure_term_of_ssim():
    glare, clean, result = grey_images(3)
    covariance = np.cov(clean.ravel(), result.ravel(), bias=True)
    term = (2 * covariance[0, 1] + FLAT_VARIANCE) / (np.trace(covariance) + FLAT_VARIANCE)
    assert float(lost_structure(glare, clean, result)) == pytest.approx(1 - term, abs=0.01)


def test_what_is_drawn_in_a_clipped_area_does_not_count():
    glare, clean, drawn = grey_images(3)
    glare[:, :4] = 1
    result = np.where(glare == 1, drawn, clean)
    assert float(lost_structure(glare, clean, result)) == 0
    assert float(lost_structure(clean, clean, result)) > 0.2
