"""The endless stream of synthetic pairs that the bundled model trains on."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from curriculum.close_ups import CloseUps
from curriculum.crumpled import crumpled
from curriculum.edits import edit
from curriculum.ink import glossy_ink
from curriculum.library import Library
from curriculum.lifted import lifted
from curriculum.negatives import without_glare
from curriculum.pages import page_shots
from curriculum.patchwork import patchwork
from curriculum.spreads import spread
from shr_tf.synth.backdrops import cut_out
from shr_tf.synth.camera import any_exposure, photograph
from shr_tf.synth.chance import blur, log_uniform, pick, smooth_noise
from shr_tf.synth.objects import object_scene
from shr_tf.synth.scene import Scene

# The model meets pictures of up to 512 pixels unscaled, so it trains at all these sizes. Small
# ones give the most scenes for the arithmetic, and only large ones hold legible text.
SIZES = {"small": 128, "medium": 256, "large": 512, "print": 128}
# The kind of each batch, in turn. Three make an update.
ROTA = ("small", "print", "large", "medium", "small", "medium", "medium", "print", "large")
LARGEST = max(SIZES.values())
DOCUMENT_SHARES = {128: 0.05, 256: 0.3, 512: 0.45}
GLARE_FREE_SHARES = {128: 0.18, 256: 0.3, 512: 0.4}
SPREAD_SHARES = {128: 0.0, 256: 0.1, 512: 0.35}  # Of what is left, as are the next.
THINGS = {"objects": 0.6, "crumpled": 0.14, "lifted": 0.08, "patchwork": 0.09, "ink": 0.09}
TEXTURED_SHARE = 0.45
COLLAGE_SHARE = 0.12


def make_pair(rng: Generator, size: int, assets: Library) -> np.ndarray:
    """The glare image and the clean one, as six uint8 channels."""
    if rng.random() < GLARE_FREE_SHARES[size]:
        shots = [without_glare(rng, size, assets)] * 2
    elif rng.random() < DOCUMENT_SHARES[size]:
        shots = page_shots(rng, size, assets)
    else:
        scene = (spread if rng.random() < SPREAD_SHARES[size] else _thing)(rng, size, assets)
        sample = photograph(rng, scene, any_exposure(rng))
        shots = [sample.glare, sample.clean]
    return cv2.merge(edit(rng, shots))


def _thing(rng: Generator, size: int, assets: Library) -> Scene:
    kind = rng.choice(list(THINGS), p=list(THINGS.values()))
    if kind == "lifted" and assets.glossy:
        return lifted(rng, size, pick(rng, assets.glossy))
    if kind == "ink":
        return glossy_ink(rng, size)
    if kind == "patchwork":
        scene = patchwork(rng, size)
    else:
        scene = (crumpled if kind == "crumpled" else object_scene)(rng, size, assets)
    return _textured(rng, scene) if rng.random() < TEXTURED_SHARE else scene


def _textured(rng: Generator, scene: Scene) -> Scene:
    """Grain and mottle of the thing's own. Without them, all that lies near sparkle is smoothed."""
    shape = scene.clean.shape
    marks = smooth_noise(rng, shape, log_uniform(rng, 1, 3)) * log_uniform(rng, 0.02, 0.2)
    mottle = smooth_noise(rng, shape, log_uniform(rng, 3, 14), pick(rng, (1, 1, 8)))
    marks += mottle * rng.uniform(0, 0.1)
    light = scene.specular[..., 1] + 0.03  # The bumps that glint are also a little better lit.
    marks += np.clip(light / blur(light, 2.5) - 1, -0.5, 0.5) * rng.uniform(0, 0.15)
    return replace(scene, clean=scene.clean * np.exp(marks, dtype=np.float32)[..., None])


def chunks(assets: Library, seed: int, worker: int) -> Iterator[tuple[str, np.ndarray]]:
    """Each kind in turn, and a stack of its pairs with a large one's pixels."""
    cv2.setNumThreads(1)
    close_ups = CloseUps(assets, SIZES["print"])
    earlier = [np.zeros((LARGEST, LARGEST, 6), np.uint8)]
    for index, kind in enumerate(itertools.cycle(ROTA)):
        rng = np.random.default_rng([seed, worker, index])
        if index % 96 == 0:  # Few photos at a time, so that each is decoded once and cropped often.
            few = replace(assets, photos=[pick(rng, assets.photos) for _ in range(48)])
        count = (LARGEST // SIZES[kind]) ** 2
        if kind == "print":
            pairs = [cv2.merge(shots) for shots in close_ups.shots(rng, count)]
        else:
            plain = [make_pair(rng, SIZES[kind], few) for _ in range(count)]
            pairs = [
                _collage(rng, p, earlier) if rng.random() < COLLAGE_SHARE else p for p in plain
            ]
            earlier = plain
        yield kind, np.stack(pairs)


def _collage(rng: Generator, pair: np.ndarray, others: list[np.ndarray]) -> np.ndarray:
    """`pair` before part of some others: more clutter, and highlights that end at an edge."""
    size, across = len(pair), LARGEST // len(others[0])
    mosaic = np.vstack([np.hstack(others[row::across]) for row in range(across)])
    top, left = rng.integers(LARGEST - size + 1, size=2)
    coverage = cut_out(rng, size)
    behind = mosaic[top : top + size, left : left + size]
    return cv2.blendLinear(pair, behind, coverage, 1 - coverage)
