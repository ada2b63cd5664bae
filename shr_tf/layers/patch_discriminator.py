"""A spectrally normalised PatchGAN."""

from typing import Any

import keras
from keras import KerasTensor as Tensor
from keras import ops

from shr_tf.layers.spectral_conv import SpectralConv2D


@keras.saving.register_keras_serializable("shr_tf")
class PatchDiscriminator(keras.Layer):
    """One 5x5 convolution, then five of stride 2. Each output value scores one patch.

    Args:
        width: Channels of the first convolution. The rest have two and four times as many.

    The call arguments are those of `SpectralConv2D`.
    """

    def __init__(self, width: int = 64, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.width = width
        self.convolutions = [
            SpectralConv2D(
                width * factor, 5, 2 if index else 1, dtype=self.dtype_policy, name=f"conv{index}"
            )
            for index, factor in enumerate((1, 2, 4, 4, 4, 4))
        ]

    def build(self, input_shape: tuple[int | None, ...]) -> None:
        for convolution in self.convolutions:
            convolution.build(input_shape)
            input_shape = (None, None, None, convolution.filters)

    def call(self, image: Tensor, training: bool = False, frozen: bool = False) -> Tensor:
        x = image * 2 - 1
        for convolution in self.convolutions[:-1]:
            x = ops.leaky_relu(convolution(x, training=training, frozen=frozen), 0.2)
        return ops.cast(self.convolutions[-1](x, training=training, frozen=frozen), "float32")
