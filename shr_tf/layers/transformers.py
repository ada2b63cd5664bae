"""DHAN-SHR's transformers: one residual frame around each of its four attentions."""

from functools import reduce
from operator import add
from typing import Any, ClassVar

import keras
from keras import KerasTensor as Tensor
from keras import ops

from shr_tf.layers.channel_attention import ChannelAttention
from shr_tf.layers.feature_layer import FeatureLayer, Layout, Projections, Shape, conv1x1
from shr_tf.layers.frequency import FrequencyProcessor
from shr_tf.layers.global_attention import GlobalPixelAttention
from shr_tf.layers.window_attention import ChannelWindowAttention, PixelWindowAttention

EXPANSION = 3


@keras.saving.register_keras_serializable("shr_tf")
class DeviationNorm(FeatureLayer):
    """Divides each pixel by its standard deviation over channels. The mean is left in."""

    def build(self, input_shape: Shape) -> None:
        self.scale = self.add_weight(input_shape[-1:], "ones", name="scale")

    def call(self, features: Tensor) -> Tensor:
        variance = ops.var(ops.cast(features, "float32"), axis=-1, keepdims=True)
        return features * ops.cast(ops.rsqrt(variance + 1e-5), features.dtype) * self.scale


@keras.saving.register_keras_serializable("shr_tf")
class GatedFeedForward(FeatureLayer):
    """`relu(gate) * value` at three times the channels, then a 1x1 convolution back."""

    def build(self, input_shape: Shape) -> None:
        self.expand = self.add_part(Projections, "expand", input_shape, count=2 * EXPANSION)
        self.project = self.add_kernel("project", EXPANSION * input_shape[-1], input_shape[-1])

    def call(self, features: Tensor) -> Tensor:
        # A third of the channels at a time: the wide maps would set the network's peak memory.
        maps = self.expand(features)
        gates, values = maps[:EXPANSION], maps[EXPANSION:]
        thirds = zip(gates, values, ops.split(self.project, EXPANSION), strict=True)
        return reduce(add, [conv1x1(ops.relu(gate) * value, back) for gate, value, back in thirds])


class Transformer(FeatureLayer):
    """`y = x + attention(norm(x))`, then `y + feed_forward(norm(y))`.

    Args:
        recompute: Whether training keeps only the input, and runs the layer again for its
            gradient. That takes longer, and far less memory.
    """

    attention_kind: ClassVar[type[FeatureLayer]]

    def __init__(self, recompute: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.recompute = recompute

    def build(self, input_shape: Shape) -> None:
        options = self.attention_options()
        self.attention_norm = self.add_part(DeviationNorm, "attention_norm", input_shape)
        self.attention = self.add_part(self.attention_kind, "attention", input_shape, **options)
        self.feed_norm = self.add_part(DeviationNorm, "feed_norm", input_shape)
        self.feed_forward = self.add_part(GatedFeedForward, "feed_forward", input_shape)

    def call(self, features: Tensor, training: bool = False) -> Tensor:
        transform = keras.remat(self.transform) if training and self.recompute else self.transform
        return transform(features)

    def transform(self, features: Tensor) -> Tensor:
        features = features + self.attend(features)
        return features + self.feed_forward(self.feed_norm(features))

    def attention_options(self) -> dict[str, Any]:
        return {}

    def attend(self, features: Tensor) -> Tensor:
        return self.attention(self.attention_norm(features))


@keras.saving.register_keras_serializable("shr_tf")
class ChannelTransformer(Transformer):
    """The paper's CCAT."""

    attention_kind = ChannelAttention


@keras.saving.register_keras_serializable("shr_tf")
class GlobalPixelTransformer(Transformer):
    """The paper's PSAT."""

    attention_kind = GlobalPixelAttention


class WindowTransformer(Transformer):
    """A transformer whose attention is guided by the frequency features of its input.

    Args:
        layout: `"paper"`, or `"released"` for the authors' weights.
        frequency: Whether there is a frequency processor. If not, the input is its own guide.
    """

    def __init__(self, layout: Layout = "paper", frequency: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.layout = layout
        self.frequency = frequency

    def build(self, input_shape: Shape) -> None:
        super().build(input_shape)
        self.guide_norm = self.add_part(DeviationNorm, "guide_norm", input_shape)
        if self.frequency:
            self.guide = self.add_part(FrequencyProcessor, "guide", input_shape, layout=self.layout)

    def attention_options(self) -> dict[str, Any]:
        return {"layout": self.layout}

    def attend(self, features: Tensor) -> Tensor:
        guide = self.guide(features) if self.frequency else features
        return self.attention(self.attention_norm(features), self.guide_norm(guide))


@keras.saving.register_keras_serializable("shr_tf")
class PixelWindowTransformer(WindowTransformer):
    """The paper's P_SSSWAT. See `WindowTransformer`."""

    attention_kind = PixelWindowAttention


@keras.saving.register_keras_serializable("shr_tf")
class ChannelWindowTransformer(WindowTransformer):
    """The paper's C_SSSWAT. See `WindowTransformer`."""

    attention_kind = ChannelWindowAttention
