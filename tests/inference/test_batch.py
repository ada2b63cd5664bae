import threading

import pytest

from shr_tf.errors import ShrError
from shr_tf.inference import batch
from shr_tf.inference.planning import plan_batch
from tests.images.samples import save, scene
from tests.inference.fake_cleaner import HALVING


@pytest.fixture
def jobs(tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "WORKERS", 2)
    for index in range(4):
        save(tmp_path / f"in/{index}.png", scene())
    return plan_batch([tmp_path / "in"], tmp_path / "out").jobs


def test_two_photos_are_cleaned_at_once(jobs, monkeypatch):
    both = threading.Barrier(2, timeout=20)

    def cleaner(rgb, in_place):
        both.wait()
        return HALVING(rgb, in_place)

    monkeypatch.setattr(batch, "load_cleaner", lambda model: cleaner)
    assert [outcome.written for outcome in batch.clean_files(jobs)] == [True] * 4


def test_photos_above_the_budget_run_alone(jobs, monkeypatch):
    monkeypatch.setattr(batch, "PIXEL_BUDGET", 100)
    monkeypatch.setattr(batch, "load_cleaner", lambda model: HALVING)
    read_photo, finished_before = batch.read_photo, []

    def counting(path):
        finished_before.append(sum(job.output.exists() for job in jobs))
        return read_photo(path)

    monkeypatch.setattr(batch, "read_photo", counting)
    list(batch.clean_files(jobs))
    assert finished_before == [0, 1, 2, 3]


def test_a_bad_model_stops_the_batch_before_anything_is_written(jobs, tmp_path):
    with pytest.raises(ShrError, match=r"absent\.keras"):
        list(batch.clean_files(jobs, "absent.keras"))
    assert not (tmp_path / "out").exists()
