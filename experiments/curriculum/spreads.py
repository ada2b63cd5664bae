"""Open books and magazines. Each page curves into the spine, and mirrors the lamp in a streak."""

import cv2
import numpy as np
from numpy.random import Generator

from curriculum.pages import as_magazine
from shr_tf.synth import Assets, surfaces
from shr_tf.synth.chance import blur, coloured, log_uniform, mix, pick, smooth_noise, tint
from shr_tf.synth.documents import light_unevenly
from shr_tf.synth.layouts import page
from shr_tf.synth.lights import Lamp
from shr_tf.synth.paints import paint
from shr_tf.synth.scene import Scene


def spread(rng: Generator, size: int, assets: Assets) -> Scene:
    shape, side = (size, size), max(size // 2, 192)
    pages = np.hstack([_page(rng, side, assets) for _ in range(2)])
    across, along = surfaces.flat(pages.shape) * np.array([1, 0.7], np.float32)[:, None, None]
    along += 0.1

    # The paper rises steeply from the spine, levels out, and sinks gently towards its edge.
    rise = np.exp(-np.abs(across) / log_uniform(rng, 0.03, 0.15))
    slope = np.sign(across) * (rise * rng.uniform(0.4, 1.2) - np.abs(across) * rng.uniform(0.2, 1))
    slope *= log_uniform(rng, 1, 3.5)
    tilt = np.stack([slope + across * 0.3, along * rng.uniform(0.4, 1.5)])
    tilt += surfaces.waves(rng, pages.shape) * log_uniform(rng, 0.005, 0.04)
    tilt += surfaces.grain(rng, pages.shape) * log_uniform(rng, 0.001, 0.015)
    lamp = Lamp("circle", rng.normal(0, 0.07, 2), log_uniform(rng, 0.004, 0.05))
    light = lamp.reflection(rng, tilt, log_uniform(rng, 0.03, 0.12)) * log_uniform(rng, 0.3, 2)
    pages *= cv2.merge([1 - rise**2 * np.float32(rng.uniform(0.2, 0.8))] * 3)

    angle = pick(rng, (0, 90)) + rng.normal(0, 6)
    place = cv2.getRotationMatrix2D((side, 0.7 * side), angle, size / side * rng.uniform(0.36, 0.8))
    place[:, 2] += size * rng.normal(0.5, 0.1, 2) - (side, 0.7 * side)
    layers = blur(pages, 0.5), np.ones_like(light), light
    pages, coverage, light = (cv2.warpAffine(layer, place, shape) for layer in layers)
    desk = paint(rng, size, size, assets) * np.float32(rng.uniform(0.3, 0.9))
    clean = light_unevenly(rng, mix(desk, pages, coverage))
    return Scene(clean, coloured(light, tint(rng, 0.06)))


def _page(rng: Generator, width: int, assets: Assets) -> np.ndarray:
    """Text, panels, and figures that are cut out of their photos."""
    pixels = cv2.resize(page(rng, width, assets).pixels, (width, width))
    if rng.random() < 0.6:
        pixels = as_magazine(rng, pixels, assets)
    if rng.random() < 0.5:
        field = smooth_noise(rng, pixels.shape, width * log_uniform(rng, 0.08, 0.3), 3)
        figures = np.clip((field - rng.uniform(0, 0.8)) * 20, 0, 1, dtype=np.float32)
        pixels = mix(pixels, assets.picture(rng, width, width) * np.float32(0.9), figures)
    return cv2.resize(pixels, (width, round(1.4 * width)))
