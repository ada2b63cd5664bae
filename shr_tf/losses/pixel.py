"""Losses on pixel values and their neighbours."""

from keras import KerasTensor as Tensor
from keras import ops


def mean_absolute_error(target: Tensor, result: Tensor) -> Tensor:
    return ops.mean(ops.abs(result - target))


def neighbour_differences(image: Tensor) -> tuple[Tensor, Tensor]:
    return image[:, 1:] - image[:, :-1], image[:, :, 1:] - image[:, :, :-1]


def total_variation(image: Tensor) -> Tensor:
    """The mean absolute difference of vertical neighbours, plus that of horizontal ones."""
    down, across = neighbour_differences(image)
    return ops.mean(ops.abs(down)) + ops.mean(ops.abs(across))
