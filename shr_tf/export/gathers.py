"""Two TensorFlow functions restated as gathers, which LiteRT can hold."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any
from unittest.mock import patch

import tensorflow as tf

_tensorflow_repeat = tf.repeat


def as_gathers() -> AbstractContextManager[object]:
    """Within this, tracing uses the functions below. Training keeps TensorFlow's faster ones."""
    return patch.multiple(tf, roll=_roll, repeat=_repeat)


def _roll(tensor: tf.Tensor, shift: int | Sequence[int], axis: int | Sequence[int]) -> tf.Tensor:
    """LiteRT has no such operation."""
    for step, along in zip(tf.nest.flatten(shift), tf.nest.flatten(axis), strict=True):
        length = tf.shape(tensor)[along]
        tensor = tf.gather(tensor, (tf.range(length) - step) % length, axis=along)
    return tensor


def _repeat(tensor: tf.Tensor, repeats: Any, axis: int | None = None) -> tf.Tensor:
    """After TensorFlow's, as in `UpSampling2D`, the converter forgets the number of channels."""
    if axis is None or not isinstance(repeats, int):
        return _tensorflow_repeat(tensor, repeats, axis)
    return tf.gather(tensor, tf.range(tf.shape(tensor)[axis] * repeats) // repeats, axis=axis)
