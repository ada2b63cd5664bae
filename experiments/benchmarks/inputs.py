"""What the cases run on: synthetic documents with sensor noise, made once for each run."""

import math
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from shr_tf.synth import make_sample, write_samples

SEED = 2718  # No model was trained on it.
DISTINCT_PAIRS = 20


@dataclass(frozen=True)
class Bench:
    """A scratch folder, and the command's options."""

    folder: Path
    tiny: bool
    architectures: list[str]
    rounds: int
    ocr_models: Path | None
    lpips_weights: Path | None

    def counts(self, *counts: int) -> list[int]:
        return [max(counts[0] // 10, 2)] if self.tiny else list(counts)

    def photos(self, *megapixels: float, suffix: str = ".jpg") -> dict[str, Scene]:
        """One scene at each size, by its description."""
        sizes = [0.2] if self.tiny else megapixels
        return {f"{size:g} MP": Scene(self.folder, size, suffix) for size in sizes}

    def pairs(self, count: int, side: int) -> Path:
        """A data set of PNGs with masks and labels: links to a few distinct samples."""
        source, folder = self.folder / f"samples-{side}", self.folder / f"pairs-{count}-{side}"
        if not source.exists():
            write_samples(source, DISTINCT_PAIRS, size=side, seed=SEED)
        for part in [] if folder.exists() else source.iterdir():
            link_copies(sorted(part.iterdir()), folder / "train" / part.name, count)
        return folder


@dataclass(frozen=True)
class Scene:
    """A document with glare, as files of 4:3."""

    folder: Path
    megapixels: float
    suffix: str

    def glare(self) -> Path:
        return self._file("glare")

    def clean(self) -> Path:
        return self._file("clean")

    def other_shot(self) -> Path:
        """From another place, and without glare."""
        return self._file("clean", moved=True)

    def _file(self, part: str, moved: bool = False) -> Path:
        path = self.folder / f"{part}-{moved}-{self.megapixels:g}{self.suffix}"
        if not path.exists():
            pixels = getattr(make_sample(0, size=1024, seed=SEED), part)[128:896, :, ::-1]
            if moved:
                view = np.array([[1.02, 0.03, -20], [-0.02, 1.01, 9], [1e-5, 2e-5, 1]])
                pixels = cv2.warpPerspective(pixels, view, (1024, 768), None, cv2.INTER_CUBIC, 1)
            unit = math.sqrt(self.megapixels * 1e6 / 12)
            pixels = cv2.resize(pixels, (round(4 * unit), round(3 * unit)))
            noise = np.random.default_rng(SEED).integers(0, 12, pixels.shape[:2], np.uint8)
            cv2.imwrite(str(path), cv2.add(pixels, cv2.merge([noise] * 3)))
        return path


def link_copies(files: list[Path], folder: Path, count: int) -> Path:
    folder.mkdir(parents=True)
    for index in range(count):
        file = files[index % len(files)]
        (folder / f"{index:06}{file.suffix}").hardlink_to(file)
    return folder
