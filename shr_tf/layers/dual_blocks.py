"""DHAN-SHR's two blocks that blend a pixel transformer with a channel transformer."""

from typing import Any, ClassVar

import keras
from keras import KerasTensor as Tensor
from keras import ops

from shr_tf.layers.feature_layer import FeatureLayer, Layout, Shape
from shr_tf.layers.transformers import (
    ChannelTransformer,
    ChannelWindowTransformer,
    GlobalPixelTransformer,
    PixelWindowTransformer,
    Transformer,
)


class DualBlock(FeatureLayer):
    """`share * pixel(x) + (1 - share) * channel(x)`, where the share is learned.

    Args:
        recompute: See `Transformer`.
    """

    pixel_kind: ClassVar[type[Transformer]]
    channel_kind: ClassVar[type[Transformer]]

    def __init__(self, recompute: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.options: dict[str, Any] = {"recompute": recompute}

    def build(self, input_shape: Shape) -> None:
        self.pixel = self.add_part(self.pixel_kind, "pixel", input_shape, **self.options)
        self.channel = self.add_part(self.channel_kind, "channel", input_shape, **self.options)
        self.share = self.add_weight((), keras.initializers.Constant(0.5), name="share")

    def call(self, features: Tensor, training: bool = False) -> Tensor:
        pixel = self.pixel(features, training=training)
        # A zero that waits for one branch: side by side, the two would need far more memory.
        zero = ops.minimum(ops.abs(ops.stop_gradient(pixel[:, :1, :1, :1])), 0)
        channel = self.channel(features + zero, training=training)
        return self.share * pixel + (1 - self.share) * channel


@keras.saving.register_keras_serializable("shr_tf")
class LocalDualBlock(DualBlock):
    """The paper's L-HD-DAT: both attentions within windows. Arguments as `WindowTransformer`."""

    pixel_kind = PixelWindowTransformer
    channel_kind = ChannelWindowTransformer

    def __init__(self, layout: Layout = "paper", frequency: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.options.update({"layout": layout, "frequency": frequency})


@keras.saving.register_keras_serializable("shr_tf")
class GlobalDualBlock(DualBlock):
    """The paper's G-DAT: both attentions over the whole map."""

    pixel_kind = GlobalPixelTransformer
    channel_kind = ChannelTransformer
