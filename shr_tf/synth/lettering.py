"""Invented words, and lines of type set from cached glyphs."""

import math
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from shr_tf.synth.chance import pick

# Matplotlib ships these, so no system font is needed and every machine draws the same.
TEXT_FONTS = ("DejaVuSans", "DejaVuSerif", "STIXGeneral", "cmss10", "cmr10")
BOLD_FONTS = ("DejaVuSans-Bold", "DejaVuSerif-Bold", "STIXGeneralBol", "cmb10")
MONO_FONTS = ("DejaVuSansMono", "DejaVuSansMono-Bold", "cmtt10")

_ONSETS = [*"bdfhjklmnrsvwz", "br", "ch", "dr", "fl", "gr", "pl", "st", "th", "tr"]
_VOWELS = [*"aeiouaeo", "ai", "ea", "ou"]
_CODAS = ["", "", "", "", "n", "r", "s", "l", "t", "m", "nd"]
_SYLLABLES = [onset + vowel + coda for onset in _ONSETS for vowel in _VOWELS for coda in _CODAS]


def words(rng: Generator, count: int) -> str:
    """Pronounceable nonsense: it names nobody, and a model cannot guess it from context."""
    choices = rng.integers(len(_SYLLABLES), size=(count, 2)).tolist()
    lengths = rng.integers(1, 3, count).tolist()
    return " ".join(
        "".join(_SYLLABLES[i] for i in pair[:n]) for pair, n in zip(choices, lengths, strict=True)
    )


def digits(rng: Generator, count: int) -> str:
    return "".join(map(str, rng.integers(10, size=count)))


def date(rng: Generator) -> str:
    separator = pick(rng, "./-")
    day, month, year = rng.integers((1, 1, 1950), (29, 13, 2040))
    return f"{day:02}{separator}{month:02}{separator}{year}"


def price(rng: Generator) -> str:
    return f"{rng.integers(100)}.{digits(rng, 2)}"


def set_line(text: str, font: str, size: int, max_width: int) -> tuple[str, np.ndarray, np.ndarray]:
    """As much of `text` as fits, its uint8 ink coverage, and the x of each character's edges."""
    glyphs = [_glyph(font, size, character) for character in text]
    edges = np.cumsum([0, *(glyph.shape[1] for glyph in glyphs)])
    text = text[: max(int(np.searchsorted(edges, max_width, side="right")) - 1, 0)].rstrip()
    ink = np.hstack(glyphs[: len(text)]) if text else np.zeros((0, 0), np.uint8)
    return text, ink, edges[: len(text) + 1]


@lru_cache(maxsize=50_000)
def _glyph(font: str, size: int, character: str) -> np.ndarray:
    face = _face(font, size)
    cell = Image.new("L", (max(round(face.getlength(character)), 1), math.ceil(size * 1.2)))
    ImageDraw.Draw(cell).text((0, round(size * 0.92)), character, 255, face, anchor="ls")
    return np.asarray(cell)


@lru_cache(maxsize=512)
def _face(font: str, size: int) -> ImageFont.FreeTypeFont:
    package = find_spec("matplotlib")  # Importing it would take half a second.
    assert package and package.origin
    path = Path(package.origin).parent / "mpl-data" / "fonts" / "ttf" / f"{font}.ttf"
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)
