"""Fine detail at even contrast, so that print looks the same under a veil as beside it."""

import keras
import numpy as np
from keras import KerasTensor as Tensor
from keras import ops

from shr_tf.layers.planes import cell_means, enlarged_planes, to_cells, to_planes

# Brightness and two differences of colour. White light, sparkle included, adds only to the first.
OPPONENTS = np.array([[1, 1, 1], [1, -1, 0], [0.6, 0.6, -1.2]], np.float32) / 3
COLOURS_TOGETHER = np.array([[1, 0, 0], [0, 1, 1], [0, 1, 1]], np.float32)  # One spread for both.
MEAN_CELLS, SPREAD_CELLS = 4, 8  # The windows, in cells of 2x2 pixels.
FAINTEST = 0.003  # Detail under this is rounding, and stays faint.


def even_contrast(cells: Tensor) -> Tensor:
    """Three channels for each pixel of the RGB `cells`: zero mean and unit spread, locally."""
    size = ops.shape(cells)[1:3]
    light = ops.matmul(OPPONENTS, ops.square(to_planes(cells)))  # Squares undo the gamma.
    detail = light - enlarged_planes(cell_means(to_cells(light, size), MEAN_CELLS), MEAN_CELLS)
    variance = cell_means(to_cells(ops.square(detail), size), SPREAD_CELLS)
    spread = ops.sqrt(ops.matmul(variance, COLOURS_TOGETHER) + FAINTEST**2)
    return to_cells(detail / enlarged_planes(spread, SPREAD_CELLS), size)


class Trace(keras.Layer):
    """The detail along one direction of colour, which `weights` choose for each 4x4 pixels.

    Ink may differ from its paper in any direction. Traced along that, all print looks alike.
    """

    def call(self, detail: Tensor, weights: Tensor) -> Tensor:
        first, second, third = ops.split(to_planes(detail) * enlarged_planes(weights, 2), 3, axis=2)
        return to_cells(first + second + third, ops.shape(detail)[1:3])

    def compute_output_spec(self, detail: Tensor, weights: Tensor) -> Tensor:
        return Tensor((*detail.shape[:-1], 4))
