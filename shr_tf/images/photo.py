"""A picture in memory, with all that is needed to write it back as it came."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from shr_tf.errors import ShrError
from shr_tf.images.formats import Format, check_size
from shr_tf.images.metadata import Metadata
from shr_tf.images.pixels import bands, check_values, to_depth, white

GREY, RGB, CMYK = 1, 3, 4
EXTRA_IMAGES = "the embedded extra images (previews, depth or an HDR gain map)"
_LUMA_PER_MILLE = np.array([[299.0], [587.0], [114.0]])


class Header(NamedTuple):
    """What is known of a file before it is decoded."""

    format: Format
    sizes: list[tuple[int, int]]
    """The upright width and height of each page."""


@dataclass(frozen=True)
class Origin:
    """How a photo was encoded."""

    format: Format | None = None
    lossless: bool = True
    settings: Mapping[str, Any] = field(default_factory=dict)
    """What the writer of the same format needs to encode alike."""
    unread: tuple[str, ...] = ()
    """What the file held that a `Photo` does not."""


@dataclass(frozen=True, eq=False)
class Photo:
    colour: np.ndarray
    """Upright (height, width, GREY or RGB or CMYK), as uint8, uint16 or floats in 0..1."""
    alpha: np.ndarray | None = None
    """(height, width), of the same type."""
    metadata: Metadata = field(default_factory=Metadata)
    origin: Origin = field(default_factory=Origin)

    @classmethod
    def from_array(cls, array: np.ndarray) -> Self:
        """From (height, width), or (height, width, channels) of grey or RGB and perhaps alpha."""
        if array.ndim not in (2, 3) or array.shape[2:] not in ((), (1,), (2,), (3,), (4,)):
            raise ShrError(
                "an image array must have the shape (height, width) or (height, width, 1 to 4), "
                f"got {array.shape}"
            )
        check_size(array.shape[1], array.shape[0])
        check_values(array)
        pixels = np.atleast_3d(array)
        return cls(pixels) if pixels.shape[2] % 2 else cls(pixels[..., :-1], pixels[..., -1])

    def to_array(self) -> np.ndarray:
        """(height, width, channels), with any alpha last."""
        return self.colour if self.alpha is None else np.dstack([self.colour, self.alpha])

    @property
    def size(self) -> tuple[int, int]:
        return self.colour.shape[1], self.colour.shape[0]

    @property
    def channels(self) -> int:
        return self.colour.shape[2]

    def rgb(self) -> np.ndarray:
        """Contiguous RGB as uint8, uint16 or float32. It may be `colour` itself, not a copy."""
        if self.channels == RGB:
            return np.ascontiguousarray(self.colour, self._rgb_type)
        rgb = np.empty((*self.colour.shape[:2], RGB), self._rgb_type)
        for rows in bands(*rgb.shape[:2]):
            rgb[rows] = self._to_rgb(self.colour[rows])
        return rgb

    def with_rgb(self, rgb: np.ndarray) -> Self:
        """This photo, in its own colour space and depth, showing `rgb`.

        A pixel in which `rgb` equals `self.rgb()` keeps its exact value.
        """
        if rgb.shape != (*self.colour.shape[:2], RGB):
            raise ShrError(f"expected RGB of size {self.size}, got the shape {rgb.shape}")
        rgb = to_depth(rgb, self._rgb_type)
        if self.channels == RGB and self.colour.dtype == rgb.dtype:
            return replace(self, colour=rgb)
        colour = self.colour.copy()
        for rows in bands(*rgb.shape[:2]):
            band = colour[rows]
            differs = rgb[rows] != self._to_rgb(band)
            changed = differs[..., 0] | differs[..., 1] | differs[..., 2]
            band[changed] = self._from_rgb(rgb[rows][changed], band[changed])
        return replace(self, colour=colour)

    def with_depth(self, dtype: type[np.generic]) -> Self:
        alpha = None if self.alpha is None else to_depth(self.alpha, dtype)
        return replace(self, colour=to_depth(self.colour, dtype), alpha=alpha)

    @property
    def _rgb_type(self) -> np.dtype:
        return np.dtype("float32" if self.colour.dtype.kind == "f" else self.colour.dtype.name)

    def _to_rgb(self, colour: np.ndarray) -> np.ndarray:
        """For grey, one channel that broadcasts to three."""
        if self.channels == CMYK:
            paper = white(colour.dtype) - colour.astype(np.float32)
            colour = self._rounded(paper[..., :3] * paper[..., 3:] / white(colour.dtype))
        return colour.astype(self._rgb_type, copy=False)

    def _from_rgb(self, rgb: np.ndarray, old: np.ndarray) -> np.ndarray:
        if self.channels == GREY:
            return self._rounded(rgb @ _LUMA_PER_MILLE / 1000)
        if self.channels == RGB:
            return rgb
        # Black stays as it was wherever it can, so that the inks still suit the file's profile.
        full = white(old.dtype)
        paper = np.maximum(full - old[:, 3:], rgb.max(axis=1, keepdims=True)).astype(np.float64)
        inks = full - full * (rgb / np.maximum(paper, 1e-9))
        return self._rounded(np.hstack([inks, full - paper]))

    def _rounded(self, values: np.ndarray) -> np.ndarray:
        return values.clip(0, 1) if self.colour.dtype.kind == "f" else np.rint(values)
