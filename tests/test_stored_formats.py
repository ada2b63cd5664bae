"""What users stored with a release opens in every later one. Never regenerate these files."""

import json
import shutil
from pathlib import Path

import fed_attgan
import numpy as np
import pytest

from federated.simulation import Federation, simulate
from shr_tf.data import find_pairs
from shr_tf.evaluation.scoring import mean_scores
from shr_tf.inference.cleaner import load_cleaner
from shr_tf.models import load_model
from shr_tf.training.recipe import Recipe

STORED = Path(__file__).parent / "reference" / "format1"
REPORT = json.loads((STORED / "run" / "report.json").read_text())
AS_STORED = pytest.approx(REPORT["scores"]["attgan"], abs=2e-3)


def test_a_stored_model_scores_as_it_did():
    cleaners = {"attgan": load_cleaner(STORED / "run" / "model.keras")}
    scores = mean_scores(find_pairs(STORED / "data"), cleaners)
    assert scores["attgan"] == AS_STORED
    assert scores["input"] != AS_STORED


@pytest.mark.parametrize(
    ("name", "exposure"), [("compact", 1), ("compact-priors", 2), ("compact2", 2)]
)
def test_a_stored_compact_model_gives_the_pixels_that_it_did(name, exposure):
    image = np.minimum(np.random.default_rng(0).random((1, 10, 14, 3), np.float32) * exposure, 1)
    result = load_model(STORED / f"{name}.keras")(image)
    np.testing.assert_allclose(result, np.load(STORED / f"{name}-output.npy"), atol=1e-5)


def test_a_stored_run_resumes_with_its_weights_and_history(tmp_path):
    run = shutil.copytree(STORED / "run", tmp_path / "run")
    # The paper preset has gained loss terms since.
    preset = {"width": 1, "discriminator_width": 1, **fed_attgan.PRESETS["paper"].options}
    assert fed_attgan.as_begun(tmp_path / "new", preset) == preset
    recipe = Recipe("attgan", fed_attgan.as_begun(run, preset), learning_rate=0.01)
    report = simulate(STORED / "data", recipe, Federation(2, clients=2), run, "plain")
    assert report["history"] == REPORT["history"]
    assert report["scores"]["attgan"] == AS_STORED
