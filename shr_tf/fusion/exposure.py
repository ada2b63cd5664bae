"""Give another shot the first one's exposure, colour and lighting."""

from typing import NamedTuple

import cv2
import numpy as np

from shr_tf.fusion.maps import (
    LEVEL,
    Likeness,
    blur,
    grey,
    grow,
    largest_channel,
    parts_touching,
    ramp,
)
from shr_tf.fusion.spline import Spline
from shr_tf.inference.report import CLIPPED_LEVEL

CELLS = 6
STIFFNESS = 0.3  # Lighting may fall off across the page, but must not follow a patch of glare.
# Each round gives no say to pixels that differ by more than this: they are glare or shadow.
TOLERANCES = LEVEL * np.array([80, 50, 35, 25, 18, 14, 12, 12])
GLARE_CORE = 30 * LEVEL
# How firmly red, green, blue, the square and the constant are held to a plain gain.
RESTRAINT = np.array([2e-4, 2e-4, 2e-4, 1e-4, 2e-5])


class Exposure(NamedTuple):
    curves: np.ndarray
    """(3, 5): each output channel from red, green, blue, its own square, and one."""
    lighting: np.ndarray
    """(height, width, 3): the gain at each place."""

    def apply(self, image: np.ndarray) -> np.ndarray:
        mixed = cv2.transform(image, self.curves[:, [0, 1, 2, 4]])
        bent = cv2.transform(image * image, np.diag(self.curves[:, 3]))
        return np.clip((mixed + bent) * self.lighting, 0, 1)


def match_exposure(first: np.ndarray, other: np.ndarray, covered: np.ndarray) -> Exposure:
    """Fit tone curves and a smooth gain in turn, to the pixels on which the shots agree."""
    spline = Spline(first.shape, CELLS)
    clipped = largest_channel(np.maximum(first, other)) >= CLIPPED_LEVEL
    # Clipped pixels keep a faint say, for a page whose paper is white throughout.
    usable = np.where(grow(clipped, 1), np.float32(0.01), np.float32(1)) * covered
    # Print in register has ink beside paper, and so tells more of a curve than blank paper does.
    usable *= 0.1 + ramp(Likeness.of(grey(first), grey(other)).correlation(), 0.8, 0.95)
    # Samples rather than averages, so that ink and paper stay apart.
    target, source, usable = (
        cv2.resize(blur(image, 1.2), spline.pooled_shape[::-1], interpolation=cv2.INTER_NEAREST)
        for image in (first, other, usable)
    )
    ratios = (target + LEVEL) / (source + LEVEL)
    gains = np.median(ratios[usable >= usable.max() / 20], axis=0)
    toned, lighting = source * gains, np.ones_like(source)
    for tolerance in TOLERANCES:
        error = largest_channel(np.abs(target - toned * lighting)) / np.float32(tolerance)
        weight = usable * (np.maximum(1 - error * error, 0) ** 2 + 1e-6)
        veiled = _skirts(grey(target - toned * lighting)) & (tolerance < GLARE_CORE)
        weight[veiled] *= 0.3  # Some colours are seen nowhere else, so the curves need these.
        curves = _fit_curves(target / lighting, source, weight, gains, tolerance / TOLERANCES[-1])
        toned = Exposure(curves, np.ones_like(source)).apply(source)
        weight[veiled] *= 0.03
        fit = _fit_lighting(spline, target, toned, weight)
        lighting = np.exp(np.dstack(list(spline.pooled(fit))))
    return Exposure(curves, np.exp(spline.full(fit)))


def _skirts(difference: np.ndarray) -> np.ndarray:
    """Glare in either shot, with the faint veil around it that would pass for lighting."""
    smooth = blur(difference, 1.5)
    first, other = (parts_touching(d > 2 * LEVEL, d > GLARE_CORE) for d in (smooth, -smooth))
    return grow(first | other, 5)


def _fit_curves(
    target: np.ndarray, source: np.ndarray, weight: np.ndarray, gains: np.ndarray, doubt: float
) -> np.ndarray:
    colours, share = source.reshape(-1, 3).T, (weight / weight.sum()).ravel()
    restraint = RESTRAINT * doubt**3  # While glare still has a say, the curves must not follow it.
    curves = np.eye(3, 5) * gains[:, None]
    for channel, curve in enumerate(curves):
        terms = np.vstack([colours, colours[channel] ** 2, np.ones(len(share))])
        weighted = terms * share
        curve[:] = np.linalg.solve(
            weighted @ terms.T + np.diag(restraint),
            weighted @ target[..., channel].ravel() + restraint * curve,
        )
    return curves


def _fit_lighting(
    spline: Spline, target: np.ndarray, toned: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """The logarithm of each channel's gain. Bright pixels tell most about it."""
    weight = weight * grey(toned) ** 2
    weight /= weight.mean() + 1e-12
    ratios = np.log((target + 8 * LEVEL) / (toned + 8 * LEVEL))
    fits = [
        spline.fit(weight[None, None], (weight * r)[None], STIFFNESS) for r in cv2.split(ratios)
    ]
    return np.concatenate(fits)
