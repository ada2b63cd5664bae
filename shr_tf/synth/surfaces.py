"""The shape of a surface, as tilt: the x and y parts of its normal, (2, height, width)."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from shr_tf.synth.chance import blur, log_uniform, pick, smooth_noise


def slope(height_map: np.ndarray) -> np.ndarray:
    steps = [cv2.Sobel(height_map, -1, dx, 1 - dx, scale=-1 / 8) for dx in (1, 0)]
    return np.stack(steps)


def flat(shape: Sequence[int]) -> np.ndarray:
    """A plane near a lamp. The mirror angle drifts across it, by one from side to side."""
    rows, columns = np.indices(shape[:2], np.float32) / max(shape[:2])
    return np.stack([columns - 0.5, rows - 0.5])


def waves(rng: Generator, shape: Sequence[int]) -> np.ndarray:
    """Gentle bends, as of a page that will not lie flat. The tilt is about one."""
    cell, stretch = log_uniform(rng, 0.15, 0.6) * max(shape[:2]), pick(rng, (1, 2, 5))
    return np.stack([smooth_noise(rng, shape, cell, stretch) for _ in range(2)])


def wrinkles(rng: Generator, shape: Sequence[int]) -> np.ndarray:
    """Creased film or laminate: smooth facets that meet in ridges. The tilt is about one."""
    height_map = np.zeros(shape[:2], np.float32)
    for _ in range(rng.integers(1, 4)):
        cell = max(log_uniform(rng, 0.05, 0.3) * max(shape[:2]), 4)
        folds = smooth_noise(rng, shape, cell, log_uniform(rng, 2, 20))
        rounding = log_uniform(rng, 0.01, 0.4)
        height_map += np.sqrt(folds * folds + rounding**2) * (cell * pick(rng, (-1, 1)))
    # Bend the folds, which would otherwise run straight and parallel.
    rows, columns = np.indices(shape[:2], np.float32)
    bend = waves(rng, shape) * (max(shape[:2]) * rng.uniform(0, 0.04))
    x, y = columns + bend[0], rows + bend[1]
    height_map = cv2.remap(height_map, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return _unit(slope(blur(height_map, rng.uniform(0.8, 1.8))))


def grain(rng: Generator, shape: Sequence[int]) -> np.ndarray:
    """Fibres, glaze or brush marks, which break a highlight into sparkle. The tilt is about one."""
    cell, stretch = log_uniform(rng, 1, 5), pick(rng, (1, 1, 1, 2, 10))
    return _unit(slope(smooth_noise(rng, shape, cell, stretch)))


def speckle(rng: Generator, shape: Sequence[int]) -> np.ndarray:
    """A factor of about one on the gloss, from facets too small to model as tilt."""
    noise = smooth_noise(rng, shape, log_uniform(rng, 1, 4), pick(rng, (1, 1, 2, 4)))
    spread = log_uniform(rng, 0.05, 0.7)
    return np.exp(noise * spread - spread**2 / 2)


def relief(image: np.ndarray, sigma: float) -> np.ndarray:
    """A photo's own structure, taking brighter as nearer. The tilt is about one."""
    grey = blur(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), sigma)
    tilt = slope(grey)
    return _unit(np.stack([blur(part, sigma / 2) for part in tilt]) if sigma > 4 else tilt)


def _unit(tilt: np.ndarray) -> np.ndarray:
    return tilt / (tilt[:, ::3, ::3].std() + np.float32(1e-5))
