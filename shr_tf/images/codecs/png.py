"""PNG. Pillow cuts 16-bit colour to 8 bits, so those pixels go through imagecodecs."""

from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from typing import Any, BinaryIO

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngImageFile, PngInfo

from shr_tf.images.formats import PNG
from shr_tf.images.metadata import PNG_XMP_KEY, Metadata
from shr_tf.images.photo import Header, Origin, Photo
from shr_tf.images.pillow import decode, encodable, header_of
from shr_tf.images.pixels import upright_view

_COLOUR_CHUNKS = (b"gAMA", b"cHRM", b"sRGB", b"cICP")
_DEPTH_BYTE = 24
_END_OF_HEADER = 33


def header(file: BinaryIO) -> Header:
    return header_of(PngImageFile(file), PNG)


def read(file: BinaryIO) -> Iterator[Photo]:
    yield _decode(file.read())


def write(pages: Iterator[Photo], file: BinaryIO) -> None:
    (photo,) = pages
    options = _options(photo)
    if photo.colour.dtype == np.uint8:
        encodable(photo).save(file, "PNG", **options)
        return
    import imagecodecs

    # Pillow writes the metadata for a one-pixel stand-in, and its chunks move to the real file.
    stand_in = BytesIO()
    Image.new("L", (1, 1)).save(stand_in, "PNG", **options)
    *_, (_, last) = _leading_chunks(stand_in.getvalue())
    pixels = photo.to_array()
    pixels = pixels.ravel().reshape(pixels.shape)  # Plain strides, even on an axis of length 1.
    encoded = memoryview(imagecodecs.png_encode(pixels, level=3))
    file.write(encoded[:_END_OF_HEADER])
    file.write(stand_in.getvalue()[_END_OF_HEADER : last.stop + 4])
    file.write(encoded[_END_OF_HEADER:])


def _decode(content: bytes) -> Photo:
    image = PngImageFile(BytesIO(content))
    image.load()  # Metadata may follow the pixels.
    metadata = Metadata.from_info(image.info, image.text)
    chunks = {kind: content[at] for kind, at in _leading_chunks(content) if kind in _COLOUR_CHUNKS}
    origin = Origin(PNG, settings={"chunks": chunks})
    if content[_DEPTH_BYTE] < 16:
        return decode(image, metadata, origin)
    del image
    import imagecodecs

    pixels = upright_view(imagecodecs.png_decode(content), metadata.orientation)
    return replace(Photo.from_array(pixels), metadata=metadata, origin=origin)


def _options(photo: Photo) -> dict[str, Any]:
    metadata = photo.metadata
    chunks = PngInfo()
    for kind, content in photo.origin.settings.get("chunks", {}).items():
        chunks.add(kind, content)
    for key, value in metadata.text.items():
        chunks.add_text(key, value)
    if metadata.xmp:
        chunks.add_itxt(PNG_XMP_KEY, metadata.xmp)
    return {"pnginfo": chunks, **metadata.to_info()}


def _leading_chunks(content: bytes) -> Iterator[tuple[bytes, slice]]:
    """The type of each chunk before the pixels, and where its data lies."""
    start = 8
    while (kind := content[start + 4 : start + 8]) not in (b"IDAT", b""):
        end = start + 8 + int.from_bytes(content[start : start + 4])
        yield kind, slice(start + 8, end)
        start = end + 4
