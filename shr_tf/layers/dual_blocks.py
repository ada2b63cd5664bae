"""DHAN-SHR's two blocks that blend a pixel transformer with a channel transformer."""

from typing import Any

import keras
from keras import KerasTensor as Tensor

from shr_tf.layers.feature_layer import FeatureLayer, Layout, Shape
from shr_tf.layers.transformers import (
    ChannelTransformer,
    ChannelWindowTransformer,
    GlobalPixelTransformer,
    PixelWindowTransformer,
    Transformer,
)


class DualBlock(FeatureLayer):
    """`share * pixel(x) + (1 - share) * channel(x)`, where the share is learned."""

    def add_branches(
        self, pixel: type[Transformer], channel: type[Transformer], shape: Shape, **options: Any
    ) -> None:
        self.pixel = self.add_part(pixel, "pixel", shape, **options)
        self.channel = self.add_part(channel, "channel", shape, **options)
        self.share = self.add_weight((), keras.initializers.Constant(0.5), name="share")

    def call(self, features: Tensor) -> Tensor:
        return self.share * self.pixel(features) + (1 - self.share) * self.channel(features)


@keras.saving.register_keras_serializable("shr_tf")
class LocalDualBlock(DualBlock):
    """The paper's L-HD-DAT: both attentions within windows. Arguments as `WindowTransformer`."""

    def __init__(self, layout: Layout = "paper", frequency: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.options = {"layout": layout, "frequency": frequency}

    def build(self, input_shape: Shape) -> None:
        kinds = PixelWindowTransformer, ChannelWindowTransformer
        self.add_branches(*kinds, input_shape, **self.options)


@keras.saving.register_keras_serializable("shr_tf")
class GlobalDualBlock(DualBlock):
    """The paper's G-DAT: both attentions over the whole map."""

    def build(self, input_shape: Shape) -> None:
        self.add_branches(GlobalPixelTransformer, ChannelTransformer, input_shape)
