"""The one reader."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps


def read_rgb(path: str | Path) -> np.ndarray:
    """The upright picture as uint8, height x width x 3."""
    with Image.open(path) as image:
        return np.array(ImageOps.exif_transpose(image).convert("RGB"))


def read_size(path: str | Path) -> tuple[int, int]:
    """Width and height, from the header alone."""
    with Image.open(path) as image:
        return image.size
