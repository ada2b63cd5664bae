"""Make pairs from photos of glossy things, with the bundled model as the teacher.

    python experiments/lift_highlights.py PHOTOS PAIRS

A second a photo. The model finds more from close up, so it looks at several enlargements.
Photos in which it finds little are left out. The targets are model-labelled, and only fit to
train on.
"""

from pathlib import Path

import cv2
import numpy as np
import typer
from PIL import Image

from shr_tf import bundled
from shr_tf.cli.running import run
from shr_tf.images import find_images, read_rgb
from shr_tf.inference.cleaner import Cleaner, load_cleaner
from shr_tf.synth.chance import blur

ENLARGEMENTS = (1, 1.6, 2.4)
FAINTEST_PSNR = 33


def without_highlights(rgb: np.ndarray, cleaner: Cleaner) -> np.ndarray:
    """At each place, mostly the view that removed the most."""
    height, width, _ = rgb.shape
    excesses = []
    for factor in ENLARGEMENTS:
        view = cv2.resize(rgb, None, fx=factor, fy=factor, interpolation=cv2.INTER_CUBIC)
        excess = view.astype(np.float32) - cleaner(view).pixels
        excesses.append(cv2.resize(excess, (width, height), interpolation=cv2.INTER_AREA))
    weights = [cv2.merge([blur(excess.mean(axis=-1), 1.5) ** 2 + 1e-6] * 3) for excess in excesses]
    return cv2.convertScaleAbs(np.maximum(rgb - np.average(excesses, 0, weights), 0))


def lift_folder(photos: Path, output: Path) -> None:
    default = load_cleaner()
    unscaled = Cleaner(default.network, default.size_multiple, 4 * bundled.WORKING_SIZE)
    for folder in ("input", "target"):
        (output / folder).mkdir(parents=True)
    for index, path in enumerate(find_images(photos)):
        shiny = read_rgb(path)
        dull = without_highlights(shiny, unscaled)
        if cv2.PSNR(shiny, dull) < FAINTEST_PSNR:
            Image.fromarray(shiny).save(output / "input" / f"{index:05}.png")
            Image.fromarray(dull).save(output / "target" / f"{index:05}.png")


if __name__ == "__main__":
    run(lambda: typer.run(lift_folder))
