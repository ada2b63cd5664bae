"""The one writer. A file appears whole or not at all."""

import struct
from collections.abc import Iterable, Iterator
from pathlib import Path

from shr_tf.errors import ShrError
from shr_tf.files import atomic
from shr_tf.images import exif
from shr_tf.images.codecs import codec_for
from shr_tf.images.fitting import fit
from shr_tf.images.formats import Format, format_of_name
from shr_tf.images.photo import Photo


def write_photo(photo: Photo, path: Path, format: Format | None = None) -> list[str]:
    """Write `photo`, by default in the format that `path` names. Returns what was dropped."""
    return write_pages([photo], path, format)


def write_pages(pages: Iterable[Photo], path: Path, format: Format | None = None) -> list[str]:
    """Like `write_photo`, taking one page at a time."""
    target = format or format_of_name(path)
    dropped: list[str] = []

    def fitted() -> Iterator[Photo]:
        for index, page in enumerate(pages):
            try:
                check_page_count(index + 1, target)
                page, lost = fit(page, target)
            except ShrError as error:
                raise ShrError(f"{path}: {error}") from error
            dropped.extend(name for name in lost if name not in dropped)
            yield page

    with atomic(path) as partial, partial.open("wb") as file:
        try:
            codec_for(target).write(fitted(), file)
        except ShrError:
            raise
        except (ValueError, TypeError, RuntimeError, struct.error) as error:
            raise ShrError(f"{path}: cannot be encoded as {target.name} ({error})") from error
    return dropped


def copy_photo(photo: Photo, source: Path, path: Path) -> None:
    """Write a photo that has not changed since it was read from `source`, a lossy file.

    Encoding it again could only lose detail. Only an EXIF thumbnail is erased, as everywhere.
    """
    block = photo.metadata.exif
    with atomic(path) as partial:
        partial.write_bytes(source.read_bytes().replace(block, exif.without_thumbnail(block), 1))


def check_page_count(count: int, format: Format) -> None:
    if count > 1 and "pages" not in format.holds:
        raise ShrError(f"{format.name} cannot hold several pages: write a TIFF to keep them all")
