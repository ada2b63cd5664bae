"""What becomes of a photo after the sensor."""

import cv2
import numpy as np
from numpy.random import Generator

from shr_tf.synth.chance import blur, log_uniform, saturating, tint

GREY_SHARE = 0.08
VIVID_SHARE = 0.25
FADED_SHARE = 0.25
RETOUCHED_SHARE = 0.3
TONED_SHARE = 0.2
DIM_SHARE = 0.08
FRAMED_SHARE = 0.12


def edit(rng: Generator, shots: list[np.ndarray]) -> list[np.ndarray]:
    """Each edit is done to all the uint8 `shots` alike."""
    if rng.random() < RETOUCHED_SHARE:  # Sharpened by the camera, or softened by resizing.
        sigma, amount = rng.uniform(0.6, 1.8), rng.uniform(-1, 1)
        shots = [cv2.addWeighted(s, 1 + amount, blur(s, sigma), -amount, 0) for s in shots]
    if rng.random() < VIVID_SHARE:  # A bright colour then has a channel clipped without any glare.
        matrix = saturating(rng.uniform(1, 1.8)) * rng.uniform(1, 1.3)
        shots = [cv2.transform(shot, matrix) for shot in shots]
    if rng.random() < GREY_SHARE:
        shots = [cv2.merge([cv2.cvtColor(shot, cv2.COLOR_RGB2GRAY)] * 3) for shot in shots]
    if rng.random() < TONED_SHARE:
        curve = np.rint(255 * np.linspace(0, 1, 256) ** log_uniform(rng, 0.6, 1.6))
        shots = [cv2.LUT(shot, curve.astype(np.uint8)) for shot in shots]
    if rng.random() < DIM_SHARE:
        gain = rng.uniform(0.25, 0.9)
        shots = [cv2.convertScaleAbs(shot, alpha=gain) for shot in shots]
    elif rng.random() < FADED_SHARE:  # Edited photos reach neither black nor white.
        cast = tint(rng, 0.08) ** rng.integers(2)
        black, white = rng.uniform(0, 25), rng.uniform(220, 255) * cast / cast.max()
        levels = np.column_stack([np.diag((white - black) / 255), [black] * 3])
        shots = [cv2.transform(shot, levels) for shot in shots]
    if rng.random() < FRAMED_SHARE:  # A scan or a screenshot has a border, which no glare crosses.
        edges, ink = rng.integers(5, size=4).tolist(), rng.integers(140)
        inside = np.s_[edges[0] : len(shots[0]) - edges[1], edges[2] : len(shots[0]) - edges[3]]
        margins = (edges[:2], edges[2:], (0, 0))
        shots = [np.pad(shot[inside], margins, constant_values=ink) for shot in shots]
    return shots
