"""WebP, lossless or lossy as it came."""

import os
from collections.abc import Iterator
from typing import BinaryIO

from PIL.WebPImagePlugin import WebPImageFile

from shr_tf.images.formats import WEBP
from shr_tf.images.metadata import Metadata
from shr_tf.images.photo import Header, Origin, Photo
from shr_tf.images.pillow import decode, encodable, header_of


def header(file: BinaryIO) -> Header:
    return header_of(WebPImageFile(file), WEBP)


def read(file: BinaryIO) -> Iterator[Photo]:
    yield _decode(file)


def write(pages: Iterator[Photo], file: BinaryIO) -> None:
    (photo,) = pages
    # For lossless files, quality means effort. `exact` keeps the colour under clear pixels.
    settings = {"lossless": True, "quality": 25} if photo.origin.lossless else {"quality": 95}
    encodable(photo).save(file, "WEBP", exact=True, **settings, **photo.metadata.to_info())


def _decode(file: BinaryIO) -> Photo:
    image = WebPImageFile(file)
    return decode(image, Metadata.from_info(image.info), Origin(WEBP, _is_lossless(file)))


def _is_lossless(file: BinaryIO) -> bool:
    file.seek(12)
    while (kind := file.read(4)) not in (b"VP8L", b"VP8 ", b""):
        length = int.from_bytes(file.read(4), "little")
        file.seek(length + length % 2, os.SEEK_CUR)
    return kind == b"VP8L"
