"""Small operations on float32 maps and images, which every stage of fusion uses."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from shr_tf.images.pixels import as_float

# Shots are compared at this size, and every length in this package is in its pixels.
WORKING_SIZE = 1024
LEVEL = 1 / 255
NOISE_VARIANCE = (1.0 * LEVEL) ** 2
WINDOW = (15, 15)  # A letter or two.


def resize(image: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    method = cv2.INTER_AREA if shape[0] < len(image) else cv2.INTER_LINEAR
    return cv2.resize(image, (shape[1], shape[0]), interpolation=method)


def as_bytes(image: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(np.maximum(image, 0), alpha=255)


def grey(image: np.ndarray) -> np.ndarray:
    return cv2.transform(image, np.full((1, 3), 1 / 3))


def largest_channel(image: np.ndarray) -> np.ndarray:
    return np.maximum(np.maximum(image[..., 0], image[..., 1]), image[..., 2])


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image.astype(np.float32, copy=False), (0, 0), sigma)


def ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """0 up to `low`, 1 from `high`, and a straight line between."""
    return np.clip((values - low) / (high - low), 0, 1)


def grow(mask: np.ndarray, radius: int) -> np.ndarray:
    return cv2.dilate(mask.astype(np.uint8), np.ones((2 * radius + 1,) * 2, np.uint8)) > 0


def inset(mask: np.ndarray, radius: int) -> np.ndarray:
    return ~grow(~mask, radius)


def parts_touching(mask: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The connected parts of `mask` that hold a seed."""
    count, labels = cv2.connectedComponents(mask.astype(np.uint8))
    return (np.bincount(labels[seeds & mask], minlength=count) > 0)[labels]


def ground(image: np.ndarray) -> np.ndarray:
    """The colour of the page with its lettering taken off. Larger outlines stay sharp."""
    half = resize(as_bytes(image), [(side + 1) // 2 for side in image.shape[:2]])
    return resize(as_float(cv2.medianBlur(half, 13)), image.shape)


def fill(image: np.ndarray, known: np.ndarray) -> np.ndarray:
    """`image` where it is known, continued smoothly over the rest, by a push-pull pyramid."""
    weight = cv2.merge([known.astype(np.float32)] * 3)

    def spread(total: np.ndarray, weight: np.ndarray) -> np.ndarray:
        mean = total / (weight + 1e-9)
        if max(total.shape[:2]) == 1:
            return mean
        coarse = resize(spread(cv2.pyrDown(total), cv2.pyrDown(weight)), total.shape)
        return coarse + (mean - coarse) * np.minimum(4 * weight, 1)

    return spread(image * weight, weight)


def detail(plane: np.ndarray) -> np.ndarray:
    """Strokes and edges, without the finest grain and without slow changes of light."""
    return blur(plane, 1) - blur(plane, 3)


class Likeness(NamedTuple):
    """Local moments of the detail of two aligned grey images."""

    first: np.ndarray
    other: np.ndarray
    shared: np.ndarray

    @classmethod
    def of(cls, first: np.ndarray, other: np.ndarray) -> Likeness:
        a, b = detail(first), detail(other)
        return cls(*(cv2.blur(product, WINDOW) for product in (a * a, b * b, a * b)))

    def correlation(self) -> np.ndarray:
        """1 where both show the same marks, however faintly; 0 where either is blank."""
        floor = NOISE_VARIANCE / 4
        return self.shared / np.sqrt((self.first + floor) * (self.other + floor))
