"""Seeded samples, and folders of them."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np

from shr_tf.errors import ShrError
from shr_tf.files import atomic, write_json
from shr_tf.synth.assets import Assets
from shr_tf.synth.camera import any_exposure, metered_exposure, photograph
from shr_tf.synth.documents import ANY_HABITS, Habits, document_scene
from shr_tf.synth.objects import object_scene
from shr_tf.synth.scene import Sample
from shr_tf.terminal import track

KINDS = ("documents", "objects")
SMALLEST_SIZE, LARGEST_SIZE = 32, 4096
LABELS_FORMAT_VERSION = 1
# Fainter glare is drawn again. On documents it is as strong as in SD1.
FAINTEST_PSNR = {"documents": 22.0, "objects": 40.0}
ATTEMPTS = 100
NO_ASSETS = Assets()


def make_sample(
    index: int,
    kind: str = "documents",
    size: int = 512,
    seed: int = 0,
    assets: Assets = NO_ASSETS,
    habits: Habits = ANY_HABITS,
) -> Sample:
    """Sample number `index` of `seed`, which always has glare and depends on no other sample.

    `habits` narrows the layouts and lights of documents.
    """
    if kind not in KINDS:
        raise ShrError(f"unknown kind {kind!r}; choose from {', '.join(KINDS)}")
    if not SMALLEST_SIZE <= size <= LARGEST_SIZE:
        raise ShrError(f"the size must be from {SMALLEST_SIZE} to {LARGEST_SIZE}, not {size}")
    rng = np.random.default_rng([seed, index])
    for _ in range(ATTEMPTS):
        if kind == "documents":
            scene = document_scene(rng, size, assets, habits)
            exposure = metered_exposure(rng, scene)
        else:
            scene, exposure = object_scene(rng, size, assets), any_exposure(rng)
        sample = photograph(rng, scene, exposure)
        if sample.mask.any() and cv2.PSNR(sample.glare, sample.clean) < FAINTEST_PSNR[kind]:
            return sample
    raise ShrError("glare does not show on these backgrounds")


def write_samples(
    folder: Path,
    count: int,
    kind: str = "documents",
    size: int = 512,
    seed: int = 0,
    assets: Assets = NO_ASSETS,
    habits: Habits = ANY_HABITS,
) -> None:
    """Write PNGs to `input/`, `target/` and `mask/`, and any text with its boxes to `text/`."""

    def write(index: int) -> None:
        sample = make_sample(index, kind, size, seed, assets, habits)
        name = f"{kind}-{seed}-{index:06}"
        if sample.lines:
            lines = [asdict(line) for line in sample.lines]
            labels = {"format_version": LABELS_FORMAT_VERSION, "lines": lines}
            write_json(folder / "text" / f"{name}.json", labels)
        _write_png(folder / "mask" / f"{name}.png", sample.mask.astype(np.uint8) * 255)
        _write_png(folder / "target" / f"{name}.png", sample.clean[..., ::-1])
        _write_png(folder / "input" / f"{name}.png", sample.glare[..., ::-1])

    with ThreadPoolExecutor(os.process_cpu_count()) as pool:
        for _ in track(pool.map(write, range(count)), "Synthesising", count):
            pass


def _write_png(path: Path, bgr: np.ndarray) -> None:
    with atomic(path) as partial:
        partial.write_bytes(cv2.imencode(".png", bgr)[1].tobytes())
