"""What lies behind a subject. Clouds and blurred lights are soft and bright, yet no glare."""

import cv2
import numpy as np
from numpy.random import Generator

from shr_tf.synth.assets import Assets
from shr_tf.synth.chance import blur, colour, coloured, log_uniform, mix, pick, smooth_noise, tint

BLURRED_SIDE = 96  # A defocused picture has no more detail than this.


def backdrop(rng: Generator, size: int, assets: Assets) -> np.ndarray:
    return pick(rng, (sky, sky, _defocused, _defocused, _defocused, white_ground))(
        rng, size, assets
    )


def cut_out(rng: Generator, size: int) -> np.ndarray:
    """The coverage of something in front: a skyline, or an irregular figure."""
    shape = (size, size)
    field = smooth_noise(rng, shape, size * rng.uniform(0.25, 0.7)) + rng.uniform(-0.5, 0.5)
    if rng.random() < 0.5:
        field += np.linspace(-1, 1, size, dtype=np.float32)[:, None] * log_uniform(rng, 2, 20)
    field += smooth_noise(rng, shape, max(size * 0.03, 2)) * log_uniform(rng, 0.005, 0.2)
    return blur((field > 0).astype(np.float32), rng.uniform(0.5, 1.5))


def white_ground(rng: Generator, size: int, assets: Assets) -> np.ndarray:
    """As in a catalogue. Glare can hardly brighten it, so there is little to take away."""
    falloff = smooth_noise(rng, (size, size), size) * rng.uniform(0, 0.03)
    return coloured(falloff + rng.uniform(0.85, 1.05), tint(rng, 0.01))


def sky(rng: Generator, size: int, assets: Assets) -> np.ndarray:
    shape = (size, size)
    cell, stretch = size * log_uniform(rng, 0.12, 0.6), log_uniform(rng, 1, 3)
    persistence = rng.uniform(0.4, 0.65)
    density = np.zeros(shape, np.float32)
    for octave in range(max(int(np.log2(cell)), 1)):
        density += smooth_noise(rng, shape, cell / 2**octave, stretch) * persistence**octave

    blue = np.exp(np.array([-1.0, -0.5, 0]) * rng.uniform(0.05, 1.1)) * rng.uniform(0.35, 1)
    haze = np.linspace(0, rng.uniform(0, 0.7), size, dtype=np.float32)[:, None].repeat(size, 1)
    sunlit = tint(rng, 0.08) * min(blue[2] + rng.uniform(0.1, 0.5), 1.05)
    sky = mix(coloured(np.ones(shape, np.float32), blue.astype(np.float32)), sunlit, haze)
    # The side of a cloud that faces the sun is the brighter.
    shade = np.clip(density - np.roll(density, size // 30, axis=0), -1, 0) * rng.uniform(0, 0.3)
    cover = np.clip((density - rng.uniform(-0.8, 0.9)) * log_uniform(rng, 0.25, 2), 0, 1)
    return mix(sky, coloured(1 + shade, sunlit), cover)


def _defocused(rng: Generator, size: int, assets: Assets) -> np.ndarray:
    """A lens spreads each point over a disc, in linear light, so bright spots become orbs."""
    shape = (BLURRED_SIDE, BLURRED_SIDE)
    light = np.clip(assets.picture(rng, *shape) * np.float32(rng.uniform(0.5, 1)), 0, 1) ** 2.2
    for _ in range(pick(rng, (0, 1, 1, 2))):  # Sky between leaves, petals, lamps.
        spots = smooth_noise(rng, shape, log_uniform(rng, 5, 25)) > rng.uniform(0.8, 1.8)
        glow = colour(rng, (0, 0.35), (0.8, 1)) * np.float32(log_uniform(rng, 0.4, 2))
        light = mix(light, glow, spots.astype(np.float32))
    diameter = 2 * round(log_uniform(rng, 1.5, 7)) + 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (diameter, diameter)).astype(np.float32)
    light = blur(cv2.filter2D(light, -1, disc / disc.sum()), rng.uniform(0.5, 2))
    return cv2.resize(np.clip(light, 0, 1) ** (1 / 2.2), (size, size), None, 0, 0, cv2.INTER_CUBIC)
