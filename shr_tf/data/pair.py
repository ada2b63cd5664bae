"""One sample on disk: a picture with glare, the same without, and perhaps a mask."""

from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import numpy as np

from shr_tf.errors import ShrError
from shr_tf.images import read_photo, read_rgb, read_size
from shr_tf.images.pixels import white
from shr_tf.masks import derive_mask


@dataclass(frozen=True, slots=True)
class Pair:
    """The files of one sample. Nothing is read until it is asked for."""

    name: str
    glare: Path
    clean: Path | None
    """None if `glare` is a strip of three panels: clean, glare and mask."""
    mask: Path | None = None
    labels: Path | None = None
    """The text on the page, as `shr synth` writes it."""
    set_name: str = ""
    official_split: str | None = None
    """The split that the set's authors put it in, if they did."""

    def read(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Glare and clean as upright uint8 (height, width, 3), and a boolean (height, width)."""
        glare, clean, mask = self.read_stored()
        return glare, clean, derive_mask(np, glare, clean, 255) if mask is None else mask

    def read_stored(self) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """Like `read`, but the mask is None if the set has none."""
        images = [read_rgb(path) for path in (self.glare, self.clean) if path]
        if self.mask:  # Usually grey, and slow to spread over three channels for nothing.
            images.append(read_photo(self.mask).colour)
        self._check([(image.shape[1], image.shape[0]) for image in images])
        if self.clean is None:
            clean, glare, mask = map(np.ascontiguousarray, np.split(images[0], 3, axis=1))
            return glare, clean, _binarise(mask)
        return images[0], images[1], _binarise(images[2]) if self.mask else None

    def check_sizes(self) -> None:
        """Raise unless the files' headers agree."""
        self._check([read_size(path) for path in self._files()])

    def _files(self) -> list[Path]:
        return [path for path in (self.glare, self.clean, self.mask) if path]

    def _check(self, sizes: list[tuple[int, int]]) -> None:
        width, height = sizes[0]
        if self.clean is None and not has_strip_shape(width, height):
            raise ShrError(f"{self.glare}: {width}x{height} is not a strip of three equal panels")
        if len(set(sizes)) > 1:
            files = zip(self._files(), sizes, strict=True)
            raise ShrError("sizes differ: " + ", ".join(f"{p} is {w}x{h}" for p, (w, h) in files))


def has_strip_shape(width: int, height: int) -> bool:
    return width % 3 == 0 and width > 1.5 * height


def _binarise(mask: np.ndarray) -> np.ndarray:
    level = reduce(np.maximum, np.moveaxis(mask, 2, 0))
    # Labelling tools write 0 and 1; everything else, soft masks too, runs from black to white.
    return level > (1 if level.max() == 1 else white(level.dtype)) / 2
