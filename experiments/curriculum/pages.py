"""Whole pages under glare, more varied than those of `shr synth`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from shr_tf.synth import Assets
from shr_tf.synth.camera import any_exposure, metered_exposure, photograph
from shr_tf.synth.chance import colour, log_uniform, mix, pick, smooth_noise, tint
from shr_tf.synth.documents import Habits, document_scene

PAGE_SIZE = 512  # Print is legible at this size.
# Pages have the smallest print, which is the hardest to bring back.
MOSTLY_PAGES = Habits(layouts=("page", "page", "page", "label", "card", "receipt"))
BROCHURE_SHARE = 0.22
MAGAZINE_SHARE = 0.35
STREAK_SHARE = 0.2


def page_shots(rng: Generator, size: int, assets: Assets) -> list[np.ndarray]:
    """The glare image and the clean one. Most of half size are cut or shrunk from a whole page."""
    side = PAGE_SIZE if 2 * size == PAGE_SIZE and rng.random() < 0.7 else size
    sources = assets if rng.random() < 0.15 else replace(assets, scans=())
    scene = document_scene(rng, side, sources, MOSTLY_PAGES)
    exposure = metered_exposure(rng, scene) if rng.random() < 0.6 else any_exposure(rng)
    brightest = np.unravel_index(scene.specular[..., 1].argmax(), (side, side))
    scene = replace(scene, specular=scene.specular * pick(rng, (0.4, 1, 1, 1.5)))
    if rng.random() < BROCHURE_SHARE:
        scene = replace(scene, clean=_as_brochure(rng, scene.clean, brightest, assets))
        exposure = pick(rng, (rng.uniform(0.6, 1), rng.uniform(0.92, 1.1), rng.uniform(0.92, 1.1)))
    elif rng.random() < MAGAZINE_SHARE:
        scene = replace(scene, clean=as_magazine(rng, scene.clean, assets))
    if rng.random() < STREAK_SHARE:
        scene = replace(scene, specular=_narrowed(rng, scene.specular, np.array(brightest[::-1])))
    sample = photograph(rng, scene, exposure)
    shots = sample.glare, sample.clean
    if side > size and rng.random() < 0.4:  # As a photo of a whole page reaches the network.
        return [cv2.resize(shot, (size, size), interpolation=cv2.INTER_AREA) for shot in shots]
    top, left = np.clip(brightest - rng.integers(size // 4, 3 * size // 4, 2), 0, side - size)
    return [shot[top : top + size, left : left + size] for shot in shots]


def as_magazine(rng: Generator, page: np.ndarray, assets: Assets) -> np.ndarray:
    """With printed photos and panels of other colours, whose edges run on under a highlight."""
    spread, side = page.copy(), len(page)
    paper = np.quantile(page[::8, ::8], 0.9)
    for _ in range(rng.integers(1, 5)):
        height, width = (rng.uniform(0.15, 0.8, 2) * side).astype(int)
        top, left = rng.integers(side - height), rng.integers(side - width)
        panel = np.s_[top : top + height, left : left + width]
        if rng.random() < 0.55:
            spread[panel] = paper * assets.picture(rng, height, width)
        else:
            spread[panel] = paper * recolour(rng, page[panel])
    return spread


def _as_brochure(
    rng: Generator, page: np.ndarray, centre: Sequence[Any], assets: Assets
) -> np.ndarray:
    """White on one side of a line near `centre` and dark on the other, so one fill cannot do."""
    side = len(page)
    paper = np.maximum(np.median(page[::8, ::8], axis=(0, 1)), 0.05)
    ink = np.clip(np.abs(page / paper - 1).mean(axis=-1) * 1.5 - 0.15, 0, 1)
    white = mix(np.ones_like(page) * tint(rng, 0.015), colour(rng, (0, 0.6), (0.05, 0.4)), ink)
    if rng.random() < 0.6:  # Products, cut out and set on the bare paper.
        field = smooth_noise(rng, page.shape, side * log_uniform(rng, 0.08, 0.3))
        white = mix(white, tint(rng, 0.01), np.clip(field * 20 + 15, 0, 1))
        white = mix(white, assets.picture(rng, side, side), np.clip(field * 20 - 20, 0, 1))
    panel = mix(np.ones_like(page) * colour(rng, (0, 0.9), (0.1, 0.6)), 0.95, ink)
    panel = pick(rng, (panel, panel, assets.picture(rng, side, side)))

    angle = rng.integers(4) * np.pi / 2 + rng.normal(0, 0.08)
    y, x = np.indices((side, side)) - rng.normal(centre, side * 0.07)[:, None, None]
    return mix(white, panel, np.clip(x * np.cos(angle) + y * np.sin(angle), 0, 1, dtype=np.float32))


def recolour(rng: Generator, picture: np.ndarray) -> np.ndarray:
    """In two other colours. Pale ink on coloured paper is the first to vanish under glare."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    grey = (grey - grey.min()) / (np.ptp(grey) + np.float32(0.01))
    dark, light = colour(rng, (0, 0.8), (0.05, 0.6)), colour(rng, (0, 0.6), (0.7, 1))
    ends = pick(rng, ((dark, light), (light, dark)))
    return mix(np.broadcast_to(ends[0], picture.shape).copy(), ends[1], grey)


def _narrowed(rng: Generator, light: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """A page that curves into its spine squeezes the highlight into a streak."""
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 180), 1)[:, :2]
    squeeze = turn.T @ np.diag([log_uniform(rng, 0.12, 0.5), rng.uniform(0.4, 1.2)]) @ turn
    matrix = np.column_stack([squeeze, centre - squeeze @ centre])
    fade = np.sqrt(np.hanning(len(light)), dtype=np.float32)  # Or the map's own edge would show.
    return cv2.warpAffine(light * np.outer(fade, fade)[..., None], matrix, light.shape[:2])
