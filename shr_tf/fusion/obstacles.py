"""Fingers and shadows in the other shot, followed along their outlines in under the glare."""

import cv2
import numpy as np

from shr_tf.fusion.maps import (
    LEVEL,
    NOISE_VARIANCE,
    as_bytes,
    blur,
    grey,
    grow,
    inset,
    largest_channel,
)
from shr_tf.fusion.signs import PLAIN, Signs
from shr_tf.fusion.view import View

PRINT_VARIANCE = 9 * NOISE_VARIANCE
CLEAN, OBSTACLE = 1, 2


def find_obstacles(view: View, signs: Signs) -> np.ndarray:
    likeness = view.likeness
    darker = signs.excess > PLAIN
    hides_print = (likeness.first > PRINT_VARIANCE) & (likeness.other < 0.05 * likeness.first)
    # The other shot's own glare is brighter too, but the light that it adds is nearly white.
    added = view.other_ground**2 - view.first_ground**2
    tinted = -largest_channel(-added) < 0.4 * largest_channel(added)
    seeds = inset(signs.odd & (darker | hides_print | tinted), 3) | (signs.shaded & darker)
    seeds &= ~grow(signs.veiled, 4)
    if not seeds.any():
        return seeds

    markers = np.where(seeds, OBSTACLE, signs.agreed * CLEAN).astype(np.int32)
    # The watershed spends the outermost pixels on a border of its own.
    padded = cv2.copyMakeBorder(as_bytes(view.other_ground), 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    basins = cv2.watershed(padded, np.pad(markers, 1))[1:-1, 1:-1]
    return grow(_outlined(view, (basins == OBSTACLE) & view.covered), 4)


def _outlined(view: View, suspects: np.ndarray) -> np.ndarray:
    """The suspects whose outline is mostly the other shot's own, and not a slope in the first."""
    inside = blur(suspects, 4)
    count, labels = cv2.connectedComponents((inside > 0.2).astype(np.uint8))
    rim = (inside > 0.2) & (inside < 0.8) & inset(view.covered, 8)
    normal = _slope(inside)[rim]
    normal /= np.linalg.norm(normal, axis=1, keepdims=True) + 1e-9
    first, other = (
        np.abs((_slope(blur(grey(ground), 4))[rim] * normal).sum(axis=1))
        for ground in (view.first_ground, view.other_ground)
    )
    own = (other > 0.15 * LEVEL) & (other > 2 * first)
    return suspects & (np.bincount(labels[rim], own - 0.4, count) > 0)[labels]


def _slope(plane: np.ndarray) -> np.ndarray:
    return np.dstack(np.gradient(plane))
