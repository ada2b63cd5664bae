"""Attention between the channels of a whole feature map."""

from typing import Any

import keras
import numpy as np
from keras import KerasTensor as Tensor
from keras import ops

from shr_tf.errors import ShrError
from shr_tf.layers.cosine_logits import as_sequence, channel_logits
from shr_tf.layers.feature_layer import FeatureLayer, Projections, Shape


@keras.saving.register_keras_serializable("shr_tf")
class ChannelAttention(FeatureLayer):
    """`softmax(q kᵀ / √d) v` within each head of d channels, then a 1x1 convolution."""

    def __init__(self, heads: int = 2, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.heads = heads

    def build(self, input_shape: Shape) -> None:
        channels = input_shape[-1]
        if channels % self.heads:
            raise ShrError(f"{channels} channels do not divide into {self.heads} heads")
        self.qkv = self.add_part(Projections, "qkv", input_shape, count=3)
        self.project = self.add_kernel("project", channels, channels)

    def call(self, features: Tensor) -> Tensor:
        query, key, value = (as_sequence(part) for part in self.qkv(features))
        channels = features.shape[-1]
        head_size = channels // self.heads
        head = np.arange(channels) // head_size
        # Masking the small matrix keeps the heads apart without transposing the large maps,
        logits = ops.where(head[:, None] == head, channel_logits(query, key), -np.inf)
        weights = ops.softmax(logits * head_size**-0.5)
        # and the output convolution folds into it.
        mix = ops.einsum("bqk,qo->bko", weights, ops.cast(self.project, "float32"))
        return ops.cast(ops.reshape(ops.matmul(value, mix), ops.shape(features)), features.dtype)
