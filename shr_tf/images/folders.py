"""Finding the images in a folder, among whatever else is there."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from shr_tf.errors import ShrError
from shr_tf.images.formats import BY_SUFFIX, SIGNATURE_BYTES, format_of_content

# What archivers and file servers leave behind, besides names that start with a dot.
_LITTER = {"__MACOSX", "@eaDir", "$RECYCLE.BIN"}
# Camera raw files are TIFFs inside, but the picture that a TIFF reader finds is only a preview.
_RAW_SUFFIXES = {
    *(".3fr", ".arw", ".cr2", ".dcr", ".dng", ".erf", ".iiq", ".kdc"),
    *(".mef", ".mos", ".nef", ".nrw", ".pef", ".sr2", ".srf", ".srw"),
}


class Listing(NamedTuple):
    """The names in one folder, sorted."""

    folder: Path
    subfolders: list[str]
    images: list[str]
    others: list[str]


def find_images(folder: str | Path) -> list[Path]:
    """Every image in `folder` and below, sorted, without hidden and stray files."""
    return sorted(listing.folder / name for listing in walk(folder) for name in listing.images)


def walk(folder: str | Path) -> Iterator[Listing]:
    """List `folder` and all below it. Remove a name from `subfolders` to leave that one out."""
    if not Path(folder).is_dir():
        raise ShrError(f"{folder}: no such folder")
    return _walk(Path(folder), frozenset())


def is_image(entry: Path | os.DirEntry[str]) -> bool:
    # A damaged file with an image's name counts, so that it is reported rather than passed over.
    if entry.name[entry.name.rfind(".") :].lower() in BY_SUFFIX:
        return True
    path = Path(entry)
    if is_camera_raw(path) or not entry.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return format_of_content(file.read(SIGNATURE_BYTES)) is not None


def name_some(items: Sequence[object], limit: int = 5) -> str:
    """The first few files, for a message that must stay one line."""
    rest = f" and {len(items) - limit} more" if len(items) > limit else ""
    return ", ".join(map(str, items[:limit])) + rest


def is_camera_raw(path: Path) -> bool:
    return path.suffix.lower() in _RAW_SUFFIXES


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[Listing]:
    real = folder.resolve()
    if real in above:  # A link back up the tree.
        return
    listing = Listing(folder, [], [], [])
    with os.scandir(folder) as entries:
        for entry in sorted(entries, key=lambda entry: entry.name):
            if entry.name.startswith(".") or entry.name in _LITTER:
                continue
            if entry.is_dir():
                listing.subfolders.append(entry.name)
            else:
                (listing.images if is_image(entry) else listing.others).append(entry.name)
    yield listing
    for name in listing.subfolders:
        yield from _walk(folder / name, above | {real})
