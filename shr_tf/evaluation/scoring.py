"""Pairs through cleaners, one image at a time."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import cv2
import numpy as np

from shr_tf.data import Pair
from shr_tf.errors import ShrError
from shr_tf.evaluation.fidelity import fidelity, psnr, ssim_map
from shr_tf.evaluation.labels import read_labels
from shr_tf.evaluation.ocr import TextLine
from shr_tf.evaluation.text import Ratio, text_scores
from shr_tf.images.pixels import as_float
from shr_tf.inference.cleaner import Cleaner
from shr_tf.inference.report import is_clipped

if TYPE_CHECKING:
    from shr_tf.evaluation.lpips import PerceptualDistance

INPUT, TARGET = "input", "target"


@dataclass
class Candidate:
    """One version of an image: the input, a model's result, or the target."""

    pixels: np.ndarray
    seconds: float = 0.0
    scores: dict[str, Ratio] = field(default_factory=dict)
    lines: list[TextLine] = field(default_factory=list)


@dataclass(frozen=True)
class Scorer:
    """Scores one pair: by PSNR and SSIM, and by LPIPS and OCR if it is given the means."""

    cleaners: dict[str, Cleaner]
    lpips: PerceptualDistance | None = None
    reader: Callable[[np.ndarray], list[TextLine]] | None = None

    def __call__(self, pair: Pair) -> dict[str, Candidate]:
        """The input, each cleaner's result, and the target, which has scores only for its text."""
        glare, clean, mask = pair.read()
        candidates = {INPUT: Candidate(glare)}
        for name, cleaner in self.cleaners.items():
            start = time.perf_counter()
            try:
                pixels = cleaner(glare).pixels
            except ShrError as error:
                raise ShrError(f"{name}, on {pair.glare}: {error}") from error
            candidates[name] = Candidate(pixels, time.perf_counter() - start)
        for candidate in candidates.values():
            scores = fidelity(clean, candidate.pixels, mask)
            if self.lpips:
                distance = self.lpips(as_float(clean)[None], as_float(candidate.pixels)[None])
                scores["lpips"] = float(distance[0])
            candidate.scores = {name: (score, 1) for name, score in scores.items()}
        candidates[TARGET] = Candidate(clean)

        if self.reader:
            for candidate in candidates.values():
                candidate.lines = self.reader(candidate.pixels)
            written = (
                read_labels(pair.labels, *mask.shape) if pair.labels else candidates[TARGET].lines
            )
            # Glare cannot brighten white paper, so there the mask holds only the strokes.
            near_glare = cv2.dilate(mask.view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)
            lost = near_glare & is_clipped(as_float(glare))
            for candidate in candidates.values():
                candidate.scores |= text_scores(written, candidate.lines, lost)
        return candidates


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
