"""The kinds of image that the Python API takes, and giving back the kind that came."""

import os
from pathlib import Path

import numpy as np
from PIL import Image

from shr_tf.errors import ShrError
from shr_tf.images import Photo, from_pil, read_photo, to_pil

type Picture = str | os.PathLike[str] | Image.Image


def as_photo(image: object) -> Photo:
    if isinstance(image, np.ndarray):
        return Photo.from_array(image)
    if isinstance(image, Image.Image):
        return from_pil(image)
    if isinstance(image, str | os.PathLike):
        return read_photo(Path(image))
    raise ShrError(f"expected a path, a PIL image or a NumPy array, got {type(image).__name__}")


def image_like(given: Picture | np.ndarray, photo: Photo) -> Image.Image | np.ndarray:
    if isinstance(given, np.ndarray):
        return photo.to_array().reshape(given.shape).astype(given.dtype, copy=False)
    return to_pil(photo)


def mask_like(given: Picture | np.ndarray, mask: np.ndarray) -> Image.Image | np.ndarray:
    return mask if isinstance(given, np.ndarray) else Image.fromarray(mask)
