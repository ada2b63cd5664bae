"""HEIC, at up to 12 bits."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
import pillow_heif

from shr_tf.errors import ShrError
from shr_tf.images.formats import ANIMATION, HEIC, SIGNATURE_BYTES
from shr_tf.images.metadata import Metadata
from shr_tf.images.photo import EXTRA_IMAGES, GREY, Header, Origin, Photo

_LOSSLESS = {"quality": -1, "chroma": 444}
_LOSSY = {"quality": 80}
_SRGB = {"color_primaries": 1, "transfer_characteristics": 13}
_IDENTITY_MATRIX, _BT601_MATRIX = 0, 6


def header(file: BinaryIO) -> Header:
    if b"msf1" in file.read(SIGNATURE_BYTES):
        raise ShrError(ANIMATION)
    return Header(HEIC, [image.size for image in pillow_heif.open_heif(file)])


def read(file: BinaryIO) -> Iterator[Photo]:
    return map(_decode, pillow_heif.open_heif(file, convert_hdr_to_8bit=False))


def write(pages: Iterator[Photo], file: BinaryIO) -> None:
    heif = pillow_heif.HeifFile()
    exact = False
    for photo in pages:
        pixels = np.ascontiguousarray(photo.to_array())
        mode = ("L" if photo.channels == GREY else "RGB") + ("" if photo.alpha is None else "A")
        if pixels.dtype == np.uint16:
            bits = photo.origin.settings.get("bit_depth", HEIC.max_bits)
            mode, pixels = f"{mode};{bits}", pixels >> (16 - bits)
        image = heif.add_frombytes(mode, photo.size, pixels.tobytes())
        # Alpha is compressed like colour, so only a lossless file keeps it exactly.
        exact |= photo.origin.lossless or photo.alpha is not None
        matrix = _IDENTITY_MATRIX if exact and photo.channels != GREY else _BT601_MATRIX
        image.info.update(_SRGB, matrix_coefficients=matrix, full_range_flag=1)
        image.info.update(photo.metadata.to_info(), **photo.origin.settings)
    heif.save(file, enc_params={"preset": "veryfast"}, **(_LOSSLESS if exact else _LOSSY))


def _decode(image: Any) -> Photo:
    info = image.info
    # libheif has turned the pixels already; the orientation in EXIF is only a copy.
    metadata = Metadata.from_info(info).upright()
    profile = info.get("nclx_profile", {})
    settings = {key: profile[key] for key in _SRGB if key in profile}
    settings |= {key: info[key] for key in ("bit_depth", "primary")}
    # No flag says lossless. But cameras always subsample colour, and lossless files never do.
    lossless = info.get("chroma") not in (420, 422)
    extras = info["depth_images"] or info.get("aux")
    unread = (EXTRA_IMAGES,) if extras else ()
    photo = Photo.from_array(np.array(image)[:, : image.size[0]])
    return replace(photo, metadata=metadata, origin=Origin(HEIC, lossless, settings, unread))
