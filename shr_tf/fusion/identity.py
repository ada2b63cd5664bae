"""Whether two aligned shots show the same print, and not just the same template."""

import cv2
import numpy as np

from shr_tf.fusion.maps import LEVEL, blur, grey, grow, largest_channel
from shr_tf.fusion.view import View

INK_CONTRAST = 30 * LEVEL
SAME_GROUND = 20 * LEVEL
TRACE = 0.3  # A stroke that kept this share of its contrast is blurred or veiled, not missing.
NEIGHBOURHOOD = (31, 31)
LEAST_STROKE = 6  # Pixels that each shot must have to itself within one neighbourhood.
REACH = 0.15  # How far print may lie beyond the matched features, as a share of their span.


def conflicts(view: View, outline: np.ndarray) -> np.ndarray:
    """Where each shot has strokes that the other lacks, side by side on the same paper.

    Glare, blur and fingers only take strokes away from one shot. Other letters do it to both.
    """
    zone = np.zeros(view.covered.shape, np.uint8)
    cv2.fillConvexPoly(zone, outline.astype(np.int32), 1)
    judged = grow(zone, round(REACH * np.sqrt(zone.sum()))) & view.covered
    judged &= largest_channel(np.abs(view.first_ground - view.other_ground)) < SAME_GROUND

    first = blur(grey(view.first - view.first_ground), 0.7)
    other = blur(grey(view.other - view.other_ground), 0.7)
    found = np.zeros_like(judged)
    for sign in (-1, 1):  # Dark ink, then light.
        a, b = sign * first, sign * other
        found |= _has_own_strokes(a, b, judged) & _has_own_strokes(b, a, judged)
    return found


def _has_own_strokes(ink: np.ndarray, rival: np.ndarray, judged: np.ndarray) -> np.ndarray:
    nearby = cv2.dilate(rival, np.ones((3, 3), np.uint8))  # Forgives a pixel of misalignment.
    own = judged & (ink > INK_CONTRAST) & (nearby < TRACE * ink) & (rival > -TRACE * ink)
    counts = cv2.boxFilter(own.astype(np.float32), -1, NEIGHBOURHOOD, normalize=False)
    return counts >= LEAST_STROKE
