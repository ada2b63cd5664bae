"""DHAN-SHR's steps between levels. Pixels shuffle in the order (channel, row, column)."""

import keras
from keras import KerasTensor as Tensor
from keras import ops

from shr_tf.layers.feature_layer import FeatureLayer, Shape, conv3x3


@keras.saving.register_keras_serializable("shr_tf")
class ShuffleDown(FeatureLayer):
    """Half the size and twice the channels: space to depth, then a 3x3 convolution."""

    def build(self, input_shape: Shape) -> None:
        self.kernel = self.add_kernel("kernel", 3, 3, 4 * input_shape[-1], 2 * input_shape[-1])

    def call(self, features: Tensor) -> Tensor:
        even = _pad_to_even(features)
        batch, height, width, channels = ops.shape(even)
        cells = ops.reshape(even, (batch, height // 2, 2, width // 2, 2, channels))
        deep = ops.transpose(cells, (0, 1, 3, 5, 2, 4))
        return conv3x3(ops.reshape(deep, (*ops.shape(deep)[:3], 4 * channels)), self.kernel)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        batch, *sides, channels = input_shape
        return (batch, *(side and (side + 1) // 2 for side in sides), 2 * channels)


@keras.saving.register_keras_serializable("shr_tf")
class ShuffleUp(FeatureLayer):
    """The way back to the size of `skip`: a 3x3 convolution, depth to space, and a centre crop."""

    def build(self, features_shape: Shape) -> None:
        channels = features_shape[-1]
        self.kernel = self.add_kernel("kernel", 3, 3, channels, 2 * channels)

    def call(self, features: Tensor, skip: Tensor) -> Tensor:
        deep = conv3x3(_pad_to_even(features), self.kernel)
        batch, rows, columns, _ = ops.shape(deep)
        _, height, width, channels = ops.shape(skip)
        cells = ops.reshape(deep, (batch, rows, columns, channels, 2, 2))
        cells = ops.transpose(cells, (0, 1, 4, 2, 5, 3))
        large = ops.reshape(cells, (batch, 2 * rows, 2 * columns, channels))
        top, left = (2 * rows - height + 1) // 2, (2 * columns - width + 1) // 2
        return large[:, top : top + height, left : left + width]

    def compute_output_shape(self, features_shape: Shape, skip_shape: Shape) -> Shape:  # type: ignore[override]
        return skip_shape


def _pad_to_even(features: Tensor) -> Tensor:
    batch, height, width, channels = ops.shape(features)
    padded = ops.pad(features, [[0, 0], [height % 2, 0], [width % 2, 0], [0, 0]])
    # Margins known only at run time would leave the number of channels unknown too.
    return ops.reshape(padded, (batch, height + height % 2, width + width % 2, channels))
