"""Reading and editing an EXIF block where it lies.

Parsing a block and writing it anew breaks maker notes, which hold absolute offsets, and fails on
the malformed tags of many cameras. So these edits keep every other byte in its place.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress

PREFIX = b"Exif\0\0"

_ORIENTATION = 0x0112
_SHORT = 3
# The tags for the offset and length of a thumbnail, as a JPEG or as one raw strip.
_THUMBNAIL_TAGS = ((0x0201, 0x0202), (0x0111, 0x0117))


def orientation_of(exif: bytes) -> int | None:
    with suppress(struct.error):
        for tag, position, kind in _entries(exif, _first_directory(exif)):
            if tag == _ORIENTATION:
                return struct.unpack_from(kind, exif, position)[0]
    return None


def with_upright_orientation(exif: bytes) -> bytes:
    edited = bytearray(exif)
    with suppress(struct.error):
        for tag, position, kind in _entries(exif, _first_directory(exif)):
            if tag == _ORIENTATION:
                struct.pack_into(kind, edited, position, 1)
    return bytes(edited)


def without_thumbnail(exif: bytes) -> bytes:
    """A block of the same length, with the thumbnail unlinked and its bytes erased."""
    edited = bytearray(exif)
    with suppress(struct.error):
        first = _first_directory(exif)
        link = first + 2 + 12 * _number(exif, "H", first)
        if second := _number(exif, "I", link):
            edited[link : link + 4] = bytes(4)
            values = {
                tag: struct.unpack_from(kind, exif, position)[0]
                for tag, position, kind in _entries(exif, second)
            }
            for offset, length in _THUMBNAIL_TAGS:
                if offset in values:
                    span = slice(values[offset], values[offset] + values.get(length, 0))
                    edited[span] = bytes(len(edited[span]))
    return bytes(edited)


def _byte_order(exif: bytes) -> str:
    return "<" if exif.startswith(b"II") else ">"


def _number(exif: bytes, code: str, position: int) -> int:
    return struct.unpack_from(_byte_order(exif) + code, exif, position)[0]


def _first_directory(exif: bytes) -> int:
    return _number(exif, "I", 4)


def _entries(exif: bytes, directory: int) -> Iterator[tuple[int, int, str]]:
    """Each tag, with the position and `struct` format of its value if that is one integer."""
    for index in range(_number(exif, "H", directory)):
        entry = directory + 2 + 12 * index
        code = "H" if _number(exif, "H", entry + 2) == _SHORT else "I"
        yield _number(exif, "H", entry), entry + 8, _byte_order(exif) + code
