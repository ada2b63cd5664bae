"""What DHAN-SHR's layers share: a base class, its convolutions, and its two layouts."""

import math
from typing import Any, Literal, get_args

import keras
from keras import KerasTensor as Tensor
from keras import ops

from shr_tf.errors import ShrError

Shape = tuple[Any, ...]

# The authors' released code departs from their paper, and their weights need the departures.
Layout = Literal["paper", "released"]


def check_layout(layout: Layout) -> Layout:
    if layout not in get_args(Layout):
        raise ShrError(f"layout must be 'paper' or 'released', got {layout!r}")
    return layout


class FeatureLayer(keras.Layer):
    """A layer on (batch, height, width, channels) that by default keeps the shape."""

    def add_kernel(self, name: str, *shape: int, fan_in: int | None = None) -> keras.Variable:
        """A weight that starts as PyTorch's do, which the paper's recipe was tuned for."""
        bound = (fan_in or math.prod(shape[:-1])) ** -0.5
        return self.add_weight(shape, keras.initializers.RandomUniform(-bound, bound), name=name)

    def add_part[Part: keras.Layer](
        self, kind: type[Part], name: str, shape: Shape, **options: Any
    ) -> Part:
        """A built sublayer with this layer's precision."""
        part = kind(name=name, dtype=self.dtype_policy, **options)
        part.build(shape)
        return part

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape


@keras.saving.register_keras_serializable("shr_tf")
class Projections(FeatureLayer):
    """`count` maps, each a 1x1 convolution and then a depthwise 3x3, with the input's shape.

    This equals one wide convolution whose result is split. Splitting the kernel copies less.
    """

    def __init__(self, count: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.count = count

    def build(self, input_shape: Shape) -> None:
        total = self.count * input_shape[-1]
        self.pointwise = self.add_kernel("pointwise", input_shape[-1], total)
        self.depthwise = self.add_kernel("depthwise", 3, 3, total, 1, fan_in=9)

    def call(self, features: Tensor) -> list[Tensor]:
        mixes = ops.split(self.pointwise, self.count, axis=1)
        filters = ops.split(self.depthwise, self.count, axis=2)
        return [
            ops.depthwise_conv(conv1x1(features, mix), kernel, 1, "same", "channels_last")
            for mix, kernel in zip(mixes, filters, strict=True)
        ]

    def compute_output_shape(self, input_shape: Shape) -> list[Shape]:  # type: ignore[override]
        return [input_shape] * self.count


def conv1x1(features: Tensor, kernel: Tensor) -> Tensor:
    """One matrix product, whose gradient is faster than a convolution's."""
    mixed = ops.matmul(ops.reshape(features, (-1, kernel.shape[0])), kernel)
    return ops.reshape(mixed, (*ops.shape(features)[:-1], kernel.shape[1]))


def conv3x3(features: Tensor, kernel: Tensor) -> Tensor:
    return ops.conv(features, kernel, padding="same", data_format="channels_last")
