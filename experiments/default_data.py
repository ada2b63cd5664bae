"""The endless stream of synthetic pairs that the bundled model trains on."""

import itertools
from dataclasses import replace
from multiprocessing.queues import Queue
from pathlib import Path

import cv2
import numpy as np
from default_edits import edit
from default_negatives import without_glare
from numpy.random import Generator

from shr_tf.images import find_images
from shr_tf.synth import Assets
from shr_tf.synth.assets import find_environments
from shr_tf.synth.backdrops import cut_out
from shr_tf.synth.camera import any_exposure, metered_exposure, photograph
from shr_tf.synth.chance import pick
from shr_tf.synth.documents import Habits, document_scene
from shr_tf.synth.objects import object_scene

# The model meets pictures of up to 512 pixels unscaled, so it trains at all these sizes. Small
# ones give the most scenes for the arithmetic, and only large ones hold legible text.
SIZES = (128, 256, 512, 256)
DOCUMENT_SHARES = {128: 0.08, 256: 0.4, 512: 0.45}
GLARE_FREE_SHARES = {128: 0.16, 256: 0.27, 512: 0.36}
COLLAGE_SHARE = 0.12
# Pages have the smallest print, which is the hardest to bring back.
MOSTLY_PAGES = Habits(layouts=("page", "page", "page", "label", "card", "receipt"))


class TurnedAssets(Assets):
    """Each photo is seen thousands of times, and must not be known by heart."""

    def picture(self, rng: Generator, height: int, width: int) -> np.ndarray:
        picture = super().picture(rng, height, width)
        if rng.random() < 0.4:
            return picture
        turn = cv2.getRotationMatrix2D((width / 2, height / 2), rng.uniform(-45, 45), 1)
        turn[:, :2] *= rng.uniform(0.85, 1.2, 2)
        return cv2.warpAffine(picture, turn, (width, height), borderMode=cv2.BORDER_REFLECT)


def find_assets(photos: list[Path], scans: list[Path], lighting: Path | None) -> Assets:
    return TurnedAssets(
        scans=[path for folder in scans for path in find_images(folder)],
        photos=[path for folder in photos for path in find_images(folder)],
        environments=find_environments(lighting),
    )


def make_pair(rng: Generator, size: int, assets: Assets) -> np.ndarray:
    """The glare image and the clean one, as six uint8 channels."""
    if rng.random() < GLARE_FREE_SHARES[size]:
        shots = [without_glare(rng, size, assets)] * 2
    elif rng.random() < DOCUMENT_SHARES[size]:
        shots = _document(rng, size, assets)
    else:
        sample = photograph(rng, object_scene(rng, size, assets), any_exposure(rng))
        shots = [sample.glare, sample.clean]
    return cv2.merge(edit(rng, shots))


def _document(rng: Generator, size: int, assets: Assets) -> list[np.ndarray]:
    """Most of the 256-pixel ones are the glare on a larger page, where its text is legible."""
    side = 512 if size == 256 and rng.random() < 0.7 else size
    sources = assets if rng.random() < 0.15 else replace(assets, scans=())
    scene = document_scene(rng, side, sources, MOSTLY_PAGES)
    scene = replace(scene, specular=scene.specular * pick(rng, (0.4, 1, 1, 1.5)))
    exposure = metered_exposure(rng, scene) if rng.random() < 0.6 else any_exposure(rng)
    sample = photograph(rng, scene, exposure)
    brightest = np.unravel_index(scene.specular[..., 1].argmax(), (side, side))
    top, left = np.clip(brightest - rng.integers(size // 4, 3 * size // 4, 2), 0, side - size)
    return [shot[top : top + size, left : left + size] for shot in (sample.glare, sample.clean)]


def produce_chunks(queue: Queue, assets: Assets, seed: int, worker: int) -> None:
    """Fill `queue` with stacks of pairs, each of one size and with the pixels of the largest."""
    cv2.setNumThreads(1)
    mosaic = np.zeros((max(SIZES), max(SIZES), 6), np.uint8)  # Of the chunk before.
    for index, size in enumerate(itertools.cycle(SIZES)):
        rng = np.random.default_rng([seed, worker, index])
        if index % 64 == 0:  # Few photos at a time, so that each is decoded once and cropped often.
            few = replace(assets, photos=[pick(rng, assets.photos) for _ in range(48)])
        across = max(SIZES) // size
        pairs = [make_pair(rng, size, few) for _ in range(across**2)]
        cluttered = [
            _collage(rng, pair, mosaic) if rng.random() < COLLAGE_SHARE else pair for pair in pairs
        ]
        queue.put(np.stack(cluttered))
        mosaic = np.vstack([np.hstack(pairs[row::across]) for row in range(across)])


def _collage(rng: Generator, pair: np.ndarray, mosaic: np.ndarray) -> np.ndarray:
    """`pair` before part of some others: more clutter, and highlights that end at an edge."""
    size = len(pair)
    top, left = rng.integers(len(mosaic) - size + 1, size=2)
    coverage = cut_out(rng, size)
    behind = mosaic[top : top + size, left : left + size]
    return cv2.blendLinear(pair, behind, coverage, 1 - coverage)
