"""Coarse alignment: the flat surfaces that two shots have in common."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from shr_tf.fusion.maps import LEVEL, as_bytes, blur, grey

MAX_FEATURES = 4000
MAX_PLANES = 3
LEAST_MATCHES = 20
LEAST_SPAN = 0.02  # The share of the first shot that a plane's matches must enclose.
MATCH_TOLERANCE = 3.0
MAX_ZOOM = 4.0


class Features(NamedTuple):
    points: np.ndarray
    descriptors: np.ndarray


class Plane(NamedTuple):
    homography: np.ndarray
    """From the first shot's pixels to the other's."""
    outline: np.ndarray
    """The convex hull of its matches, in the first shot."""


def flatten(image: np.ndarray) -> np.ndarray:
    """Grey with even local contrast, so that print looks alike in shade and under a veil."""
    plane = grey(image)
    marks = plane - blur(plane, 6)
    return marks / np.sqrt(blur(marks * marks, 6) + (4 * LEVEL) ** 2)


def flat_bytes(flat: np.ndarray) -> np.ndarray:
    return as_bytes(0.5 + flat / 6)


def find_features(image: np.ndarray) -> Features:
    sift = cv2.SIFT.create(MAX_FEATURES, enable_precise_upscale=True)
    keypoints, descriptors = sift.detectAndCompute(flat_bytes(flatten(image)), None)
    return Features(np.array([keypoint.pt for keypoint in keypoints], np.float32), descriptors)


def find_planes(first: Features, other: Features, area: int) -> Iterator[Plane]:
    """The best supported first. A card and the desk behind it may move apart, and give two."""
    if min(len(first.points), len(other.points)) < LEAST_MATCHES:
        return
    nearest = cv2.BFMatcher().knnMatch(first.descriptors, other.descriptors, k=2)
    # One match a feature: many onto one would support a homography that collapses the page.
    distinct = {a.trainIdx: a.queryIdx for a, b in nearest if a.distance < 0.8 * b.distance}
    here, there = first.points[list(distinct.values())], other.points[list(distinct)]
    for _ in range(MAX_PLANES):
        if len(here) < LEAST_MATCHES:
            return
        homography, fits = cv2.findHomography(here, there, cv2.USAC_ACCURATE, MATCH_TOLERANCE)
        if homography is None or fits.sum() < LEAST_MATCHES:
            return
        inliers = fits.ravel() > 0
        plane = Plane(homography, cv2.convexHull(here[inliers]))
        if _is_plausible(plane, area):
            yield plane
        here, there = here[~inliers], there[~inliers]


def _is_plausible(plane: Plane, area: int) -> bool:
    """Whether it is large enough, and neither mirrored, folded nor zoomed beyond reason."""
    here = cv2.contourArea(plane.outline, oriented=True)
    seen = cv2.perspectiveTransform(plane.outline, plane.homography)
    there = cv2.contourArea(seen, oriented=True)
    return abs(here) >= LEAST_SPAN * area and MAX_ZOOM**-2 < there / here < MAX_ZOOM**2
