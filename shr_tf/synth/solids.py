"""Simple solids seen from the front: balls, pebbles, boxes, cans, rings and bowls."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from shr_tf.synth import surfaces
from shr_tf.synth.chance import blur, log_uniform, pick, smooth_noise


@dataclass(frozen=True)
class Solid:
    """A solid's coverage and slope, within the `window` of the picture that it lies in."""

    window: tuple[slice, slice]
    coverage: np.ndarray
    slope: np.ndarray


def random_solid(rng: Generator, size: int, radius: float) -> Solid:
    centre = rng.uniform(0.15, 0.85, 2) * size
    if radius > size / 2:  # In a close-up, bring the solid's edge into view.
        centre += rng.uniform(-0.6, 0.6, 2) * radius
    form = pick(rng, ("ball", "ball", "pebble", "pebble", "box", "can", "can", "ring", "bowl"))
    length = rng.uniform(1.3, 3) if form == "can" else rng.uniform(1, 1.5)
    reach = radius * length * 1.3 + 2
    (top, bottom), (left, right) = (
        (max(int(c - reach), 0), min(int(c + reach) + 1, size)) for c in centre
    )
    y, x = np.indices((bottom - top, right - left), np.float32)
    y, x = (y + float(top - centre[0])) / radius, (x + float(left - centre[1])) / radius
    angle = rng.uniform(0, math.pi)
    u = (x * math.cos(angle) + y * math.sin(angle)) / length
    v = y * math.cos(angle) - x * math.sin(angle)
    if form == "pebble":
        u, v = (part + smooth_noise(rng, u.shape, radius) * 0.13 for part in (u, v))

    # `edge` is 1 on the silhouette; `dome` is 1 where the surface turns away.
    edge = dome = np.hypot(u, v)
    if form in ("box", "can"):
        edge = (u**8 + v**8) ** (1 / 8)
        dome = edge ** rng.uniform(2, 6) if form == "box" else (v * v + u**16) ** 0.5
    elif form in ("ring", "bowl"):
        rim = log_uniform(rng, 0.04, 0.3)
        dome = np.abs(edge - (1 - rim)) / rim
    depth = np.sqrt(np.maximum(1 - dome * dome, 0)) * radius * rng.uniform(0.6, 1.1)
    if form in ("ring", "bowl"):
        depth *= rim
    if form == "bowl":
        depth += np.minimum(edge / (1 - rim), 1) ** 2 * radius * rng.uniform(0.05, 0.5)
    inside = (1 - dome) * rim if form == "ring" else 1 - edge

    slope = surfaces.slope(blur(depth, max(radius / 60, 0.7)))
    if rng.random() < 0.5:
        bumps = pick(rng, (surfaces.waves, surfaces.wrinkles))(rng, u.shape)
        slope += bumps * log_uniform(rng, 0.04, 0.4)
    if rng.random() < 0.45:
        slope += surfaces.grain(rng, u.shape) * log_uniform(rng, 0.01, 0.12)
    window = (slice(top, bottom), slice(left, right))
    return Solid(window, np.clip(inside * radius * 0.8, 0, 1), slope)
