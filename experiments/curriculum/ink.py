"""Glossy ink on matte card: only the letters shine, where the card's weave catches the lamp."""

import cv2
import numpy as np
from numpy.random import Generator

from shr_tf.synth import surfaces
from shr_tf.synth.chance import blur, colour, coloured, log_uniform, mix, pick, smooth_noise, tint
from shr_tf.synth.documents import light_unevenly, points_of_detail
from shr_tf.synth.lettering import BOLD_FONTS, TEXT_FONTS, words
from shr_tf.synth.lights import Lamp
from shr_tf.synth.scene import Scene
from shr_tf.synth.sheet import Sheet


def glossy_ink(rng: Generator, size: int) -> Scene:
    shape = (size, size)
    inked = _lettering(rng, size)
    weave = surfaces.grain(rng, shape) + surfaces.grain(rng, shape) * rng.random()
    card = coloured(1 + weave[0] * rng.uniform(0, 0.015), colour(rng, (0, 0.25), (0.6, 1)))
    clean = light_unevenly(rng, mix(card, colour(rng, (0, 1), (0.05, 0.6)), inked))

    tilt = surfaces.flat(shape)
    x, y = points_of_detail(rng, clean)[0]
    lamp = Lamp("circle", tilt[:, y, x] + rng.normal(0, 0.05, 2), log_uniform(rng, 0.005, 0.04))
    tilt = tilt + weave * log_uniform(rng, 0.01, 0.15)
    light = lamp.reflection(rng, tilt, log_uniform(rng, 0.03, 0.15))
    light *= surfaces.speckle(rng, shape) * log_uniform(rng, 0.2, 1.5)
    return Scene(clean, coloured(light * np.maximum(inked, rng.uniform(0, 0.12)), tint(rng, 0.06)))


def _lettering(rng: Generator, size: int) -> np.ndarray:
    """The coverage of a few large words and an emblem."""
    sheet = Sheet(size, 1, np.zeros(3, np.float32))
    top = rng.uniform(0, 0.3)
    while top < 0.85:
        height, font = log_uniform(rng, 0.08, 0.4), pick(rng, BOLD_FONTS * 2 + TEXT_FONTS)
        text = pick(rng, (str.upper, str.title))(words(rng, 2))
        sheet.write(text, (rng.uniform(0, 0.3), top), height, font, np.ones(3, np.float32))
        top += height * rng.uniform(1.1, 2.5)
    emblem = smooth_noise(rng, (size, size), size * 0.2, pick(rng, (1, 3))) > rng.uniform(0.7, 2)
    return blur(cv2.max(sheet.pixels[..., 0], emblem.astype(np.float32)), 0.6)
