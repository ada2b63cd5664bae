"""Pictures without glare, of what is easily taken for it."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from curriculum.crumpled import crumpled
from curriculum.pages import as_magazine
from curriculum.spreads import spread
from shr_tf.synth import Assets
from shr_tf.synth.assets import random_crop
from shr_tf.synth.backdrops import backdrop, cut_out, sky
from shr_tf.synth.camera import any_exposure, photograph
from shr_tf.synth.chance import (
    blur,
    colour,
    coloured,
    log_uniform,
    mix,
    pick,
    saturating,
    smooth_noise,
    tint,
)
from shr_tf.synth.documents import document_scene
from shr_tf.synth.layouts import page, receipt
from shr_tf.synth.objects import object_scene, still_life
from shr_tf.synth.scene import Scene


def without_glare(rng: Generator, size: int, assets: Assets) -> np.ndarray:
    choice = rng.random()
    if choice < 0.27:
        picture = _landscape(rng, size, assets)
    elif choice < 0.46:
        picture = _sunlit(rng, assets.picture(rng, size, size))
    elif choice < 0.62:
        subject = _sunlit(rng, assets.picture(rng, size, size))
        behind = pick(rng, (backdrop, _bright_clouds))(rng, size, assets)
        picture = mix(behind, subject, cut_out(rng, size))
    elif choice < 0.69:
        picture = _faint_scan(rng, size, assets)
    elif choice < 0.74:
        picture = document_scene(rng, size, pick(rng, (assets, replace(assets, scans=())))).clean
        picture = as_magazine(rng, picture, assets) if rng.random() < 0.5 else picture
    elif choice < 0.78:
        picture = pick(rng, (spread, crumpled))(rng, size, assets).clean
    elif choice < 0.94:
        picture = still_life(rng, size, assets, studio_share=0.9).clean
    else:
        picture = object_scene(rng, size, assets).clean
    return photograph(rng, Scene(picture, np.zeros_like(picture)), any_exposure(rng)).clean


def _landscape(rng: Generator, size: int, assets: Assets) -> np.ndarray:
    """Bright sky behind trees. Between the leaves it sparkles, as the rim of a highlight does."""
    shape = (size, size)
    below = np.linspace(0, 1, size, dtype=np.float32)[:, None] - rng.uniform(0.05, 0.5)
    ridge = below + smooth_noise(rng, shape, size * 0.3) * log_uniform(rng, 0.04, 0.4)
    twigs = smooth_noise(rng, shape, log_uniform(rng, 1, 4), pick(rng, (1, 1, 3)))
    boughs = smooth_noise(rng, shape, log_uniform(rng, 4, 16))
    depth = ridge / log_uniform(rng, 0.004, 0.04) + twigs + boughs * rng.uniform(0.3, 1)
    cover = blur(np.clip(depth * log_uniform(rng, 0.12, 1.2), 0, 1), 0.5)

    heavens = pick(rng, (sky, sky, _bright_clouds))(rng, size, assets)
    # Near white, a tone curve leaves clouds only faint detail, as a veil would.
    billows = sum(smooth_noise(rng, shape, size / n, 2) / n**0.7 for n in (5, 12, 30))
    overcast = coloured(1 - np.abs(billows) * rng.uniform(0.05, 0.5), np.ones(3, np.float32))
    bank = smooth_noise(rng, shape, size * 0.6) * 0.6 + billows + rng.uniform(0.2, 0.9)
    heavens = mix(heavens, overcast, np.clip(bank, 0, 1, dtype=np.float32))
    heavens *= tint(rng, 0.1) * np.float32(rng.uniform(0.92, 1.12) / heavens.max())
    leaves = coloured(np.exp((boughs - twigs) * rng.uniform(0.05, 0.25)), colour(rng, (0.1, 0.7)))
    leaves = pick(rng, (leaves, leaves, assets.picture(rng, *shape)))
    leaves = leaves * np.float32(rng.uniform(0.15, 0.55))
    cover *= 1 - rng.uniform(0, 0.3) ** 2  # Haze.
    picture = np.sqrt(mix(np.square(heavens), np.square(leaves), cover), dtype=np.float32)
    shore = below - rng.uniform(0, 0.3) + smooth_noise(rng, shape, size) * 0.03
    return mix(picture, assets.picture(rng, *shape), np.clip(shore * size, 0, 1, dtype=np.float32))


def _sunlit(rng: Generator, picture: np.ndarray) -> np.ndarray:
    """Sometimes, patches of sun. They multiply, and so keep the colour and contrast below."""
    if rng.random() < 0.7:
        return picture
    size = len(picture)
    field = smooth_noise(rng, picture.shape, size * log_uniform(rng, 0.08, 0.5), pick(rng, (1, 4)))
    sun = np.clip((field - rng.uniform(0.3, 1.3)) * log_uniform(rng, 1, 12), 0, 1)
    return mix(picture * np.float32(rng.uniform(0.5, 0.9)), picture * np.float32(1.2), sun)


def _bright_clouds(rng: Generator, size: int, assets: Assets) -> np.ndarray:
    """A sky whose contrast is raised, so that its brightest clouds stand out as glare does."""
    clouds = np.clip(sky(rng, size, assets), 0, None)
    clouds = (clouds / clouds.max()) ** np.float32(log_uniform(rng, 1, 3))
    return cv2.transform(clouds, saturating(rng.uniform(0.2, 0.9)) * rng.uniform(0.6, 1.1))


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
