"""The colours of a thing's own surface, before it is lit."""

import cv2
import numpy as np
from numpy.random import Generator

from shr_tf.synth.assets import Assets, material, pattern
from shr_tf.synth.chance import blur, colour, coloured, log_uniform, mix, pick, smooth_noise
from shr_tf.synth.layouts import label


def paint(rng: Generator, height: int, width: int, assets: Assets) -> np.ndarray:
    choice = rng.random()
    if choice < 0.42:
        return material(rng, height, width)
    if choice < 0.53:
        return pattern(rng, height, width)
    if choice < 0.64:  # Painted china or plaster. White is the hardest colour to leave alone.
        cell = max(height, width, 40) * log_uniform(rng, 0.04, 0.25)
        bare = np.clip(smooth_noise(rng, (height, width), cell, pick(rng, (1, 8))) * cell, 0, 1)
        return mix(pattern(rng, height, width), _white(rng), bare)
    if choice < 0.83:
        return assets.picture(rng, height, width)
    printed = label(rng, max(width, 96), assets).pixels
    return cv2.resize(blur(printed, 0.6), (width, height), interpolation=cv2.INTER_AREA)


def trimmed(rng: Generator, body: np.ndarray, coverage: np.ndarray) -> np.ndarray:
    """Bands that follow the outline, as on a plate. A pale one runs just as a highlight would."""
    size = max(*coverage.shape, 40)
    inside = cv2.distanceTransform((coverage > 0.5).astype(np.uint8), cv2.DIST_L2, 5)
    if rng.random() < 0.4:
        body = coloured(np.ones_like(coverage), _white(rng))
        colours = [colour(rng, (0.3, 1), (0.05, 0.6))]
    else:
        colours = [_white(rng), _white(rng), colour(rng)]
    for _ in range(pick(rng, (1, 2, 2, 3))):
        half_width = max(size * log_uniform(rng, 0.004, 0.03), 0.7)
        wobble = smooth_noise(rng, coverage.shape, size * log_uniform(rng, 0.1, 0.5))
        middle = half_width * (rng.uniform(0, 6) + wobble * rng.uniform(0, 1.5))
        band = np.clip(half_width + 0.5 - np.abs(inside - middle), 0, 1)
        body = mix(body, pick(rng, colours), band)
    return body


def _white(rng: Generator) -> np.ndarray:
    return colour(rng, (0, 0.12), (0.8, 1))
