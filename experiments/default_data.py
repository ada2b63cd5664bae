"""The endless stream of synthetic pairs that the bundled model trains on."""

import itertools
from dataclasses import replace
from multiprocessing.queues import Queue
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from shr_tf.images import find_images
from shr_tf.synth import Assets
from shr_tf.synth.assets import find_environments, random_crop
from shr_tf.synth.backdrops import backdrop, cut_out, sky
from shr_tf.synth.camera import any_exposure, metered_exposure, photograph
from shr_tf.synth.chance import blur, log_uniform, mix, pick, saturating, smooth_noise, tint
from shr_tf.synth.documents import Habits, document_scene
from shr_tf.synth.layouts import page, receipt
from shr_tf.synth.objects import object_scene, still_life
from shr_tf.synth.scene import Scene

# The model meets pictures of up to 512 pixels unscaled, so it trains at all these sizes. Small
# ones give the most scenes for the arithmetic, and only large ones hold legible text.
SIZES = (128, 256, 512, 256)
DOCUMENT_SHARES = {128: 0.08, 256: 0.4, 512: 0.45}
GLARE_FREE_SHARES = {128: 0.16, 256: 0.27, 512: 0.36}
GREY_SHARE = 0.08
VIVID_SHARE = 0.25
FADED_SHARE = 0.25
RETOUCHED_SHARE = 0.3
TONED_SHARE = 0.2
DIM_SHARE = 0.08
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
        shots = [_without_glare(rng, size, assets)] * 2
    elif rng.random() < DOCUMENT_SHARES[size]:
        shots = _document(rng, size, assets)
    else:
        sample = photograph(rng, object_scene(rng, size, assets), any_exposure(rng))
        shots = [sample.glare, sample.clean]
    return cv2.merge(_edit(rng, shots))


def _edit(rng: Generator, shots: list[np.ndarray]) -> list[np.ndarray]:
    """What becomes of a photo after the sensor, done to both shots alike."""
    if rng.random() < RETOUCHED_SHARE:  # Sharpened by the camera, or softened by resizing.
        sigma, amount = rng.uniform(0.6, 1.8), rng.uniform(-1, 1)
        shots = [cv2.addWeighted(s, 1 + amount, blur(s, sigma), -amount, 0) for s in shots]
    if rng.random() < VIVID_SHARE:  # A bright colour then has a channel clipped without any glare.
        matrix = saturating(rng.uniform(1, 1.8)) * rng.uniform(1, 1.3)
        shots = [cv2.transform(shot, matrix) for shot in shots]
    if rng.random() < GREY_SHARE:
        shots = [cv2.merge([cv2.cvtColor(shot, cv2.COLOR_RGB2GRAY)] * 3) for shot in shots]
    if rng.random() < TONED_SHARE:
        curve = np.rint(255 * np.linspace(0, 1, 256) ** log_uniform(rng, 0.6, 1.6))
        shots = [cv2.LUT(shot, curve.astype(np.uint8)) for shot in shots]
    if rng.random() < DIM_SHARE:
        gain = rng.uniform(0.25, 0.9)
        shots = [cv2.convertScaleAbs(shot, alpha=gain) for shot in shots]
    elif rng.random() < FADED_SHARE:  # Edited photos reach neither black nor white.
        cast = tint(rng, 0.08) ** rng.integers(2)
        black, white = rng.uniform(0, 25), rng.uniform(220, 255) * cast / cast.max()
        levels = np.column_stack([np.diag((white - black) / 255), [black] * 3])
        shots = [cv2.transform(shot, levels) for shot in shots]
    return shots


def _without_glare(rng: Generator, size: int, assets: Assets) -> np.ndarray:
    choice = rng.random()
    if choice < 0.3:
        picture = _sunlit(rng, assets.picture(rng, size, size))
    elif choice < 0.56:
        subject = _sunlit(rng, assets.picture(rng, size, size))
        behind = pick(rng, (backdrop, _bright_clouds))(rng, size, assets)
        picture = mix(behind, subject, cut_out(rng, size))
    elif choice < 0.65:
        picture = _faint_scan(rng, size, assets)
    elif choice < 0.71:
        picture = document_scene(rng, size, pick(rng, (assets, replace(assets, scans=())))).clean
    elif choice < 0.94:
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
