"""Which split a pair belongs to: the one its folder names, or else a draw by scene."""

import hashlib
import re
import unicodedata

SPLITS = ("train", "val", "test")

_SPLIT_FOLDER = re.compile(r"(?:.*[_-])?(train|val|test)(?:ing|id|idation)?", re.IGNORECASE)
_SCENES = (
    re.compile(r"(.+)/"),
    re.compile(r"(.*(?:scene|group)[-_ ]?\d+)"),
    re.compile(r"(.+)[-_ ](?:idx|shot|view|angle|light)[-_ ]?\d+$"),
)


def split_named(folder_name: str) -> str | None:
    """The split that a folder such as "train", "validation" or "PSD_Test" holds."""
    named = _SPLIT_FOLDER.fullmatch(folder_name)
    return named[1].lower() if named else None


def draw_split(name: str) -> str:
    """Train, val or test at 8:1:1.

    The draw depends on the scene's name alone. So it is the same on every machine and in every
    run, and adding files never moves an old one from training into the test set.
    """
    scene = _scene_of(unicodedata.normalize("NFC", name).casefold())
    digest = hashlib.sha256(b"shr-tf split 1:" + scene.encode(errors="surrogateescape")).digest()
    return {8: "val", 9: "test"}.get(int.from_bytes(digest[:8]) % 10, "train")


def _scene_of(name: str) -> str:
    return next((scene[1] for pattern in _SCENES if (scene := pattern.match(name))), name)
