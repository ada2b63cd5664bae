"""Take small natural highlights out of photos that are to serve as clean backgrounds.

    python experiments/dull_photos.py PHOTOS DULLED

A few seconds. Left in, the shine on fruit would teach a model that real highlights must stay.
"""

from pathlib import Path

import cv2
import numpy as np
import typer
from PIL import Image

from shr_tf.cli.running import run
from shr_tf.images import find_images, read_rgb
from shr_tf.synth.chance import blur, mix


def dull(rgb: np.ndarray) -> np.ndarray:
    """Replace what is whiter than its surroundings, and small, with the colour around it."""
    image = rgb.astype(np.float32)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (15, 15))
    surroundings = blur(cv2.morphologyEx(image, cv2.MORPH_OPEN, disc), 1)
    whiteness = cv2.morphologyEx(image.min(axis=-1), cv2.MORPH_TOPHAT, disc)
    weight = blur(cv2.dilate(np.clip((whiteness - 12) / 25, 0, 1), np.ones((3, 3))), 1)
    return np.rint(mix(image, surroundings, weight)).astype(np.uint8)


def dull_folder(photos: Path, output: Path) -> None:
    output.mkdir(parents=True)
    for index, path in enumerate(find_images(photos)):
        Image.fromarray(dull(read_rgb(path))).save(output / f"{index:05}.jpg", quality=88)


if __name__ == "__main__":
    run(lambda: typer.run(dull_folder))
