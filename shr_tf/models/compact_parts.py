"""The convolutions that both generations of `compact` are made of."""

from collections.abc import Sequence

import keras
from keras import KerasTensor as Tensor
from keras import layers, ops


class Encode(keras.Layer):
    """The image beside its logarithm, in which a dark photo has as much contrast as a light one."""

    def call(self, image: Tensor) -> Tensor:
        planes = ops.transpose(image, (0, 3, 1, 2))  # In an ONNX graph, the two transposes cancel.
        planes = ops.concatenate([planes * 4 - 2, ops.log(planes + 0.02) + 1], axis=1)
        return ops.transpose(planes, (0, 2, 3, 1))


def lower_levels(x: Tensor, widths: Sequence[int]) -> Tensor:
    """A U-Net with a view of the whole image at the bottom. It ends at half the size of `x`."""
    skips = []
    for level, channels in enumerate(widths, 1):
        x = _residual_block(halve(x, channels, f"down{level}"), f"encoder{level}")
        skips.append(x)

    context = layers.GlobalAveragePooling2D(keepdims=True)(x)
    context = conv(conv(context, widths[-1], 1, "context1"), widths[-1], 1, "context2", None)
    x = _residual_block(x + context, "middle")

    for level, skip in reversed(list(enumerate(skips[:-1], 1))):
        x = _residual_block(join(x, skip, f"up{level}"), f"decoder{level}")
    return x


def join(x: Tensor, skip: Tensor, name: str) -> Tensor:
    x = conv(x, skip.shape[-1], 1, name, None)
    return layers.UpSampling2D(interpolation="bilinear")(x) + skip


def head(x: Tensor, maps: int, name: str) -> Tensor:
    return layers.Conv2D(maps, 1, kernel_initializer="zeros", name=name)(x)


def conv(x: Tensor, filters: int, size: int, name: str, activation: str | None = "relu") -> Tensor:
    initializer = "he_uniform" if activation else keras.initializers.VarianceScaling(0.3)
    return layers.Conv2D(
        filters,
        size,
        padding="same",
        activation=activation,
        kernel_initializer=initializer,
        name=name,
    )(x)


def halve(x: Tensor, filters: int, name: str, activation: str | None = "relu") -> Tensor:
    return layers.Conv2D(
        filters, 3, 2, activation=activation, kernel_initializer="he_uniform", name=name
    )(layers.ZeroPadding2D(1)(x))


def _residual_block(x: Tensor, name: str) -> Tensor:
    channels = x.shape[-1]
    return x + conv(conv(x, channels, 3, f"{name}_conv1"), channels, 3, f"{name}_conv2", None)
