"""`shr_tf.remove`: one verb that returns the kind of image it was given."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, overload

import numpy as np
from PIL import Image

from shr_tf.inference.cleaner import Cleaned, load_cleaner
from shr_tf.inference.pictures import Picture, as_photo, image_like, mask_like
from shr_tf.inference.report import GlareReport

if TYPE_CHECKING:
    from shr_tf.models import Restorer

type Model = str | Path | Restorer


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
    return Removal(result, mask_like(image, cleaned.mask()), cleaned.report)


def _clean(image: Picture | np.ndarray, model: Model) -> tuple[Image.Image | np.ndarray, Cleaned]:
    photo = as_photo(image)
    cleaned = load_cleaner(model)(photo.rgb())
    return image_like(image, photo.with_rgb(cleaned.pixels)), cleaned
