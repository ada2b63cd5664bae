"""Random choices, colours and fields."""

import colorsys
import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator


def pick[Option](rng: Generator, options: Sequence[Option]) -> Option:
    return options[int(rng.integers(len(options)))]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def colour(
    rng: Generator, saturation: tuple[float, float] = (0, 1), value: tuple[float, float] = (0.1, 1)
) -> np.ndarray:
    rgb = colorsys.hsv_to_rgb(rng.random(), rng.uniform(*saturation), rng.uniform(*value))
    return np.array(rgb, np.float32)


def tint(rng: Generator, spread: float) -> np.ndarray:
    """A light's colour: mostly warmer or cooler than white, rarely greener."""
    warmth, green = rng.normal(0, spread), rng.normal(0, spread / 4)
    return np.exp([warmth, green, -warmth]).astype(np.float32)


def saturating(factor: float) -> np.ndarray:
    """The colour matrix that multiplies each pixel's distance from grey."""
    return factor * np.eye(3) + (1 - factor) / 3


def smooth_noise(
    rng: Generator, shape: Sequence[int], cell: float, stretch: float = 1
) -> np.ndarray:
    """Noise of about unit variance with features `cell` pixels wide and `stretch` times as long."""
    height, width = shape[:2]
    angle = rng.uniform(0, math.pi)
    cos, sin = math.cos(angle), math.sin(angle)
    reach = math.hypot(height, width)
    lattice = rng.standard_normal(
        (int(reach / cell) + 5, int(reach / cell / stretch) + 5), np.float32
    )
    # Enlarging before the rotation keeps the field's slope smooth, which highlights would expose.
    zoom = max(1, min(int(cell / 2), 16))
    lattice = cv2.resize(lattice, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    linear = np.array([[cos / stretch, sin / stretch], [-sin, cos]]) * zoom / cell
    shift = np.array(lattice.shape[::-1]) / 2 - linear @ (width / 2, height / 2)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(lattice, np.column_stack([linear, shift]), (width, height), flags=flags)


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur whose cost does not grow with `sigma`."""
    step = int(sigma / 2)
    if step < 2:
        return cv2.GaussianBlur(image, (0, 0), sigma)
    height, width = image.shape[:2]
    small_size = (max(width // step, 1), max(height // step, 1))
    small = cv2.GaussianBlur(cv2.resize(image, small_size, interpolation=cv2.INTER_AREA), (0, 0), 2)
    return cv2.resize(small, (width, height), interpolation=cv2.INTER_LINEAR)


def coloured(amount: np.ndarray, rgb: np.ndarray) -> np.ndarray:
    """`amount[..., None] * rgb`, several times faster."""
    return cv2.merge([amount * channel for channel in rgb])


def mix(under: np.ndarray, over: np.ndarray | float, alpha: np.ndarray) -> np.ndarray:
    """Lay the image or level `over` on the image `under`, with the opacity map `alpha`."""
    return under + (over - under) * cv2.merge([alpha] * 3)
