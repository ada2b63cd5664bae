"""The real part of the 2-D Fourier transform of a real map, as matrix products.

At the network's sizes these are as fast as an FFT with its transposes and complex copies, and
they need no operation that ONNX or LiteRT lacks.
"""

import math

from keras import KerasTensor as Tensor
from keras import ops


def half_spectrum(features: Tensor) -> Tensor:
    """The distinct values of `real(fft2(features))`, as (batch, frequencies, channels).

    The real part is the same at (u, v) and (-u, -v), so about half of it is enough. That half
    is listed as (u, v) and then (u, -v), for u and v from zero to half their side.
    """
    batch, height, width, channels = ops.shape(features)
    rows = ops.reshape(features, (batch, height, width * channels))

    def project(down: Tensor, across: Tensor) -> Tensor:
        columns = ops.reshape(ops.einsum("uy,byx->bux", down, rows), (-1, width, channels))
        return ops.reshape(ops.matmul(across, columns), (batch, -1, channels))

    down, across = _angles(height), _angles(width)
    cosines = project(ops.cos(down), ops.cos(across))
    sines = project(ops.sin(down), ops.sin(across))
    return ops.concatenate([cosines - sines, cosines + sines], axis=1)  # cos(a + b), cos(a - b)


def whole_spectrum(half: Tensor, height: Tensor | int, width: Tensor | int) -> Tensor:
    """Lay out what `half_spectrum` lists as a map, with its frequencies in an FFT's order."""
    u, v = ops.arange(height)[:, None], ops.arange(width)[None]
    opposite_signs = ops.cast(ops.logical_xor(2 * u > height, 2 * v > width), "int32")
    row = opposite_signs * (height // 2 + 1) + ops.minimum(u, height - u)
    return ops.take(half, row * (width // 2 + 1) + ops.minimum(v, width - v), axis=1)


def _angles(length: Tensor | int) -> Tensor:
    # Whole turns are removed while the numbers are still exact.
    steps = ops.arange(length // 2 + 1)[:, None] * ops.arange(length) % length
    return ops.cast(steps, "float32") * (2 * math.pi / ops.cast(length, "float32"))
