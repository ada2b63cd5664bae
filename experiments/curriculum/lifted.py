"""Real highlights, lifted from photos by `lift_highlights.py` and laid back on other colours."""

from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from shr_tf.synth.assets import random_crop
from shr_tf.synth.chance import coloured, log_uniform, saturating, tint
from shr_tf.synth.scene import Scene

GAMMA = 2.2


def lifted(rng: Generator, size: int, photo: Path) -> Scene:
    """`photo` is in an `input` folder, and its dull twin in `target` beside that."""
    seed = rng.integers(2**32)  # One crop for both.
    shiny, dull = (
        random_crop(np.random.default_rng(seed), path, size, size).clip(0, 1)
        for path in (photo, photo.parents[1] / "target" / photo.name)
    )
    # The weakest channel holds the most highlight for its error.
    light = np.maximum(shiny.min(axis=-1) ** GAMMA - dull.min(axis=-1) ** GAMMA, 0)
    channels = np.eye(3)[rng.permutation(3)]
    clean = cv2.transform(dull, saturating(rng.uniform(0.2, 1.1)) @ channels).clip(0, 1)
    clean = clean ** np.float32(log_uniform(rng, 0.6, 1.4))
    return Scene(clean, coloured(light * log_uniform(rng, 1.5, 6), tint(rng, 0.06)))
