"""Pairs through cleaners, one image at a time."""

from collections.abc import Iterable

import numpy as np

from shr_tf.data import Pair
from shr_tf.errors import ShrError
from shr_tf.evaluation.fidelity import psnr, ssim_map
from shr_tf.inference.cleaner import Cleaner

INPUT = "input"


def mean_scores(pairs: Iterable[Pair], cleaners: dict[str, Cleaner]) -> dict[str, dict[str, float]]:
    """The mean `psnr` and `ssim` of the untouched `"input"` and of each cleaner's results."""
    totals = {name: np.zeros(2) for name in [INPUT, *cleaners]}
    count = 0
    for pair in pairs:
        glare, clean, _ = pair.read_stored()
        count += 1
        for name, total in totals.items():
            result = cleaners[name](glare).pixels if name in cleaners else glare
            total += psnr(clean, result), ssim_map(clean, result).mean(dtype=np.float64)
    if not count:
        raise ShrError("there are no pairs to score")
    return {
        name: {"psnr": float(total[0] / count), "ssim": float(total[1] / count)}
        for name, total in totals.items()
    }
