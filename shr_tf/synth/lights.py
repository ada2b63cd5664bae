"""Lights, and how much of one a surface mirrors into the camera.

A point shines when its tilt is near the half vector between the light and the view. A light
with an area is therefore a shape in the plane of tilts, and roughness a falloff around it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from shr_tf.synth.chance import blur, log_uniform, pick, saturating

Outline = Callable[[np.ndarray, np.ndarray], np.ndarray]

# The distance from each outline, in its own radii; negative inside.
OUTLINES: dict[str, Outline] = {
    "circle": lambda u, v: cv2.magnitude(u, v) - 1,
    "ellipse": lambda u, v: cv2.magnitude(u * 0.55, v * 1.3) - 1,
    "triangle": lambda u, v: np.maximum(np.abs(u) * 0.866 + v * 0.5, -v) - 0.65,
    "ring": lambda u, v: np.abs(cv2.magnitude(u, v) - 1.1) - 0.22,
    "tube": lambda u, v: np.maximum(np.abs(u) - 3, np.abs(v) - 0.25),
    "window": lambda u, v: np.maximum(np.abs(np.abs(u) - 0.6) - 0.5, np.abs(v) - 0.8),
}


@dataclass(frozen=True)
class Lamp:
    """An area light. `centre` is the tilt that mirrors its middle, and `radius` is in tilt too."""

    outline: str
    centre: np.ndarray
    radius: float

    def reflection(
        self, rng: Generator, tilt: np.ndarray, roughness: float | np.ndarray
    ) -> np.ndarray:
        """From 0 to 1: a microfacet lobe about the light, within a fainter, wider one."""
        angle = rng.uniform(0, 2 * math.pi)
        cos, sin = math.cos(angle) / self.radius, math.sin(angle) / self.radius
        x, y = tilt[0] - float(self.centre[0]), tilt[1] - float(self.centre[1])
        outside = np.maximum(OUTLINES[self.outline](x * cos + y * sin, y * cos - x * sin), 0)
        offset = np.square(outside * (self.radius / roughness))
        # The power sets the tail: 2 is GGX, and large ones approach Beckmann.
        power = pick(rng, (1, 1.5, 2, 2, 3, 8))
        lobe = (1 + offset * (2 / power)) ** -power
        halo, halo_width = log_uniform(rng, 0.01, 0.3), rng.uniform(2, 5)
        light = lobe * (1 - halo) + halo / np.square(1 + offset / halo_width**2)
        # A veil over the whole picture cannot be told from the picture's own tone.
        return np.maximum(light - float(np.quantile(light[::4, ::4], 0.05)), 0)


def environment_reflection(
    rng: Generator, radiance: np.ndarray, tilt: np.ndarray, roughness: float
) -> np.ndarray:
    """RGB from 0 to about 1: the bright parts of an equirectangular map, mirrored."""
    rows, columns, _ = radiance.shape
    radiance = np.roll(radiance, rng.integers(columns), axis=1)
    radiance = blur(radiance, max(roughness * rows / 2, 0.6))
    x, y = tilt[0], tilt[1] - rng.uniform(0, 0.4)  # The camera looks down a little.
    z = np.sqrt(np.maximum(1 - x * x - y * y, 0))
    longitude = np.arctan2(2 * z * x, 2 * z * z - 1) / (2 * math.pi) + 0.5
    latitude = np.arcsin(np.clip(2 * z * y, -1, 1)) / math.pi + 0.5
    seen = cv2.remap(radiance, longitude * (columns - 1), latitude * (rows - 1), cv2.INTER_LINEAR)
    dim, bright = np.quantile(seen[::3, ::3], (0.75, 0.997)).tolist()
    seen = np.minimum(np.maximum(seen - dim, 0) / (bright + 1e-6), 3)
    return cv2.transform(seen, saturating(0.3))  # White balance removes most colour.
