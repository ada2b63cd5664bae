"""Pairing files by name, never by order."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable
from pathlib import Path

from shr_tf.errors import ShrError
from shr_tf.images.folders import name_some

Named = dict[Path, str]
"""Files, each with the name of the sample that it belongs to."""


def _words(name: str) -> tuple[str, ...]:
    """Equal for "Test (1)" and "test_ (1)", but not for "Val_01" and "Val_0001"."""
    return tuple(re.findall(r"\d+|[^\W\d_]+|/", unicodedata.normalize("NFC", name).casefold()))


# From strict to lenient, so that a lenient rule sees only what the stricter ones left over.
_KEYS: tuple[Callable[[Path, str], Hashable], ...] = (
    lambda path, name: (name, path.suffix),
    lambda path, name: name,
    lambda path, name: name.casefold(),
    lambda path, name: _words(name),
)


def match(inputs: Named, partners: Named, role: str, required: bool = True) -> dict[Path, Path]:
    """Each input's partner. A partner left over is an error, as is an input if `required`."""
    inputs, partners = dict(inputs), dict(partners)
    matched = {}
    for key in _KEYS:
        candidates = _unambiguous(partners, key)
        for shared, path in _unambiguous(inputs, key).items():
            if shared in candidates:
                matched[path] = candidates[shared]
                del inputs[path], partners[matched[path]]
    problems = []
    if inputs and required:
        problems.append(f"no {role} for {name_some(list(inputs))}")
    if partners:
        problems.append(f"no input for {name_some(list(partners))}")
    if problems:
        raise ShrError("; ".join(problems))
    return matched


def _unambiguous(files: Named, key: Callable[[Path, str], Hashable]) -> dict[Hashable, Path]:
    keys = [key(path, name) for path, name in files.items()]
    counts = Counter(keys)
    return {shared: path for shared, path in zip(keys, files, strict=True) if counts[shared] == 1}
