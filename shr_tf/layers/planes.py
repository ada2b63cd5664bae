"""Cells of 2x2 pixels as planes of shape (batch, pixel of the cell, channel, cell).

Arithmetic is done on these, since broadcasting along a last axis of three is several times slower.
"""

from collections.abc import Sequence
from typing import Any

from keras import KerasTensor as Tensor
from keras import layers, ops


def to_planes(cells: Tensor, pixels: int = 4) -> Tensor:
    batch, rows, columns, channels = ops.shape(cells)
    planes = ops.transpose(cells, (0, 3, 1, 2))
    return ops.reshape(planes, (batch, pixels, channels // pixels, rows * columns))


def to_cells(planes: Tensor, size: Sequence[Any]) -> Tensor:
    batch, pixels, channels, _ = ops.shape(planes)
    return ops.transpose(ops.reshape(planes, (batch, pixels * channels, *size)), (0, 2, 3, 1))


def to_image(planes: Tensor, size: Sequence[Any]) -> Tensor:
    """As `depth_to_space`, which ONNX Runtime takes twice as long over."""
    batch, _, channels, _ = ops.shape(planes)
    rows, columns = size
    halves = ops.reshape(to_cells(planes, size), (batch * rows, columns, 2, 2 * channels))
    return ops.reshape(ops.swapaxes(halves, 1, 2), (batch, 2 * rows, 2 * columns, channels))


def cell_means(cells: Tensor, side: int) -> Tensor:
    """The mean of each channel, over the pixels of `side` by `side` cells."""
    first, second, third, fourth = ops.split(ops.average_pool(cells, side, side), 4, axis=-1)
    return (first + second + third + fourth) / 4


def enlarge(maps: Tensor, factor: int = 2) -> Tensor:
    return layers.UpSampling2D(factor, interpolation="bilinear", dtype="float32")(maps)


def enlarged_planes(maps: Tensor, factor: int) -> Tensor:
    """Coarser maps, with one value for all the pixels of a cell."""
    return to_planes(enlarge(maps, factor), 1)


def peak(planes: Tensor) -> Tensor:
    return ops.max(planes, axis=(1, 2, 3), keepdims=True)


def ramp(values: Tensor, start: float, end: float) -> Tensor:
    return ops.clip((values - start) / (end - start), 0.0, 1.0)
