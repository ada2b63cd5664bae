"""Small data sets on disk whose scores can be worked out by other means."""

import numpy as np
from PIL import Image
from skimage.metrics import structural_similarity


def write_pair(folder, name, glare, clean):
    for kind, pixels in (("input", glare), ("target", clean)):
        (folder / kind).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / kind / f"{name}.png")


def write_spots(folder, count, side=32, seed=0):
    """Noise near mid-grey under a white band of growing height, which halving nearly removes."""
    rng = np.random.default_rng(seed)
    images = []
    for index in range(count):
        clean = rng.integers(110, 146, (side, side, 3), np.uint8)
        glare = clean.copy()
        glare[: 6 + index % 20] = 255
        write_pair(folder, f"{index:03}", glare, clean)
        images.append((glare, clean))
    return images


def reference_ssim(target, result, **options):
    options = {"gaussian_weights": True, "use_sample_covariance": False, **options}
    return structural_similarity(target, result, channel_axis=2, **options)
