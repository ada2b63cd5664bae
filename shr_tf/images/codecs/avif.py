"""AVIF, as far as Pillow goes: 8 bits, and never quite lossless."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from PIL.AvifImagePlugin import AvifImageFile

from shr_tf.images.formats import AVIF
from shr_tf.images.metadata import Metadata
from shr_tf.images.photo import GREY, Header, Origin, Photo
from shr_tf.images.pillow import decode, encodable, header_of

_PROPERTY_BYTES = 1 << 16
# The flag for high bit depth in the AV1 configuration, and the matrix that leaves RGB as it is.
_DEEP = re.compile(rb"av1C\x81.[\x40-\x7f\xc0-\xff]", re.DOTALL)
_IDENTITY_MATRIX = re.compile(rb"colrnclx....\0\0", re.DOTALL)


def header(file: BinaryIO) -> Header:
    return header_of(AvifImageFile(file), AVIF)


def read(file: BinaryIO) -> Iterator[Photo]:
    yield _decode(file)


def write(pages: Iterator[Photo], file: BinaryIO) -> None:
    (photo,) = pages
    encodable(photo).save(
        file,
        "AVIF",
        # One quality serves both colour and alpha, and only the highest keeps alpha exactly.
        quality=100 if photo.origin.lossless or photo.alpha is not None else 90,
        subsampling="4:0:0" if photo.channels == GREY else "4:4:4",
        speed=8,
        **photo.metadata.to_info(),
    )


def _decode(file: BinaryIO) -> Photo:
    properties = file.read(_PROPERTY_BYTES).partition(b"mdat")[0]
    unread = ("depth beyond 8 bits",) if _DEEP.search(properties) else ()
    origin = Origin(AVIF, bool(_IDENTITY_MATRIX.search(properties)), unread=unread)
    file.seek(0)
    image = AvifImageFile(file)
    return decode(image, Metadata.from_info(image.info), origin)
