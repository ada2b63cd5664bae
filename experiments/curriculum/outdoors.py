"""Skies. A bright cloud has the clipped core and soft rim of a highlight, and must stay."""

import cv2
import numpy as np
from numpy.random import Generator

from curriculum.library import Library
from shr_tf.synth import Assets
from shr_tf.synth.assets import material
from shr_tf.synth.backdrops import sky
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


def outdoors(rng: Generator, size: int, library: Library) -> np.ndarray:
    views = Assets(photos=library.scenery or library.photos)
    if rng.random() < 0.55:
        view = _woods(rng, size, views)
    else:
        view = views.picture(rng, size, size)
        view = _with_foreground(rng, view, views) if rng.random() < 0.5 else view
    if rng.random() < 0.75:
        view = _with_sunlit_cloud(rng, view)
    if rng.random() < 0.6:  # Lens and film spread some of the sky over what stands before it.
        light = np.square(view)
        glow = np.maximum(blur(light, log_uniform(rng, 1.5, 12)) - light, 0)
        view = np.sqrt(light + glow * rng.uniform(0.05, 0.4))
    fog, cast = rng.uniform(0, 0.5) ** 2, tint(rng, 0.08) ** np.float32(rng.uniform(0, 1))
    cast *= colour(rng, (0, 0.15), (1, 1))  # Film and its scans are seldom neutral.
    return cv2.transform(view * np.float32(1 - fog) + np.float32(fog), np.diag(cast / cast.max()))


def _with_foreground(rng: Generator, view: np.ndarray, views: Assets) -> np.ndarray:
    """The view drawn up towards the top, above sand, water or another view's ground."""
    size = len(view)
    rows = round(size * rng.uniform(0.2, 0.7))
    far = cv2.resize(view[: max(rows, size * 2 // 3)], (size, rows), interpolation=cv2.INTER_AREA)
    near = cv2.resize(views.picture(rng, size, size)[size * 2 // 3 :], (size, size))
    near = pick(rng, (near, material(rng, size, size)))
    shore = np.arange(size, dtype=np.float32)[:, None] - rows * 0.9
    shore = shore + smooth_noise(rng, view.shape, size * 0.4) * rows * 0.04
    far = cv2.copyMakeBorder(far, 0, size - rows, 0, 0, cv2.BORDER_REFLECT)
    return mix(far, near, np.clip(shore * log_uniform(rng, 0.1, 1), 0, 1))


def _with_sunlit_cloud(rng: Generator, view: np.ndarray) -> np.ndarray:
    """Part of the sky brought up to white. What stands dark before the sky keeps its tone."""
    size, grey = len(view), view.mean(axis=-1)
    level = np.quantile(grey[: size // 8], 0.7)
    is_sky = np.clip((grey / (level + 0.01) - rng.uniform(0.5, 0.75)) * 5, 0, 1, dtype=np.float32)
    y, x = np.indices(grey.shape, np.float32) / size
    height, width = log_uniform(rng, 0.08, 0.35), log_uniform(rng, 0.15, 0.7)
    distance = ((y - rng.uniform(0, 0.15)) / height) ** 2 + ((x - rng.random()) / width) ** 2
    billows = sum(smooth_noise(rng, grey.shape, size / n, 2) / n**0.6 for n in (8, 20, 50))
    cloud = np.exp(-distance) * (1 + billows * rng.uniform(0.1, 1)) * rng.uniform(0.8, 1.6)
    return mix(view, 1.03, np.clip(cloud, 0, 1, dtype=np.float32) * is_sky)


def _woods(rng: Generator, size: int, assets: Assets) -> np.ndarray:
    """Bright sky behind trees. Between the leaves it sparkles, as the rim of a highlight does."""
    shape = (size, size)
    below = np.linspace(0, 1, size, dtype=np.float32)[:, None] - log_uniform(rng, 0.05, 0.4)
    ridge = below + smooth_noise(rng, shape, size * 0.3) * log_uniform(rng, 0.01, 0.15)
    nearer = smooth_noise(rng, (1, size), size * 0.3) - rng.uniform(0, 1.5)
    ridge += np.clip(nearer * log_uniform(rng, 0.2, 2), 0, 0.5)  # These fill the frame's height.
    twigs = smooth_noise(rng, shape, log_uniform(rng, 1, 4), pick(rng, (1, 1, 3)))
    if rng.random() < 0.65:  # Firs, reeds and masts.
        rows, columns = (round(size / log_uniform(rng, *cell)) for cell in ((5, 25), (1.2, 3.5)))
        spires = rng.standard_normal((rows, columns), np.float32)
        twigs = twigs * 0.5 + cv2.resize(spires, shape, interpolation=cv2.INTER_CUBIC)
    boughs = smooth_noise(rng, shape, log_uniform(rng, 4, 16))
    depth = ridge / log_uniform(rng, 0.003, 0.025) + twigs + boughs * rng.uniform(0.1, 0.8)
    # Light thins out through the crowns, with the long tail that a highlight has too.
    cover = blur(
        1 - (1 + np.maximum(depth, 0) * log_uniform(rng, 0.15, 1)) ** -rng.uniform(1.2, 4), 0.5
    )

    heavens = pick(rng, (sky, sky, bright_clouds))(rng, size, assets)
    # Near white, a tone curve leaves clouds only faint detail, as a veil would.
    billows = sum(smooth_noise(rng, shape, size / n, 2) / n**0.7 for n in (5, 12, 30))
    overcast = coloured(1 - np.abs(billows) * rng.uniform(0.05, 0.5), np.ones(3, np.float32))
    bank = smooth_noise(rng, shape, size * 0.6) * 0.6 + billows + rng.uniform(0.2, 0.9)
    heavens = mix(heavens, overcast, np.clip(bank, 0, 1, dtype=np.float32))
    heavens *= tint(rng, 0.1) * np.float32(rng.uniform(0.92, 1.12) / heavens.max())
    green = np.array([rng.uniform(0.6, 1.1), 1, rng.uniform(0.5, 1)], np.float32)
    foliage = np.exp((boughs - twigs) * rng.uniform(0.03, 0.22))
    leaves = coloured(foliage, pick(rng, (green, green, colour(rng, (0.1, 0.7), (0.6, 1)))))
    leaves = pick(rng, (leaves, leaves, leaves, assets.picture(rng, *shape)))
    leaves = leaves * np.float32(rng.uniform(0.15, 0.5))
    cover *= 1 - rng.uniform(0, 0.3) ** 2  # Haze.
    picture = np.sqrt(mix(np.square(heavens), np.square(leaves), cover), dtype=np.float32)
    shore = below - log_uniform(rng, 0.03, 0.3) + smooth_noise(rng, shape, size) * 0.03
    ground = pick(rng, (assets.picture(rng, *shape), np.sqrt(material(rng, *shape).clip(0))))
    return mix(picture, ground, np.clip(shore * size, 0, 1, dtype=np.float32))


def bright_clouds(rng: Generator, size: int, assets: Assets) -> np.ndarray:
    """A sky whose contrast is raised, so that its brightest clouds stand out as glare does."""
    clouds = np.clip(sky(rng, size, assets), 0, None)
    clouds = (clouds / clouds.max()) ** np.float32(log_uniform(rng, 1, 3))
    return cv2.transform(clouds, saturating(rng.uniform(0.2, 0.9)) * rng.uniform(0.6, 1.1))
