import keras
import numpy as np
import pytest
from conv_muon import ConvMuon
from default_loss import FLAT_VARIANCE, EdgeMindedCompact, dulled_white, lost_structure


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


def test_the_recipes_loss_and_optimiser_learn_to_remove_a_veil():
    keras.utils.set_random_seed(0)
    clean = np.random.default_rng(0).random((2, 64, 64, 3), np.float32) * 0.6
    model = EdgeMindedCompact(width=2)
    model.compile(ConvMuon(3e-3))
    losses = [model.train_on_batch(clean + 0.3, clean, return_dict=True) for _ in range(20)]
    assert {"hue", "structure"} < set(losses[0])
    assert losses[-1]["pixel"] < 0.8 * losses[0]["pixel"]


def test_only_the_darkening_of_white_things_counts_as_dulling():
    clean = np.float32([1, 1, 0.5, 0.5]).reshape(1, 1, 4, 1).repeat(3, -1)
    change = np.float32([-0.2, 0.1, -0.3, 0.3]).reshape(1, 1, 4, 1)
    assert float(dulled_white(clean, clean + change)) == pytest.approx(0.2 / 4)
