"""The photos, scans and environment maps that scenes may draw on. None is required."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from shr_tf.errors import ShrError
from shr_tf.images import read_rgb
from shr_tf.images.resizing import shrink
from shr_tf.synth.chance import (
    colour,
    coloured,
    log_uniform,
    mix,
    pick,
    saturating,
    smooth_noise,
    tint,
)

LONGEST_KEPT_SIDE = 2048


@dataclass(frozen=True)
class Assets:
    """Files by role.

    Attributes:
        scans: Clean documents, used in place of invented ones.
        photos: Objects, desks and illustrations, used in place of invented patterns.
        environments: Equirectangular Radiance `.hdr` maps, for objects to reflect.
    """

    scans: Sequence[Path] = ()
    photos: Sequence[Path] = ()
    environments: Sequence[Path] = ()

    def picture(self, rng: Generator, height: int, width: int) -> np.ndarray:
        """Part of a photo, often recoloured, or a pattern if there are no photos."""
        if not self.photos:
            return pattern(rng, height, width)
        image = random_crop(rng, pick(rng, self.photos), height, width)
        return _recolour(rng, image[:, ::-1].copy() if rng.random() < 0.5 else image)

    def environment(self, rng: Generator) -> np.ndarray:
        return _read_environment(pick(rng, self.environments))


def find_environments(folder: Path | None) -> list[Path]:
    maps = sorted(folder.rglob("*.[hH][dD][rR]")) if folder else []
    if folder and not maps:
        raise ShrError(f"no .hdr files in {folder}")
    return maps


def random_crop(rng: Generator, path: Path, height: int, width: int) -> np.ndarray:
    """Anything from the whole image down to a part at about its own resolution."""
    image = _read_photo(path)
    widest = min(image.shape[0] / height, image.shape[1] / width)
    step = min(widest, log_uniform(rng, min(0.7, widest), widest * 1.3))
    rows, columns = max(int(height * step), 1), max(int(width * step), 1)
    top, left = rng.integers(image.shape[0] - rows + 1), rng.integers(image.shape[1] - columns + 1)
    crop = image[top : top + rows, left : left + columns]
    interpolation = cv2.INTER_AREA if step > 1 else cv2.INTER_CUBIC
    return cv2.resize(crop, (width, height), interpolation=interpolation) * np.float32(1 / 255)


def pattern(rng: Generator, height: int, width: int) -> np.ndarray:
    """A plain colour, perhaps with patches, stripes or dots painted on, and some grain."""
    shape = (height, width)
    image = coloured(np.ones(shape, np.float32), colour(rng, value=(0.25, 1)))
    for _ in range(pick(rng, (0, 0, 1, 1, 2))):
        cell = max(log_uniform(rng, 0.03, 0.4) * max(shape), 2)
        noise = smooth_noise(rng, shape, cell, pick(rng, (1, 1, 3, 30)))
        alpha = np.clip(
            (noise - rng.uniform(0, 1.5)) * pick(rng, (cell * 0.6, cell * 0.6, 0.3)), 0, 1
        )
        paint = colour(rng) if rng.random() < 0.75 else colour(rng, (0, 0.1), (0.8, 1))
        image = mix(image, paint, alpha)
    grain = sum(
        smooth_noise(rng, shape, cell, pick(rng, (1, 1, 12))) * log_uniform(rng, 0.003, 0.12)
        for cell in (log_uniform(rng, 1, 3), log_uniform(rng, 3, 20))
    )
    return image * cv2.merge([1 + grain] * 3)


def material(rng: Generator, height: int, width: int) -> np.ndarray:
    """What homes are made of: plastic, wood, stone or cloth, mostly muted and warm."""
    shape = (height, width)
    if rng.random() < 0.65:
        warmth = abs(rng.normal(0, 0.3))
        base = np.exp(np.array([0, -0.6, -1.5]) * warmth + rng.normal(0, 0.04, 3))
        base = (base * rng.uniform(0.15, 0.92)).astype(np.float32)
    else:
        base = colour(rng, (0.3, 1), (0.25, 0.95))
    image = coloured(np.ones(shape, np.float32), base)
    for cell in (log_uniform(rng, 1, 3), log_uniform(rng, 3, 40)):
        grain = smooth_noise(rng, shape, cell, pick(rng, (1, 1, 1, 15)))
        image *= 1 + coloured(grain * log_uniform(rng, 0.004, 0.15), tint(rng, 0.4))
    return image


def _recolour(rng: Generator, image: np.ndarray) -> np.ndarray:
    """A few photos must stand for all, so vary their hue, saturation and tone."""
    channels = np.eye(3)[rng.permutation(3)] if rng.random() < 0.3 else np.eye(3)
    image = cv2.transform(image, saturating(rng.uniform(0.5, 1.35)) @ channels)
    return np.clip(image, 0, 1) ** np.float32(log_uniform(rng, 0.7, 1.4))


@lru_cache(maxsize=64)
def _read_photo(path: Path) -> np.ndarray:
    return shrink(read_rgb(path), LONGEST_KEPT_SIDE)


@lru_cache(maxsize=64)
def _read_environment(path: Path) -> np.ndarray:
    radiance = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    if radiance is None:
        raise ShrError(f"{path} is not a Radiance .hdr image")
    return cv2.resize(radiance[..., 2::-1], (256, 128), interpolation=cv2.INTER_AREA)
