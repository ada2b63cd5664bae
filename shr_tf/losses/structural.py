"""Structural similarity (Wang et al., 2004), with its 11 x 11 Gaussian window.

The values are scikit-image's with `gaussian_weights=True, use_sample_covariance=False`.
Images are (batch, height, width, channels) in 0..1.
"""

import numpy as np
from keras import KerasTensor as Tensor
from keras import ops

from shr_tf.errors import ShrError

RADIUS = 5
WINDOW = 2 * RADIUS + 1
SIGMA = 1.5
LUMINANCE_FLOOR, CONTRAST_FLOOR = 0.01**2, 0.03**2


def ssim_map(target: Tensor, result: Tensor) -> Tensor:
    """The similarity around each pixel and channel, less a border of `RADIUS` pixels."""
    x, y = ops.cast(target, "float32"), ops.cast(result, "float32")
    height, width = x.shape[1:3]
    if any(side is not None and side < WINDOW for side in (height, width)):
        raise ShrError(f"SSIM needs at least {WINDOW}x{WINDOW} pixels, got {width}x{height}")
    # Centred values lose fewer digits when the variances are found by subtraction.
    x, y = x - 0.5, y - 0.5
    mean_x, mean_y = _blur(x), _blur(y)
    variances = _blur(x * x + y * y) - (mean_x * mean_x + mean_y * mean_y)
    covariance = _blur(x * y) - mean_x * mean_y
    mean_x, mean_y = mean_x + 0.5, mean_y + 0.5
    luminance = (2 * mean_x * mean_y + LUMINANCE_FLOOR) / (
        mean_x * mean_x + mean_y * mean_y + LUMINANCE_FLOOR
    )
    return luminance * (2 * covariance + CONTRAST_FLOOR) / (variances + CONTRAST_FLOOR)


def ssim(target: Tensor, result: Tensor) -> Tensor:
    """One similarity an image: 1 for equal images, and less the more they differ."""
    return ops.mean(ssim_map(target, result), axis=(1, 2, 3))


def structural_dissimilarity(target: Tensor, result: Tensor) -> Tensor:
    return 1 - ops.mean(ssim(target, result))


def _blur(image: Tensor) -> Tensor:
    taps = np.exp(-0.5 * (np.arange(-RADIUS, RADIUS + 1) / SIGMA) ** 2)
    taps = np.outer(taps / taps.sum(), np.ones(image.shape[-1])).astype(np.float32)
    down = ops.depthwise_conv(image, taps[:, None, :, None])
    return ops.depthwise_conv(down, taps[None, :, :, None])
