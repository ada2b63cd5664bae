"""PNG. Pillow handles the metadata, and imagecodecs the pixels: faster, and with all 16 bits."""

from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from typing import BinaryIO

import imagecodecs
from PIL import Image
from PIL.PngImagePlugin import PngImageFile, PngInfo

from shr_tf.images.formats import PNG
from shr_tf.images.metadata import PNG_XMP_KEY, Metadata
from shr_tf.images.photo import Header, Origin, Photo
from shr_tf.images.pillow import header_of
from shr_tf.images.pixels import upright_view

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_REQUIRED_CHUNKS = (b"IHDR", b"IDAT", b"IEND")
_COLOUR_CHUNKS = (b"gAMA", b"cHRM", b"sRGB", b"cICP")
_START_OF_PIXELS = b"\0\0\0\0IDAT"

Chunk = tuple[bytes, memoryview]
"""Its type, and all of its bytes."""


def header(file: BinaryIO) -> Header:
    return header_of(PngImageFile(file), PNG)


def read(file: BinaryIO) -> Iterator[Photo]:
    yield _decode(file.read())


def write(pages: Iterator[Photo], file: BinaryIO) -> None:
    (photo,) = pages
    pixels = photo.to_array()
    pixels = pixels.ravel().reshape(pixels.shape)  # Plain strides, even on an axis of length 1.
    # On photos, this is several times faster than the defaults and about as small.
    encoded = imagecodecs.png_encode(pixels, level=4, filter=imagecodecs.PNG.FILTER.UP)
    first, *rest = (chunk for _, chunk in _chunks(encoded))
    file.writelines([_SIGNATURE, first, *_metadata_chunks(photo), *rest])


def _decode(content: bytes) -> Photo:
    chunks = _chunks(content)
    # Metadata may follow the pixels. Moved ahead of them, Pillow reads it without decoding.
    leading = [chunk for kind, chunk in chunks if kind not in (b"IDAT", b"IEND")]
    info = PngImageFile(BytesIO(b"".join([_SIGNATURE, *leading, _START_OF_PIXELS]))).info
    metadata = Metadata.from_info(info, with_text=True)
    colour = {kind: bytes(chunk[8:-4]) for kind, chunk in chunks if kind in _COLOUR_CHUNKS}
    photo = Photo.from_array(upright_view(imagecodecs.png_decode(content), metadata.orientation))
    return replace(photo, metadata=metadata, origin=Origin(PNG, settings={"colour": colour}))


def _metadata_chunks(photo: Photo) -> list[memoryview]:
    """As Pillow writes them for a one-pixel stand-in."""
    metadata = photo.metadata
    extra = PngInfo()
    for kind, content in photo.origin.settings.get("colour", {}).items():
        extra.add(kind, content)
    for key, value in metadata.text.items():
        extra.add_text(key, value)
    if metadata.xmp:
        extra.add_itxt(PNG_XMP_KEY, metadata.xmp)
    stand_in = BytesIO()
    Image.new("L", (1, 1)).save(stand_in, "PNG", pnginfo=extra, **metadata.to_info())
    return [chunk for kind, chunk in _chunks(stand_in.getvalue()) if kind not in _REQUIRED_CHUNKS]


def _chunks(content: bytes | bytearray | memoryview) -> list[Chunk]:
    view, start = memoryview(content), len(_SIGNATURE)
    chunks: list[Chunk] = []
    while start < len(view) and not (chunks and chunks[-1][0] == b"IEND"):
        end = start + 12 + int.from_bytes(view[start : start + 4])
        chunks.append((bytes(view[start + 4 : start + 8]), view[start:end]))
        start = end
    return chunks
