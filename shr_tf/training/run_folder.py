"""A folder that holds one run, and lets the same command resume it."""

import hashlib
import json
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import filelock
import keras
import numpy as np

from shr_tf.data import Pair
from shr_tf.errors import ShrError
from shr_tf.files import atomic, write_json
from shr_tf.terminal import say
from shr_tf.training.epochs import DivergedError, Logs
from shr_tf.training.run_settings import differences, stored_settings

FORMAT_VERSION = 1
SHOWN_LOGS = ("loss", "psnr", "val_psnr", "epsilon")


@dataclass
class RunFolder:
    """`history` has the logs of each finished epoch or round, and `state` the arrays after it."""

    path: Path
    unit: str
    history: list[Logs] = field(default_factory=list)
    state: dict[str, np.ndarray] = field(default_factory=dict)

    def remaining(self, total: int) -> range:
        done = len(self.history)
        if total < done:
            raise ShrError(f"{self.path} already has {done} {self.unit}s, more than {total}")
        if done:
            say(f"Resuming after {self.unit} {done}.")
        return range(done, total)

    def commit(self, model: keras.Model, state: dict[str, np.ndarray], logs: Logs) -> None:
        """Record one more epoch or round. The checkpoint is one file, so it is never torn."""
        if not all(np.isfinite(array).all() for array in state.values()):
            raise DivergedError("some weights are not finite")
        self.history.append(logs)
        self.state = state
        with atomic(self.path / "model.keras") as partial:
            model.save(partial)
        with atomic(self.path / "checkpoint.npz") as partial:
            history = np.frombuffer(json.dumps(self.history).encode(), np.uint8)
            np.savez(partial, allow_pickle=False, history=history, **state)
        shown = [f"{key} {logs[key]:.3f}" for key in SHOWN_LOGS if key in logs]
        say(f"{self.unit.capitalize()} {len(self.history)}: {', '.join(shown) or 'no change'}")


@contextmanager
def open_run(path: Path, unit: str, settings: dict[str, Any]) -> Iterator[RunFolder]:
    """Start a run, or resume one that has the same `settings`. One process holds it at a time."""
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(path / ".lock").acquire(blocking=False)
    except filelock.Timeout:
        raise ShrError(f"another process is training in {path}") from None
    with lock:
        for leftover in path.glob(".partial-*"):
            if leftover.is_file():  # A folder is an export's, which may still be running.
                leftover.unlink()
        settings = {"format_version": FORMAT_VERSION, "unit": unit, **settings}
        if (path / "checkpoint.npz").exists():
            yield _resume(path, unit, settings)
            return
        # With settings beside it, a model is from a run that was killed in its first commit.
        if (path / "model.keras").exists() and (
            not (path / "settings.json").exists() or (path / "report.json").exists()
        ):
            raise ShrError(f"{path} holds a model but no checkpoint to resume; use another folder")
        write_json(path / "settings.json", settings)
        yield RunFolder(path, unit)


def fingerprint(pairs: Sequence[Pair]) -> str:
    """Tells data sets apart by their files' names and sizes, wherever they are kept."""
    listing = [(pair.name, pair.glare.stat().st_size) for pair in pairs]
    return f"{len(pairs)} pairs ({hashlib.sha256(json.dumps(listing).encode()).hexdigest()[:12]})"


def _resume(path: Path, unit: str, settings: dict[str, Any]) -> RunFolder:
    try:
        stored = stored_settings(path)
        with np.load(path / "checkpoint.npz", allow_pickle=False) as arrays:
            state = dict(arrays)
        history = json.loads(state.pop("history").tobytes())
    except (EOFError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise ShrError(f"the run in {path} is damaged: {error}") from error
    if changes := differences(stored, settings):
        raise ShrError(f"cannot resume {path} with other settings: {'; '.join(changes)}")
    return RunFolder(path, unit, history, state)
