"""Pictures without glare, of what is easily taken for it."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from curriculum.crumpled import crumpled
from curriculum.library import Library
from curriculum.outdoors import bright_clouds, outdoors
from curriculum.pages import as_magazine
from curriculum.spreads import spread
from shr_tf.synth import Assets
from shr_tf.synth.assets import random_crop
from shr_tf.synth.backdrops import backdrop, cut_out
from shr_tf.synth.camera import any_exposure, photograph
from shr_tf.synth.chance import (
    log_uniform,
    mix,
    pick,
    smooth_noise,
)
from shr_tf.synth.documents import document_scene
from shr_tf.synth.layouts import page, receipt
from shr_tf.synth.objects import object_scene, still_life
from shr_tf.synth.scene import Scene


def without_glare(rng: Generator, size: int, assets: Library) -> np.ndarray:
    choice = rng.uniform(0 if size > 128 else 0.3, 1)  # A small skyline is too like sparkle.
    if choice < 0.36:
        picture = outdoors(rng, size, assets)
    elif choice < 0.54:
        picture = _sunlit(rng, assets.picture(rng, size, size))
    elif choice < 0.64:
        subject = _sunlit(rng, assets.picture(rng, size, size))
        behind = pick(rng, (backdrop, bright_clouds))(rng, size, assets)
        picture = mix(behind, subject, cut_out(rng, size))
    elif choice < 0.7:
        picture = _faint_scan(rng, size, assets)
    elif choice < 0.75:
        picture = document_scene(rng, size, pick(rng, (assets, replace(assets, scans=())))).clean
        picture = as_magazine(rng, picture, assets) if rng.random() < 0.5 else picture
    elif choice < 0.8:
        picture = pick(rng, (spread, crumpled))(rng, size, assets).clean
    elif choice < 0.95:
        picture = still_life(rng, size, assets, studio_share=0.9).clean
    else:
        picture = object_scene(rng, size, assets).clean
    return photograph(rng, Scene(picture, np.zeros_like(picture)), any_exposure(rng)).clean


def _sunlit(rng: Generator, picture: np.ndarray) -> np.ndarray:
    """Sometimes, patches of sun. They multiply, and so keep the colour and contrast below."""
    if rng.random() < 0.7:
        return picture
    size = len(picture)
    field = smooth_noise(rng, picture.shape, size * log_uniform(rng, 0.08, 0.5), pick(rng, (1, 4)))
    sun = np.clip((field - rng.uniform(0.3, 1.3)) * log_uniform(rng, 1, 12), 0, 1)
    return mix(picture * np.float32(rng.uniform(0.5, 0.9)), picture * np.float32(1.2), sun)


def _faint_scan(rng: Generator, size: int, assets: Assets) -> np.ndarray:
    """Grey print on white, as under a veil: a long receipt shrunk, or a sheet scanned brightly."""
    if rng.random() < 0.6:
        sheet = pick(rng, (page, receipt))(rng, size, assets).pixels[:size]
        sheet = np.minimum(sheet * np.float32(rng.uniform(1, 1.5)), 1)
        return cv2.copyMakeBorder(sheet, 0, size - len(sheet), 0, 0, cv2.BORDER_REFLECT)
    width = round(size * rng.uniform(0.25, 1))
    strip = random_crop(rng, pick(rng, assets.scans), size, width)
    strip = 1 - (1 - strip) * np.float32(rng.uniform(0.5, 1))
    return cv2.copyMakeBorder(strip, 0, 0, 0, size - width, cv2.BORDER_REFLECT)
