"""DHAN-SHR's shifted-window attentions, guided by frequency features (P_SSSWA and C_SSSWA)."""

from typing import Any

import keras
from keras import KerasTensor as Tensor
from keras import ops

from shr_tf.errors import ShrError
from shr_tf.layers.cosine_logits import as_sequence, channel_logits, pixel_query
from shr_tf.layers.feature_layer import (
    FeatureLayer,
    Layout,
    Projections,
    Shape,
    check_layout,
    conv3x3,
)
from shr_tf.layers.windows import Windows


class WindowAttention(FeatureLayer):
    """Two passes of attention within windows. Subclasses say what attends to what.

    Call it on spatial features and a guide of the same shape. The first pass takes its queries
    and keys from the guide. The second runs on that result, with the windows shifted. Every
    convolution sees each window as an image of its own.

    Args:
        layout: What a window holds: see `Windows`.
        size: The side of a window.
        shift: How far the second pass moves the windows, down and right.
    """

    def __init__(
        self, layout: Layout = "paper", size: int = 8, shift: int = 3, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        if not 0 <= shift < size:
            raise ShrError(f"shift must be from 0 to below the window size {size}, got {shift}")
        self.layout = check_layout(layout)
        self.size = size
        self.shift = shift

    def build(self, features_shape: Shape) -> None:
        channels = features_shape[-1]
        self.qk = self.add_part(Projections, "qk", features_shape, count=2)
        self.v = self.add_part(Projections, "v", features_shape, count=1)
        self.project = self.add_kernel("project", 3, 3, channels, channels)
        self.shifted_qkv = self.add_part(Projections, "shifted_qkv", features_shape, count=3)
        self.shifted_project = self.add_kernel("shifted_project", 3, 3, channels, channels)

    def call(self, features: Tensor, guide: Tensor) -> Tensor:
        windows = Windows(ops.shape(features), self.size, self.layout)

        def one_pass(qkv: list[Tensor], project: Tensor, shifted: Windows | None) -> Tensor:
            query, key, value = (as_sequence(part) for part in qkv)
            attended = ops.cast(self.attend(query, key, value, shifted), features.dtype)
            return windows.merge(conv3x3(ops.reshape(attended, ops.shape(qkv[0])), project))

        qkv = self.qk(windows.cut(guide)) + self.v(windows.cut(features))
        first = one_pass(qkv, self.project, shifted=None)
        qkv = self.shifted_qkv(windows.cut(ops.roll(first, (-self.shift,) * 2, axis=(1, 2))))
        second = one_pass(qkv, self.shifted_project, shifted=windows)
        return ops.roll(second, (self.shift,) * 2, axis=(1, 2))

    def attend(self, query: Tensor, key: Tensor, value: Tensor, shifted: Windows | None) -> Tensor:
        """On tensors of (windows, pixels, channels). Only the second pass is `shifted`."""
        raise NotImplementedError

    def compute_output_shape(self, features_shape: Shape) -> Shape:
        return features_shape


@keras.saving.register_keras_serializable("shr_tf")
class PixelWindowAttention(WindowAttention):
    """`v softmax(qᵀ k / size)` between the pixels of each window. See `WindowAttention`."""

    def attend(self, query: Tensor, key: Tensor, value: Tensor, shifted: Windows | None) -> Tensor:
        logits = ops.einsum("bqc,bkc->bqk", pixel_query(query, key, 1 / self.size), key)
        if shifted is not None:
            logits = shifted.mask(logits, self.shift)
        return ops.einsum("bqk,bqc->bkc", ops.softmax(logits), value)


@keras.saving.register_keras_serializable("shr_tf")
class ChannelWindowAttention(WindowAttention):
    """`softmax(q kᵀ / t) v` between the channels of each window. See `WindowAttention`."""

    def build(self, features_shape: Shape) -> None:
        super().build(features_shape)
        self.temperature = self.add_weight((), "ones", autocast=False, name="temperature")

    def attend(self, query: Tensor, key: Tensor, value: Tensor, shifted: Windows | None) -> Tensor:
        weights = ops.softmax(channel_logits(query, key) / self.temperature)
        return ops.einsum("bpk,bqk->bpq", value, weights)
