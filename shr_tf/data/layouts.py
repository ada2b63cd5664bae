"""The ways in which data sets arrange their files. Each layout looks at one folder."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from shr_tf.data.matching import Named, match
from shr_tf.errors import ShrError
from shr_tf.images.folders import Listing, name_some, walk


class Sample(NamedTuple):
    """A pair as its layout sees it, before it has a set and a split."""

    home: Path
    """The folder of the set, or of the split, that it is part of."""
    name: str
    """Unique in `home`. What comes before a slash names a scene."""
    glare: Path
    clean: Path | None
    mask: Path | None = None
    labels: Path | None = None


@dataclass(frozen=True)
class Folders:
    """Inputs and targets in two folders side by side, perhaps with a prefix, as in PSD."""

    glare: str
    clean: str

    def __call__(self, listing: Listing) -> Iterator[Sample]:
        home = listing.folder
        folders = {name.lower(): name for name in listing.subfolders}
        roles = (re.fullmatch(rf"(.*_|)({self.glare}|{self.clean})", name) for name in folders)
        for prefix in sorted({role[1] for role in roles if role}):
            glare, clean, mask, text = (
                folders.get(prefix + role) for role in (self.glare, self.clean, "mask", "text")
            )
            if not (glare and clean):
                # The folder may be a whole set with a name like "my_input".
                if prefix and _has_subfolders(home / (glare or clean or "")):
                    continue
                missing = prefix + (self.clean if glare else self.glare)
                raise ShrError(f"{home / (glare or clean or '')} has no folder {missing} beside it")
            inputs = _images_below(home / glare)
            targets = match(inputs, _images_below(home / clean), "target")
            masks = match(inputs, _images_below(home / mask) if mask else {}, "mask", False)
            labels = _labels_in(home / text) if text else {}
            for used in filter(None, (glare, clean, mask, text)):
                listing.subfolders.remove(used)
            for path, name in inputs.items():
                yield Sample(home, name, path, targets[path], masks.get(path), labels.get(name))


@dataclass(frozen=True)
class Endings:
    """All of a sample's files in one folder, told apart by how their stems end."""

    glare: str
    clean: str
    mask: str | None = None
    folder_is_scene: bool = False

    def __call__(self, listing: Listing) -> Iterator[Sample]:
        inputs = _ending_in(listing, self.glare)
        targets = match(inputs, _ending_in(listing, self.clean), "target")
        masks = {}
        if inputs and self.mask:
            masks = match(inputs, _ending_in(listing, self.mask), "mask", required=False)
        home, scene = listing.folder, ""
        if self.folder_is_scene and home.name.isdigit():
            home, scene = home.parent, f"{home.name}/"
        for path, name in inputs.items():
            yield Sample(home, scene + name, path, targets[path], masks.get(path))


def polariser_groups(listing: Listing) -> Iterator[Sample]:
    """PSD's scenes, each shot at 12 polariser angles, of which the first is free of glare."""
    shots = [
        (listing.folder / name, shot[1].lower(), int(shot[2]))
        for name in listing.images
        if (shot := re.fullmatch(r"(group-\d+)-idx-(\d+)\.\w+", name, re.IGNORECASE))
    ]
    targets = {scene: path for path, scene, angle in shots if angle == 1}
    if orphans := [path for path, scene, _ in shots if scene not in targets]:
        raise ShrError(f"no target (idx-01) for {name_some(orphans)}")
    for path, scene, angle in shots:
        if angle != 1:
            around = (folder for folder in path.parents[:2] if folder.name.endswith("_group"))
            yield Sample(next(around, path).parent, path.stem, path, targets[scene])


LAYOUTS: dict[str, Callable[[Listing], Iterator[Sample]]] = {
    "input/ and target/": Folders("input", "target"),
    "specular/ and diffuse/ (DHAN-SHR, PSD)": Folders("specular", "diffuse"),
    "group-N-idx-N (PSD)": polariser_groups,
    "NAME_A and NAME_D (SHIQ)": Endings("_A", "_D", mask="_T"),
    # SSHR's NAME_m outlines the object, not its highlights.
    "NAME_i and NAME_d (SSHR)": Endings("_i", "_d", folder_is_scene=True),
    "NAME_in and NAME_gt (DocHighlight)": Endings("_in", "_gt"),
}


def _stem(name: str) -> str:
    return name.rpartition(".")[0] or name


def _has_subfolders(folder: Path) -> bool:
    return bool(next(walk(folder)).subfolders)


def _images_below(folder: Path) -> Named:
    images: Named = {}
    for listing in walk(folder):
        scene = "".join(f"{part}/" for part in listing.folder.relative_to(folder).parts)
        images |= {listing.folder / name: scene + _stem(name) for name in listing.images}
    return images


def _labels_in(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in folder.iterdir() if path.suffix == ".json"}


def _ending_in(listing: Listing, ending: str) -> Named:
    return {
        listing.folder / name: stem.removesuffix(ending)
        for name in listing.images
        if (stem := _stem(name)).endswith(ending)
    }
