"""Bags and sachets: flat facets that meet in sharp creases, where `shr synth` has smooth folds."""

import cv2
import numpy as np
from numpy.random import Generator

from shr_tf.synth import Assets, surfaces
from shr_tf.synth.backdrops import cut_out
from shr_tf.synth.chance import blur, coloured, log_uniform, mix, pick, smooth_noise, tint
from shr_tf.synth.lights import OUTLINES, Lamp
from shr_tf.synth.paints import paint
from shr_tf.synth.scene import Scene

CLEAR_FILM_SHARE = 0.35


def crumpled(rng: Generator, size: int, assets: Assets) -> Scene:
    shape = (size, size)
    folds = _facets(rng, size, int(rng.integers(3, 12)), size * 0.4)
    creases = _facets(rng, size, int(rng.integers(15, 90)), size * log_uniform(rng, 0.05, 0.25))
    crumpling = np.clip(smooth_noise(rng, shape, size * 0.4) * 0.5 + 0.6, 0.1, 1.3)
    tilt = folds * rng.uniform(0.05, 0.3) + creases * crumpling * log_uniform(rng, 0.04, 0.3)
    tilt += surfaces.waves(rng, shape) * 0.1 + surfaces.flat(shape) * rng.uniform(0, 0.7)
    tilt += surfaces.grain(rng, shape) * log_uniform(rng, 0.003, 0.05)

    lamp = Lamp(pick(rng, list(OUTLINES)), rng.normal(0, 0.2, 2), log_uniform(rng, 0.02, 0.12))
    light = lamp.reflection(rng, tilt, log_uniform(rng, 0.03, 0.15)) * log_uniform(rng, 0.3, 2.2)
    # Facets that turn from the lamp are darker, unless they are clear and lie over something else.
    if rng.random() < CLEAR_FILM_SHARE:
        body, relief = pick(rng, (assets.picture(rng, *shape), paint(rng, *shape, assets))), 0.1
    else:
        body, relief = paint(rng, *shape, assets), rng.uniform(0.2, 0.9)
    turned = cv2.magnitude(*(tilt - lamp.centre.astype(np.float32)[:, None, None] * 2))
    turned += np.maximum(creases[rng.integers(2)] - 0.3, 0) * crumpling * rng.uniform(0, 0.6)
    body = body * cv2.merge([np.exp(-relief * turned)] * 3)
    if rng.random() < 0.4:
        coverage = cut_out(rng, size)
        body, light = mix(paint(rng, *shape, assets), body, coverage), light * coverage
    return Scene(body, coloured(light, tint(rng, 0.08)))


def _facets(rng: Generator, size: int, count: int, length: float) -> np.ndarray:
    """The tilt of a sheet that falls from some short ridges, and rises from as many gullies."""
    heading, scatter = rng.uniform(0, np.pi), log_uniform(rng, 0.15, 2)
    distances = []
    for _ in range(2):
        angles = rng.normal(heading, scatter, count)
        reach = np.column_stack([np.cos(angles), np.sin(angles)]) * length
        reach *= rng.uniform(0.2, 1, (count, 1))
        ends = rng.uniform(0, size, (count, 1, 2)) + np.stack([reach, -reach], axis=1)
        sheet = cv2.polylines(
            np.ones((size, size), np.uint8), list(ends.astype(np.int32)), False, 0
        )
        distance = cv2.distanceTransform(sheet, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
        distances.append(np.tanh(distance / distance.mean()) * distance.mean())
    return surfaces.slope(blur(distances[0] - distances[1], rng.uniform(0.8, 2)))
