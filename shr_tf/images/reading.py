"""The one reader. Whatever is wrong with a file comes out as a `ShrError` that names it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from shr_tf.errors import ShrError
from shr_tf.images.codecs import codec_for, jpeg
from shr_tf.images.folders import is_camera_raw
from shr_tf.images.formats import (
    FORMAT_NAMES,
    JPEG,
    SIGNATURE_BYTES,
    TIFF,
    check_size,
    format_of_content,
)
from shr_tf.images.photo import Header, Photo
from shr_tf.images.pillow import scale
from shr_tf.images.pixels import WHOLE, Window, to_depth


def read_header(path: str | Path) -> Header:
    """The format and size. Refuses an animation, and a page above the size limit."""
    with _opened(path) as file:
        return _header(file)


def read_size(path: str | Path) -> tuple[int, int]:
    """The upright width and height, from the header alone."""
    return read_header(path).sizes[0]


def read_pages(path: str | Path) -> Iterator[Photo]:
    """Decode one page at a time."""
    with _opened(path) as file:
        yield from _pages(file, _header(file))


def read_photo(path: str | Path) -> Photo:
    """The picture of a file that has one page."""
    with _opened(path) as file:
        return next(_pages(file, _one_page(_header(file))))


def read_rgb(path: str | Path, window: Window = WHOLE) -> np.ndarray:
    """The upright picture, or a window of it, as uint8 (height, width, 3), without alpha."""
    with _opened(path) as file:
        header = _one_page(_header(file))
        if header.format is JPEG:
            photo = jpeg.read_window(file, header.sizes[0], window)
        else:
            photo = Photo(next(_pages(file, header)).colour[window])
    return to_depth(photo.rgb(), np.uint8)


def read_scaled(path: str | Path, size: tuple[int, int]) -> np.ndarray:
    """Like `read_rgb`, shrunk to a width and height."""
    if read_header(path).format is not JPEG:
        return scale(read_rgb(path), size)
    with _opened(path) as file:
        return jpeg.read_scaled(file, size).rgb()


@contextmanager
def _opened(path: str | Path) -> Iterator[BinaryIO]:
    try:
        with Path(path).open("rb") as file:
            yield file
    except ShrError as error:
        raise ShrError(f"{path}: {error}") from error
    except ImportError, MemoryError:
        raise
    except Exception as error:  # Decoders meet damage with errors of every type.
        reason = getattr(error, "strerror", None) or f"the image is damaged ({error})"
        raise ShrError(f"{path}: {reason}") from error


def _header(file: BinaryIO) -> Header:
    start = file.read(SIGNATURE_BYTES)
    format = format_of_content(start)
    if start.startswith(b"GIF8"):
        raise ShrError("GIF images and animations are not supported: save each frame as a PNG")
    if format is None:
        raise ShrError(f"not an image in a known format ({FORMAT_NAMES})")
    if format is TIFF and is_camera_raw(Path(file.name)):
        raise ShrError("camera raw files are not supported: export a TIFF or JPEG first")
    file.seek(0)
    header = codec_for(format).header(file)
    for size in header.sizes:
        check_size(*size)
    return header


def _one_page(header: Header) -> Header:
    if len(header.sizes) > 1:
        raise ShrError(f"has {len(header.sizes)} pages, where one image is needed")
    return header


def _pages(file: BinaryIO, header: Header) -> Iterator[Photo]:
    file.seek(0)
    return codec_for(header.format).read(file)
