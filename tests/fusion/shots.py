"""Shots of one invented sheet, each with its own viewpoint, exposure and glare."""

from functools import cache

import cv2
import numpy as np

from shr_tf.inference.cleaner import Cleaner
from shr_tf.synth import Assets
from shr_tf.synth.camera import GammaCurve
from shr_tf.synth.chance import blur, smooth_noise
from shr_tf.synth.layouts import LAYOUTS

CURVE = GammaCurve(2.2)
# A model that sees no glare, so that every change is the work of fusion.
BLIND = Cleaner(lambda batch: {"image": batch, "mask": batch[..., :1] * 0}, 1, 512)


def on_desk(pixels, margin=20):
    border = ((margin, margin), (margin, margin), (0, 0))
    return np.pad(blur(pixels, 0.6) * np.float32(0.85), border, constant_values=0.25)


@cache
def sheet(layout="page", seed=0, width=400):
    return on_desk(LAYOUTS[layout](np.random.default_rng(seed), width, Assets()).pixels)


def spot(scene, x, y, radius=0.1):
    """A bell of height one. Its place and size are shares of the scene's."""
    height, width = scene.shape[:2]
    rows, columns = np.indices((height, width), np.float32)
    return np.exp(-((columns - x * width) ** 2 + (rows - y * height) ** 2) / (radius * width) ** 2)


def lamp(scene, x, y, radius=0.1):
    """Reflected light that clips the sensor in its middle."""
    return 2 * spot(scene, x, y, radius)[..., None]


def finger(scene, x, y, colour=(0.62, 0.42, 0.33)):
    """The scene with a finger from its bottom edge up to (x, y), and where that is."""
    height, width = scene.shape[:2]
    cover = np.zeros((height, width), np.float32)
    cv2.line(cover, (int(x * width), int(y * height)), (int(x * width), height), 1, width // 8)
    alpha = blur(cover, 1.5)[..., None]
    return scene * (1 - alpha) + np.float32(colour) * alpha, cover > 0


def shoot(scene, glare=0.0, *, seed=None, exposure=1.0, bend=0.0):
    """A uint8 photo. With a seed, it is from another viewpoint, in light of another colour."""
    rng = np.random.default_rng(1000 if seed is None else seed)
    light = (CURVE.to_light(scene) + glare) * exposure
    height, width = scene.shape[:2]
    if seed is not None:
        falloff = np.exp(0.08 * smooth_noise(rng, scene.shape, 1.5 * width))
        light = light * falloff[..., None] * rng.uniform(0.92, 1.08, 3)
    image = CURVE.to_value(light).astype(np.float32)
    if seed is not None:
        corners = np.float32([(0, 0), (width, 0), (width, height), (0, height)])
        moved = corners + (corners - corners.mean(axis=0)) * rng.uniform(0, 0.16, (4, 2))
        grid = np.dstack(np.indices((height, width), np.float32)[::-1])
        places = cv2.perspectiveTransform(
            grid, cv2.getPerspectiveTransform(corners, np.float32(moved))
        )
        places[..., 1] += bend * np.sin(grid[..., 0] / width * 5)
        places[..., 0] += bend * np.sin(grid[..., 1] / height * 4) / 2
        image = cv2.remap(image, places, None, cv2.INTER_LANCZOS4, None, cv2.BORDER_REPLICATE)
    noisy = image * 255 + rng.normal(0, 1, (height, width, 1))
    return np.rint(noisy).clip(0, 255).astype(np.uint8)


def glare_of(shot, truth):
    return (shot.astype(int) - truth).mean(axis=2) > 8


def psnr(image, truth, where):
    return 10 * np.log10(255**2 / np.mean((image[where].astype(float) - truth[where]) ** 2))
