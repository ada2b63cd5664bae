"""The photos that the scenes draw on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from shr_tf.synth import Assets


@dataclass(frozen=True)
class Library(Assets):
    """`Assets` with two more roles. Either may be empty.

    Attributes:
        scenery: Outdoor photos, upright and with sky or water in them.
        glossy: The inputs of the pairs that `lift_highlights.py` made.
    """

    scenery: Sequence[Path] = ()
    glossy: Sequence[Path] = ()

    def picture(self, rng: Generator, height: int, width: int) -> np.ndarray:
        """Often turned. Each photo is seen thousands of times, and must not be known by heart."""
        picture = super().picture(rng, height, width)
        if rng.random() < 0.4:
            return picture
        turn = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(-45, 45), 1)
        turn[:, :2] *= rng.uniform(0.85, 1.2, 2)
        return cv2.warpAffine(picture, turn, (width, height), borderMode=cv2.BORDER_REFLECT)
