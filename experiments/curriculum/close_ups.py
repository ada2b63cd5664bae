"""Close-ups of small print under strong glare.

Such print is a small part of a whole page, and holds most of the errors of OCR.
"""

from collections import deque
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from curriculum.pages import MOSTLY_PAGES, PAGE_SIZE, recolour
from shr_tf.synth import Assets, surfaces
from shr_tf.synth.camera import any_exposure, metered_exposure, photograph
from shr_tf.synth.chance import log_uniform, pick
from shr_tf.synth.documents import document_scene, flat_glare
from shr_tf.synth.scene import Scene

RECOLOURED_SHARE = 0.3
FAINTEST_GLARE = 0.15
CANDIDATES = 1.7  # For each close-up. The hardest are kept.


class CloseUps:
    """Pages cost more to render than glare does, so each is kept and lit many times."""

    def __init__(self, assets: Assets, size: int) -> None:
        self.assets, self.size = replace(assets, scans=()), size
        self.pages: deque[Scene] = deque(maxlen=64)

    def shots(self, rng: Generator, count: int) -> list[list[np.ndarray]]:
        """The glare image and the clean one of `count` close-ups."""
        while not (page := document_scene(rng, PAGE_SIZE, self.assets, MOSTLY_PAGES)).lines:
            pass
        self.pages.append(page)
        lights: list[np.ndarray] = []
        while len(lights) < count * CANDIDATES:
            lights += self._lights(rng)
        wordiness = np.array([sum(len(line.text) for line in page.lines) for page in self.pages])
        drawn = rng.choice(len(self.pages), len(lights), p=wordiness / wordiness.sum())
        shots = [self._shoot(rng, self.pages[n], x) for n, x in zip(drawn, lights, strict=True)]
        return sorted(shots, key=_damage)[-count:]

    def _lights(self, rng: Generator) -> list[np.ndarray]:
        """The quarters of a highlight, each of which fades out somewhere."""
        side = round(self.size * rng.uniform(1.5, 2.5))
        aims = rng.integers(side // 3, 2 * side // 3, (3, 2))
        light = flat_glare(rng, aims, np.ones((side, side), np.float32))
        if rng.random() < 0.3:
            light *= surfaces.speckle(rng, light.shape)[..., None]
        starts = max(side // 2 - self.size * 7 // 8, 0), min(side - self.size, side // 2 - 16)
        quarters = [light[y : y + self.size, x : x + self.size] for y in starts for x in starts]
        quarters = [np.maximum(q - np.quantile(q[::4, ::4], 0.03), 0) for q in quarters]
        quarters = [q * np.float32(log_uniform(rng, 0.8, 1.8)) for q in quarters]
        return [q for q in quarters if np.minimum(q[::4, ::4], 1).mean() > FAINTEST_GLARE]

    def _shoot(self, rng: Generator, page: Scene, light: np.ndarray) -> list[np.ndarray]:
        start, _, end, _ = np.array(pick(rng, page.lines).box)
        centre = start + (end - start) * rng.random() + rng.normal(0, 16, 2)
        left, top = np.clip(centre - self.size / 2, 0, PAGE_SIZE - self.size).astype(int)
        clean = page.clean[top : top + self.size, left : left + self.size]
        exposure = metered_exposure(rng, page) if rng.random() < 0.8 else any_exposure(rng)
        if rng.random() < RECOLOURED_SHARE:
            clean = recolour(rng, clean)
        sample = photograph(rng, Scene(clean, light), exposure)
        return [sample.glare, sample.clean]


def _damage(shots: list[np.ndarray]) -> float:
    """How much fine detail the glare changes where it has not clipped, against that detail."""
    glare, clean = (cv2.Laplacian(shot[..., 1], cv2.CV_32F) for shot in shots)
    changed = (np.abs(glare - clean) * (shots[0][..., 1] < 250)).mean()
    return float(changed / np.sqrt(np.abs(clean).mean() + 1))
