"""The settings that a run folder was begun with."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from shr_tf import bundled

Settings = dict[str, Any]

# Up to 0.3.0, a run named the bundled weights by their hash, as it does a file's.
HASHED_DEFAULTS = ("weights e337e24ca155", "weights 3edf4b0cbb57")


def stored_settings(run: Path) -> Settings:
    return _parsed((run / "settings.json").read_bytes())


def begun_settings(run: Path) -> Settings:
    """The settings of a run that has a checkpoint, or else nothing."""
    if (run / "checkpoint.npz").exists():
        with suppress(OSError, ValueError):  # Resuming will name the damage.
            return stored_settings(run)
    return {}


def differences(stored: Settings, settings: Settings) -> list[str]:
    """A setting that is absent is one that is turned off, so older folders resume as they were."""
    wanted = _parsed(json.dumps(settings))
    return [
        f"{name} was {stored.get(name)} and is now {wanted.get(name)}"
        for name in wanted | stored
        if stored.get(name) != wanted.get(name)
    ]


def _parsed(text: str | bytes) -> Settings:
    settings = json.loads(text)
    if settings.get("start") in HASHED_DEFAULTS:
        settings["start"] = bundled.NAME
    return settings
