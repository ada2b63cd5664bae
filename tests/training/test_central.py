import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from shr_tf.data import find_pairs
from shr_tf.errors import ShrError
from shr_tf.models import load_model
from shr_tf.training.central import train
from shr_tf.training.epochs import train_epoch
from shr_tf.training.run_folder import open_run


def test_an_epoch_is_an_epoch_of_keras_fit(documents, tiny):
    pairs = find_pairs(documents, "train")
    recipe = tiny.fitted_to(pairs)
    ours, theirs, batches = recipe.build(), recipe.build(), recipe.batches(pairs)
    logs = train_epoch(ours, batches, 0)
    history = theirs.fit((batches[i] for i in range(len(batches))), shuffle=False, verbose=0)
    assert logs == pytest.approx({name: v[0] for name, v in history.history.items()}, rel=1e-5)
    for first, second in zip(ours.weights, theirs.weights, strict=True):
        np.testing.assert_allclose(first, second, atol=1e-6)


def test_a_resumed_run_ends_as_an_unbroken_one(documents, tiny, tmp_path):
    unbroken = train(documents, tiny, 3, tmp_path / "unbroken")
    train(documents, tiny, 1, tmp_path / "resumed")
    assert train(documents, tiny, 3, tmp_path / "resumed") == unbroken
    assert unbroken["history"][-1]["loss"] < unbroken["history"][0]["loss"]
    assert json.loads((tmp_path / "resumed" / "report.json").read_text()) == unbroken
    assert load_model(tmp_path / "resumed" / "model.keras").working_size == 32


def test_other_settings_or_data_are_refused_by_name(documents, tiny, tmp_path):
    run = tmp_path / "run"
    train(documents, tiny, 2, run)
    before = {path: path.read_bytes() for path in run.iterdir()}
    with pytest.raises(ShrError, match="seed was 0 and is now 5"):
        train(documents, replace(tiny, seed=5), 3, run)
    with pytest.raises(ShrError, match="already has 2 epochs"):
        train(documents, tiny, 1, run)
    fewer = shutil.copytree(documents, tmp_path / "fewer")
    for path in fewer.glob("train/*/*0000.*"):
        path.unlink()
    with pytest.raises(ShrError, match=r"data was 9 pairs .* is now 8 pairs"):
        train(fewer, tiny, 3, run)
    assert {path: path.read_bytes() for path in run.iterdir()} == before


def test_a_run_has_one_writer(tmp_path):
    with (
        open_run(tmp_path, "epoch", {}),
        pytest.raises(ShrError, match="another process"),
        open_run(tmp_path, "epoch", {}),
    ):
        pass


def test_a_model_that_is_no_runs_is_not_overwritten(documents, tiny, tmp_path):
    (tmp_path / "model.keras").write_text("precious")
    with pytest.raises(ShrError, match="holds a model but no checkpoint"):
        train(documents, tiny, 1, tmp_path)
    assert (tmp_path / "model.keras").read_text() == "precious"
