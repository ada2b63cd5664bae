"""Reducing a photo to what a format can hold, and naming what that costs."""

from dataclasses import replace
from typing import Any

import numpy as np

from shr_tf.errors import ShrError
from shr_tf.images.formats import AVIF, BMP, HEIC, JPEG, WEBP, Format
from shr_tf.images.metadata import Metadata
from shr_tf.images.photo import CMYK, GREY, Photo
from shr_tf.images.pillow import as_rgb
from shr_tf.images.pixels import bands, white

_METADATA = {
    "exif": "EXIF",
    "xmp": "XMP",
    "iptc": "IPTC",
    "icc": "ICC",
    "dpi": "DPI",
    "text": "text",
}
_LONG_NAMES = {"ICC": "the ICC profile", "text": "PNG text"}
_JPEG_SEGMENT = 65_500  # EXIF, XMP and IPTC each have to fit one, with its label.


def fit(photo: Photo, format: Format) -> tuple[Photo, list[str]]:
    """The photo as `format` can store it, and what had to be dropped."""
    if max(photo.size) > format.max_side:
        raise ShrError(f"{format.name} holds at most {format.max_side} pixels a side")
    dropped = list(photo.origin.unread)
    if photo.origin.lossless and "lossless" not in format.holds:
        dropped.append("lossless encoding")
    if photo.origin.format is not format:
        photo = replace(photo, origin=replace(photo.origin, settings={}))
    for step in (_fit_colour, _fit_alpha, _fit_depth, _fit_metadata):
        photo = step(photo, format, dropped)
    return photo, dropped


def _fit_colour(photo: Photo, format: Format, dropped: list[str]) -> Photo:
    grey_needs_rgb = format is WEBP or (format in (BMP, HEIC, AVIF) and photo.alpha is not None)
    if photo.channels == CMYK and "CMYK" not in format.holds:
        dropped.append("CMYK (now RGB)")
    elif photo.channels == GREY and grey_needs_rgb:
        dropped.append("greyscale (now RGB)")
    else:
        return photo
    if photo.metadata.icc:
        dropped.append(_LONG_NAMES["ICC"])
    return as_rgb(photo)


def _fit_alpha(photo: Photo, format: Format, dropped: list[str]) -> Photo:
    if photo.alpha is None or "alpha" in format.holds:
        return photo
    full = white(photo.alpha.dtype)
    if photo.alpha.min() == full:
        return replace(photo, alpha=None)
    # Clear pixels may hide anything, and dropping alpha alone would put that on show.
    dropped.append("alpha (transparency is now white)")
    paper = 0 if photo.channels == CMYK else full
    colour = np.empty_like(photo.colour)
    for rows in bands(*photo.alpha.shape):
        opacity = photo.alpha[rows, :, None] / full
        band = photo.colour[rows] * opacity + paper * (1 - opacity)
        colour[rows] = band if full == 1 else np.rint(band)
    return replace(photo, colour=colour, alpha=None)


def _fit_depth(photo: Photo, format: Format, dropped: list[str]) -> Photo:
    bits = photo.origin.settings.get("bit_depth", 8 * photo.colour.dtype.itemsize)
    if bits > format.max_bits:
        dropped.append(f"{bits}-bit depth (now {format.max_bits} bits)")
    if bits == 8 or format.max_bits == 8:
        return photo.with_depth(np.uint8)
    floats = photo.colour.dtype.kind == "f" and format.max_bits == 32
    return photo.with_depth(np.float32 if floats else np.uint16)


def _fit_metadata(photo: Photo, format: Format, dropped: list[str]) -> Photo:
    metadata = photo.metadata.without_thumbnails()
    kept: dict[str, Any] = {}
    # Only a JPEG gains from staying as it was stored. All else is written upright.
    if not (format is JPEG and photo.origin.format is JPEG):
        metadata = metadata.upright()
    for field, feature in _METADATA.items():
        value = getattr(metadata, field)
        too_long = format is JPEG and field in ("xmp", "iptc", "exif") and _too_long(value, photo)
        if feature in format.holds and not too_long:
            kept[field] = value
        elif value:
            dropped.append(_LONG_NAMES.get(feature, feature))
    return replace(photo, metadata=Metadata(**kept))


def _too_long(block: bytes, photo: Photo) -> bool:
    return len(block) > _JPEG_SEGMENT and photo.origin.format is not JPEG
