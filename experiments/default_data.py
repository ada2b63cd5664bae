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
from shr_tf.synth.camera import any_exposure, photograph
from shr_tf.synth.chance import pick
from shr_tf.synth.documents import document_scene
from shr_tf.synth.objects import object_scene
from shr_tf.synth.scene import Scene

# The model meets pictures of up to 512 pixels unscaled, so it trains at all these sizes.
SIZE_SHARES = {128: 1, 256: 2, 512: 2}
GLARE_FREE_SHARE = 0.25
GREY_SHARE = 0.08


def find_assets(photos: list[Path], scans: list[Path], lighting: Path | None) -> Assets:
    return Assets(
        scans=[path for folder in scans for path in find_images(folder)],
        photos=[path for folder in photos for path in find_images(folder)],
        environments=sorted(lighting.glob("*.hdr")) if lighting else (),
    )


def make_pair(rng: Generator, size: int, assets: Assets) -> np.ndarray:
    """The glare image and the clean one, as six uint8 channels."""
    glare_free = rng.random() < GLARE_FREE_SHARE
    choice = rng.random()
    if glare_free and rng.random() < 0.55:
        photo = assets.picture(rng, size, size)
        scene = Scene(photo, np.zeros_like(photo))
    elif choice < (0.2 if glare_free else 0.06):
        scene = document_scene(rng, size, assets)
    elif choice < (0.55 if size == 512 else 0.27):
        scene = document_scene(rng, size, replace(assets, scans=()))
    else:
        scene = object_scene(rng, size, assets)
    if glare_free:
        scene = replace(scene, specular=np.zeros_like(scene.specular))

    sample = photograph(rng, scene, any_exposure(rng))
    shots = [sample.glare, sample.clean]
    if rng.random() < GREY_SHARE:
        shots = [cv2.merge([cv2.cvtColor(shot, cv2.COLOR_RGB2GRAY)] * 3) for shot in shots]
    return cv2.merge(shots)


def sizes_within(chunk_side: int) -> list[int]:
    return [size for size in SIZE_SHARES if size <= chunk_side]


def produce_chunks(queue: Queue, assets: Assets, chunk_side: int, seed: int, worker: int) -> None:
    """Fill `queue` with stacks of pairs, each of one size and `chunk_side`² pixels in all."""
    cv2.setNumThreads(1)
    sizes = [size for size in sizes_within(chunk_side) for _ in range(SIZE_SHARES[size])]
    for index in itertools.count():
        rng = np.random.default_rng([seed, worker, index])
        size = pick(rng, sizes)
        # Few photos a chunk, so that each is decoded once and cropped many times.
        few = replace(assets, photos=[pick(rng, assets.photos) for _ in range(32)])
        queue.put(np.stack([make_pair(rng, size, few) for _ in range(chunk_side**2 // size**2)]))
