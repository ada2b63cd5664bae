import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from shr_tf.cli.recipe_options import ARCHITECTURE_NAMES
from shr_tf.data import find_pairs
from shr_tf.errors import ShrError
from shr_tf.models import ARCHITECTURES, load_model
from shr_tf.training.central import train
from shr_tf.training.epochs import train_epoch
from shr_tf.training.recipe import Recipe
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


def test_a_run_can_start_from_a_model_file(documents, tiny, tmp_path):
    first = train(
        documents, replace(tiny, options={"width": 3, "working_size": 64}), 1, tmp_path / "a"
    )
    further = Recipe(str(tmp_path / "a" / "model.keras"), learning_rate=1e-9, seed=1)
    report = train(documents, further, 1, tmp_path / "b")
    before, after = (load_model(tmp_path / run / "model.keras") for run in "ab")
    assert (after.working_size, set(report["scores"])) == (64, set(first["scores"]))
    for old, new in zip(before.trainable_weights, after.trainable_weights, strict=True):
        np.testing.assert_allclose(new, old, atol=1e-7)

    with pytest.raises(ShrError, match="cannot set width"):
        train(documents, replace(further, options={"width": 5}), 1, tmp_path / "c")
    with pytest.raises(ShrError, match=r"start was weights \w+ and is now weights \w+"):
        train(documents, replace(further, model=str(tmp_path / "b/model.keras")), 2, tmp_path / "b")


def test_default_names_the_bundled_weights_and_their_options():
    bundled, model = load_model("default"), Recipe("default").fitted_to([]).build()
    assert (model.options, model.working_size) == (bundled.options, bundled.working_size)
    np.testing.assert_equal(model.get_weights(), bundled.get_weights())


def test_a_run_begun_from_an_earlier_default_keeps_it(documents, tiny, tmp_path, monkeypatch):
    earlier = tiny.fitted_to(find_pairs(documents)).build()
    with monkeypatch.context() as release:
        release.setattr("shr_tf.training.recipe.load_model", lambda _: earlier)
        unbroken = train(documents, Recipe("default"), 2, tmp_path / "unbroken")
        train(documents, Recipe("default"), 1, tmp_path / "run")
    settings = tmp_path / "run" / "settings.json"
    as_in_0_3_0 = settings.read_text().replace('"default"', '"weights 3edf4b0cbb57"')
    assert as_in_0_3_0 != settings.read_text()
    settings.write_text(as_in_0_3_0)

    with pytest.raises(ShrError, match="start was default and is now None"):
        train(documents, tiny, 2, tmp_path / "run")
    assert train(documents, Recipe("default"), 2, tmp_path / "run") == unbroken


def test_a_large_pair_is_shrunk_to_the_working_size_before_it_is_cropped(documents, tiny):
    pairs = find_pairs(documents, "train")[:1]
    recipe = replace(tiny, options={"working_size": 16}, size=16).fitted_to(pairs)
    glare, _ = recipe.batches(pairs, training=False)[0]
    halved = pairs[0].read_stored()[0].reshape(16, 2, 16, 2, 3).mean(axis=(1, 3)) / 255
    assert np.abs(glare[0] - halved).mean() < 0.02


def test_help_lists_every_architecture():
    assert sorted(ARCHITECTURE_NAMES) == sorted(ARCHITECTURES)


def test_a_killed_exports_folder_does_not_stop_a_run(tmp_path):
    (tmp_path / ".partial-export").mkdir()
    (tmp_path / ".partial-checkpoint.npz").touch()
    with open_run(tmp_path, "epoch", {}):
        assert [path.name for path in tmp_path.glob(".partial-*")] == [".partial-export"]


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
