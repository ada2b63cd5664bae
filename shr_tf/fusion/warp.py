"""Fine alignment: a homography with a smooth correction for a page that bends."""

from typing import NamedTuple

import cv2
import numpy as np

from shr_tf.fusion.maps import Likeness, blur, ramp
from shr_tf.fusion.planes import flat_bytes, flatten
from shr_tf.fusion.spline import Spline

CELLS = 14
STIFFNESS = 0.002
REFINEMENTS = 3


class Warp(NamedTuple):
    """The first shot's pixel p shows what the other has at `homography` of p + `bend`[p]."""

    homography: np.ndarray
    bend: np.ndarray

    def sources(self) -> np.ndarray:
        return cv2.perspectiveTransform(_grid(self.bend.shape) + self.bend, self.homography)


def sample(image: np.ndarray, sources: np.ndarray, method: int = cv2.INTER_CUBIC) -> np.ndarray:
    return cv2.remap(image, sources[..., 0], sources[..., 1], method, None, cv2.BORDER_REPLICATE)


def is_inside(sources: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    x, y = sources[..., 0], sources[..., 1]
    return (x > -1) & (y > -1) & (x < shape[1]) & (y < shape[0])


def fit_warp(first: np.ndarray, other: np.ndarray, homography: np.ndarray) -> Warp:
    """Optical flow finds the bend, and Gauss-Newton steps bring it to a fraction of a pixel.

    Only places where the shots then show the same marks count. Glare, fingers and changed
    lettering therefore cannot pull the page out of shape.
    """
    grid = _grid(first.shape)
    sources = cv2.perspectiveTransform(grid, homography)
    covered = is_inside(sources, other.shape)
    fixed, moving = flatten(first), flatten(sample(other, sources)) * covered
    spline = Spline(first.shape, CELLS)

    optical_flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    optical_flow.setFinestScale(1)
    bend = optical_flow.calc(flat_bytes(fixed), flat_bytes(moving), np.zeros_like(grid))

    fixed, moving = blur(fixed, 1), blur(moving, 1)
    slopes = [cv2.Sobel(fixed, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1))]
    for step in range(1 + REFINEMENTS):
        moved = sample(moving, grid + bend, cv2.INTER_LINEAR)
        trust = ramp(Likeness.of(fixed, moved).correlation(), 0.6, 0.9)
        # An edge fixes the bend across itself only, hence a 2x2 weight at each place.
        weights = np.array([[spline.pool(trust * a * b) for a in slopes] for b in slopes])
        current = np.moveaxis(spline.pool(bend), 2, 0)
        pulls = (weights * current).sum(axis=1)
        pulls += [spline.pool(trust * slope * (fixed - moved)) for slope in slopes]
        fit = spline.fit(weights, pulls, STIFFNESS)
        for _ in range(3 if step == 0 else 0):  # The flow may have jumped a letter or a line.
            keep = 1 / (1 + ((spline.pooled(fit) - current) ** 2).sum(axis=0)) ** 2
            fit = spline.fit(weights * keep, pulls * keep, STIFFNESS)
        bend = spline.full(fit)
    return Warp(homography, bend)


def _grid(shape: tuple[int, ...]) -> np.ndarray:
    """The (x, y) of every pixel."""
    return np.stack(list(np.indices(shape[:2], np.float32)[::-1]), axis=-1)
