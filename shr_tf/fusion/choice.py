"""Where to take the other shot: where the first has glare, and the other has nothing in the way."""

from typing import NamedTuple

import cv2
import numpy as np

from shr_tf.fusion.maps import NOISE_VARIANCE, blur, grow, parts_touching, ramp
from shr_tf.fusion.obstacles import find_obstacles
from shr_tf.fusion.signs import CLEAR, FAINT, PLAIN, Signs
from shr_tf.fusion.view import View

OBSTACLE_FADE, FRAME_FADE = 10, 48


class Choice(NamedTuple):
    weight: np.ndarray
    """How much of the other shot to take, from 0 to 1."""
    glare: np.ndarray
    """Where the first shot is known to have glare, whether or not the other can mend it."""


def choose(view: View, signs: Signs, first_clipped: np.ndarray) -> Choice:
    """Glare must be clear somewhere, and is followed out until the shots agree: no seam shows."""
    excess, obstacles = signs.excess, find_obstacles(view, signs)
    # Real shots never agree exactly, and glare has to stand out from that disagreement.
    faint = float(np.clip(4 * np.quantile(np.abs(excess[view.covered]), 0.25), FAINT, PLAIN))
    brighter = (excess > faint) & view.covered & ~obstacles
    patches = _in_register(view, parts_touching(brighter, excess > CLEAR + 2 * (faint - FAINT)))

    strength = cv2.dilate(ramp(excess, faint, 3 * faint) * patches, np.ones((5, 5), np.uint8))
    weight = blur(strength, 2) * _fade(~obstacles, OBSTACLE_FADE) * _fade(view.covered, FRAME_FADE)
    glare = patches & (excess > PLAIN)
    # Glare that runs on under a finger, or out of the other frame, is glare all the same.
    hidden = parts_touching(first_clipped & (obstacles | ~view.covered), grow(glare, 2))
    return Choice(weight, glare | hidden)


def _fade(region: np.ndarray, width: int) -> np.ndarray:
    distance = cv2.distanceTransform(region.astype(np.uint8), cv2.DIST_L2, 3)
    return np.minimum(distance, width) / width


def _in_register(view: View, glare: np.ndarray) -> np.ndarray:
    """Without the patches whose marks do not line up, such as a background that has moved."""
    count, labels = cv2.connectedComponents(grow(glare, 4).astype(np.uint8))
    likeness = view.likeness
    possible = np.sqrt(np.maximum(likeness.first * likeness.other, 0))
    shared, total = (
        np.bincount(labels.ravel(), (moment + NOISE_VARIANCE).ravel(), count)
        for moment in (likeness.shared, possible)
    )
    return glare & (shared > 0.4 * total)[labels]
