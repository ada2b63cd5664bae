"""What the stages of synthesis hand to each other."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Line:
    """A line of text. `box` is its four (x, y) corners, clockwise from the top left."""

    text: str
    box: list[list[float]]


@dataclass(frozen=True)
class Scene:
    """What stands before the camera, as float32 RGB.

    `clean` is the picture as displayed, in 0..1. `specular` is the reflected light, linear, in
    units of the scene's bright parts.
    """

    clean: np.ndarray
    specular: np.ndarray
    lines: list[Line] = field(default_factory=list)


@dataclass(frozen=True)
class Sample:
    """A training triple: two uint8 RGB images and a boolean mask."""

    glare: np.ndarray
    clean: np.ndarray
    mask: np.ndarray
    lines: list[Line]
