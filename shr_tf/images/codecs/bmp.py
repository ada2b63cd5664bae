"""BMP."""

import struct
from collections.abc import Iterator
from io import BytesIO
from typing import BinaryIO

from PIL.BmpImagePlugin import BmpImageFile

from shr_tf.images.formats import BMP
from shr_tf.images.metadata import Metadata
from shr_tf.images.photo import Header, Origin, Photo
from shr_tf.images.pillow import decode, encodable, header_of

_PLAIN_HEADERS = 54
_BIT_FIELDS = 3
# What a version 4 header adds: where red, green, blue and alpha lie, and the colour space.
_VERSION_4 = struct.pack("<4I4s48x", 0xFF0000, 0xFF00, 0xFF, 0xFF000000, b"BGRs")


def header(file: BinaryIO) -> Header:
    return header_of(BmpImageFile(file), BMP)


def read(file: BinaryIO) -> Iterator[Photo]:
    yield _decode(BmpImageFile(file))


def write(pages: Iterator[Photo], file: BinaryIO) -> None:
    (photo,) = pages
    dpi = photo.metadata.dpi or (0, 0)
    if photo.alpha is None:
        encodable(photo).save(file, "BMP", dpi=dpi)
        return
    # Under the header that Pillow writes, readers take the fourth byte of a pixel for padding.
    plain = BytesIO()
    encodable(photo).save(plain, "BMP", dpi=dpi)
    content = plain.getbuffer()
    headers = bytearray(content[:_PLAIN_HEADERS]) + _VERSION_4
    file_size = len(content) + len(_VERSION_4)
    struct.pack_into("<I4xII", headers, 2, file_size, len(headers), 40 + len(_VERSION_4))
    struct.pack_into("<I", headers, 30, _BIT_FIELDS)
    file.writelines([headers, content[_PLAIN_HEADERS:]])


def _decode(image: BmpImageFile) -> Photo:
    return decode(image, Metadata.from_info(image.info), Origin(BMP))
