"""PSNR and SSIM of uint8 RGB arrays, over the image and on either side of its highlight mask.

SSIM is that of `shr_tf.losses.structural`, on OpenCV's filter so that it needs no Keras.
"""

import math

import cv2
import numpy as np

from shr_tf.errors import ShrError

LEAST_ERROR = 1e-10  # Equal images score 100 dB, since infinity has no mean and no JSON.
RADIUS = 5
WINDOW = cv2.getGaussianKernel(2 * RADIUS + 1, 1.5)
STRIP_ROWS = 64  # A photo's float temporaries would otherwise take gigabytes.


def fidelity(target: np.ndarray, result: np.ndarray, mask: np.ndarray) -> dict[str, float]:
    """`psnr` and `ssim`, and each with `_inside` and `_outside` where that region has pixels."""
    similarity = ssim_map(target, result)
    inner = mask[RADIUS:-RADIUS, RADIUS:-RADIUS]
    scores = {"psnr": psnr(target, result), "ssim": float(similarity.mean(dtype=np.float64))}
    for side, inside in (("inside", True), ("outside", False)):
        if (region := mask == inside).any():
            scores[f"psnr_{side}"] = psnr(target, result, region)
        if (centres := inner == inside).any():
            scores[f"ssim_{side}"] = float(similarity[centres].mean(dtype=np.float64))
    return scores


def psnr(target: np.ndarray, result: np.ndarray, region: np.ndarray | None = None) -> float:
    """In decibels, from the mean squared error of all channels within the boolean `region`."""
    samples = target.size if region is None else 3 * np.count_nonzero(region)
    chosen = None if region is None else region.view(np.uint8)
    error = cv2.norm(target, result, cv2.NORM_L2SQR, chosen) / (samples * 255**2)
    return -10 * math.log10(max(error, LEAST_ERROR))


def ssim_map(target: np.ndarray, result: np.ndarray) -> np.ndarray:
    """The channels' mean similarity around each pixel, less a border of `RADIUS` pixels."""
    height, width, _ = target.shape
    check_size(height, width)
    tops = range(0, height - 2 * RADIUS, STRIP_ROWS)
    strips = [slice(top, top + STRIP_ROWS + 2 * RADIUS) for top in tops]
    return np.concatenate([_ssim_strip(target[rows], result[rows]) for rows in strips])


def check_size(height: int, width: int) -> None:
    if min(height, width) < (side := len(WINDOW)):
        raise ShrError(f"SSIM needs at least {side}x{side} pixels, got {width}x{height}")


def _ssim_strip(target: np.ndarray, result: np.ndarray) -> np.ndarray:
    # In terms of the sum and the difference, equal images score exactly 1 even in float32.
    total = np.add(target, result, dtype=np.float32) - 255
    difference = np.subtract(target, result, dtype=np.float32)
    mean_total, mean_difference = _blur(total), _blur(difference)
    shift = mean_difference**2
    total_variance = _blur(total**2) - mean_total**2
    difference_variance = _blur(difference**2) - shift
    brightness = (mean_total + 255) ** 2 + 2 * (0.01 * 255) ** 2
    contrast = total_variance + 2 * (0.03 * 255) ** 2
    similarity = (brightness - shift) * (contrast - difference_variance)
    similarity /= (brightness + shift) * (contrast + difference_variance)
    return (similarity[..., 0] + similarity[..., 1] + similarity[..., 2]) / 3


def _blur(image: np.ndarray) -> np.ndarray:
    return cv2.sepFilter2D(image, -1, WINDOW, WINDOW)[RADIUS:-RADIUS, RADIUS:-RADIUS]
