"""The first shot, with its glare mended from one other shot after another."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from shr_tf.errors import ShrError
from shr_tf.fusion.blending import blend
from shr_tf.fusion.choice import choose
from shr_tf.fusion.maps import WORKING_SIZE, as_bytes
from shr_tf.fusion.matching import match
from shr_tf.fusion.planes import Features, find_features
from shr_tf.fusion.shadows import relight
from shr_tf.fusion.signs import read_signs
from shr_tf.images.pixels import as_float
from shr_tf.images.resizing import shrink
from shr_tf.inference.report import is_clipped

SMALLEST_SIDE = 64


class Shot(NamedTuple):
    name: str
    pixels: np.ndarray
    """Upright RGB, as uint8, uint16 or float32."""
    small: np.ndarray
    """In floats, at the working size."""
    features: Features

    @classmethod
    def of(cls, name: str, pixels: np.ndarray) -> Shot:
        small = as_float(shrink(pixels, WORKING_SIZE))
        if min(small.shape[:2]) < SMALLEST_SIDE:
            height, width, _ = pixels.shape
            raise ShrError(f"{name}: {width}x{height} is too small or too narrow to align")
        return cls(name, pixels, small, find_features(small))

    def shrunken(self) -> Shot:
        return self._replace(pixels=as_bytes(self.small))


class Composite:
    """`pixels` is at full size. The maps are at the working size."""

    def __init__(self, first: Shot) -> None:
        self.first = first
        self.pixels = first.pixels.copy()
        self.glare = np.zeros(first.small.shape[:2], bool)
        """Where another shot showed that the first has glare."""
        self.mended = np.zeros_like(self.glare)
        self.clipped = is_clipped(first.small)
        """Where the pixels now shown were clipped in the shot that they came from."""

    def add(self, other: Shot) -> None:
        small = as_float(shrink(self.pixels, WORKING_SIZE))
        try:
            if np.array_equal(self.first.small, other.small):
                raise ShrError("are the same picture: take another, with the glare elsewhere")
            view = match(small, other.small, (self.first.features, other.features))
        except ShrError as error:
            raise ShrError(f"{self.first.name} and {other.name} {error}") from error
        signs = read_signs(view, self.clipped)
        if (relit := relight(view, signs)) is not view:
            view, signs = relit, read_signs(relit, self.clipped)
        choice = choose(view, signs, self.clipped)
        blend(self.pixels, other.pixels, other.small.shape, view, choice.weight)
        taken = choice.weight > 0.5
        self.glare |= choice.glare
        self.mended |= choice.glare & taken
        self.clipped = np.where(taken, view.other_clipped, self.clipped)


def check_count(count: int) -> None:
    if count < 2:
        raise ShrError(f"fusing needs two or more shots, got {count}; for one photo, use `remove`")


def mend(first: Shot, others: Iterable[Shot]) -> Composite:
    composite = Composite(first)
    for other in others:
        composite.add(other)
    return composite
