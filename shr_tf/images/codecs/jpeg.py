"""JPEG, written again with the tables, subsampling and orientation that it came with."""

import struct
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO

from PIL.JpegImagePlugin import JpegImageFile, get_sampling

from shr_tf.images.formats import JPEG
from shr_tf.images.metadata import Metadata
from shr_tf.images.photo import EXTRA_IMAGES, Header, Origin, Photo
from shr_tf.images.pillow import decode, encodable, header_of

_NEW_FILE = {"quality": 95, "subsampling": 0}
_IPTC_RESOURCE = 0x0404


def header(file: BinaryIO) -> Header:
    return header_of(JpegImageFile(file), JPEG)


def read(file: BinaryIO) -> Iterator[Photo]:
    image = JpegImageFile(file)
    info = image.info
    metadata = Metadata.from_info(info)
    # Without a resolution of its own, Pillow reports 72 DPI for any file with EXIF.
    stated = info.get("jfif_unit") in (1, 2) or (metadata.exif and metadata.dpi != (72, 72))
    metadata = replace(
        metadata,
        dpi=metadata.dpi if stated else None,
        iptc=info.get("photoshop", {}).get(_IPTC_RESOURCE, b""),
    )
    settings = {
        "qtables": [table for _, table in sorted(image.quantization.items())],
        # Pillow writes 4:4:4, 4:2:2 and 4:2:0. For the rare others, the finest loses nothing.
        "subsampling": max(0, get_sampling(image)),
        "comment": info.get("comment"),
    }
    unread = (EXTRA_IMAGES,) if "mp" in info else ()
    photo = decode(image, metadata, Origin(JPEG, False, settings, unread))
    del image  # Frees Pillow's copy while the caller works.
    yield photo


def write(pages: Iterator[Photo], file: BinaryIO) -> None:
    (photo,) = pages
    # Left as the camera stored it, every 8x8 block meets its own quantiser again and barely moves.
    metadata = photo.metadata
    settings = photo.origin.settings or _NEW_FILE
    image = encodable(photo, metadata.orientation)
    image.save(file, "JPEG", extra=_iptc_segment(metadata.iptc), **metadata.to_info(), **settings)


def _iptc_segment(iptc: bytes) -> bytes:
    if not iptc:
        return b""
    resource = struct.pack(">4sHHI", b"8BIM", _IPTC_RESOURCE, 0, len(iptc)) + iptc
    content = b"Photoshop 3.0\0" + resource + bytes(len(iptc) % 2)
    return struct.pack(">HH", 0xFFED, len(content) + 2) + content
