"""`shr_tf.remove`: one verb that returns the kind of image it was given."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, overload

import numpy as np
from PIL import Image

from shr_tf.errors import ShrError
from shr_tf.images import Photo, from_pil, read_photo, to_pil
from shr_tf.inference.cleaner import Cleaned, load_cleaner
from shr_tf.inference.report import GlareReport

if TYPE_CHECKING:
    from shr_tf.models import Restorer

Model: TypeAlias = "str | Path | Restorer"
Picture: TypeAlias = str | os.PathLike[str] | Image.Image


class Removal(NamedTuple):
    image: Image.Image | np.ndarray
    mask: Image.Image | np.ndarray
    """Of the same kind and size as `image`, in 8-bit grey: 255 on glare and 0 elsewhere."""
    report: GlareReport


@overload
def remove(image: np.ndarray, model: Model = "default") -> np.ndarray: ...
@overload
def remove(image: Picture, model: Model = "default") -> Image.Image: ...
def remove(image: Picture | np.ndarray, model: Model = "default") -> Image.Image | np.ndarray:
    """The image without its glare. The input is left as it was.

    Args:
        image: a path or a PIL image, which gives an upright PIL image with the metadata in its
            `info`; or a grey, RGB or RGBA array of uint8, uint16 or floats in 0..1, which gives
            an array of the same shape and type.
        model: the name of a bundled model, a `.keras` file, or a model in memory.

    >>> remove("card.jpg").save("clean.png")
    """
    return _clean(image, model)[0]


def remove_with_report(image: Picture | np.ndarray, model: Model = "default") -> Removal:
    """Like `remove`, with the glare mask and a report of what could not be recovered.

    >>> clean, mask, report = remove_with_report("card.jpg")
    >>> needs_retake = report.lost_share > 0.01
    """
    result, cleaned = _clean(image, model)
    mask = cleaned.mask()
    is_array = isinstance(image, np.ndarray)
    return Removal(result, mask if is_array else Image.fromarray(mask), cleaned.report)


def _clean(image: Picture | np.ndarray, model: Model) -> tuple[Image.Image | np.ndarray, Cleaned]:
    photo = as_photo(image)
    cleaned = load_cleaner(model)(photo.rgb())
    photo = photo.with_rgb(cleaned.pixels)
    if isinstance(image, np.ndarray):
        return photo.to_array().reshape(image.shape).astype(image.dtype, copy=False), cleaned
    return to_pil(photo), cleaned


def as_photo(image: object) -> Photo:
    if isinstance(image, np.ndarray):
        return Photo.from_array(image)
    if isinstance(image, Image.Image):
        return from_pil(image)
    if isinstance(image, str | os.PathLike):
        return read_photo(Path(image))
    raise ShrError(f"expected a path, a PIL image or a NumPy array, got {type(image).__name__}")
