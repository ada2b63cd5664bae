"""Balls, toys and sweets: plump patches of strong colours, each with a wide highlight of its own.

The right colour for such a highlight is only in its rim. All that lies further off is wrong.
"""

import cv2
import numpy as np
from numpy.random import Generator

from shr_tf.synth import surfaces
from shr_tf.synth.assets import material
from shr_tf.synth.chance import blur, colour, coloured, log_uniform, pick, tint
from shr_tf.synth.lights import Lamp
from shr_tf.synth.scene import Scene


def patchwork(rng: Generator, size: int) -> Scene:
    shape, count = (size, size), pick(rng, (3, 4, 6, 9, 14))
    places = surfaces.flat(shape) + surfaces.waves(rng, shape) * 0.04
    centres = rng.uniform(-0.5, 0.5, (count, 2, 1, 1)).astype(np.float32)
    distances = np.stack([cv2.magnitude(*(places - centre)) for centre in centres])
    owner = distances.argmin(axis=0)
    nearest, next_nearest = np.partition(distances, 1, axis=0)[:2]
    seam = np.minimum((next_nearest - nearest) * (size / rng.uniform(1, 5)), 1)

    # Each patch is a dome, so it mirrors the lamp somewhere near its middle.
    tilt = (places - np.moveaxis(centres[owner, :, 0, 0], -1, 0)) * (count**0.5 * 0.7)
    shading = np.maximum(1 - (tilt[0] ** 2 + tilt[1] ** 2) * rng.uniform(0, 1), 0.4)
    shading *= 1 - (1 - seam) * rng.uniform(0, 0.8)
    colours = np.array([colour(rng, (0.35, 1), (0.4, 1)) for _ in range(count)])
    clean = blur(colours[owner], 0.6)
    if rng.random() < 0.4:
        plain = owner == rng.integers(count)
        clean[plain] = material(rng, size, size)[plain]

    if rng.random() < 0.6:
        tilt += surfaces.grain(rng, shape) * log_uniform(rng, 0.01, 0.06)
    lamp = Lamp(pick(rng, ("circle", "ellipse")), rng.normal(0, 0.1, 2), rng.uniform(0.02, 0.12))
    gloss = (rng.uniform(0.3, 1.4, count) * (rng.random(count) < 0.7)).astype(np.float32)
    light = lamp.reflection(rng, tilt, rng.uniform(0.06, 0.22)) * gloss[owner] * seam
    return Scene(clean * cv2.merge([shading] * 3), coloured(light, tint(rng, 0.04)))
