"""DHAN-SHR's frequency processor."""

import math
from itertools import pairwise
from typing import Any

import keras
from keras import KerasTensor as Tensor
from keras import ops

from shr_tf.layers.feature_layer import FeatureLayer, Layout, Shape, check_layout, conv1x1
from shr_tf.layers.spectrum import half_spectrum, whole_spectrum

MLP_WIDTHS = (64,) * 6


@keras.saving.register_keras_serializable("shr_tf")
class FrequencyProcessor(FeatureLayer):
    """Edits the real part of a map's spectrum with an MLP, and fuses the result with the map.

    It works in float32 under any policy: a spectrum's peak overflows float16.

    Args:
        layout: In the `"paper"`, the MLP mixes the channels of one frequency. As `"released"`,
            it mixes runs of neighbouring frequencies of one channel.
    """

    def __init__(self, layout: Layout = "paper", **kwargs: Any) -> None:
        super().__init__(**{**kwargs, "dtype": "float32"})
        self.layout = check_layout(layout)

    def build(self, input_shape: Shape) -> None:
        channels = input_shape[-1]

        def dense(name: str, inputs: int, outputs: int) -> list[keras.Variable]:
            kernel = self.add_kernel(f"{name}_kernel", inputs, outputs)
            return [kernel, self.add_kernel(f"{name}_bias", outputs, fan_in=inputs)]

        self.mix = dense("mix", channels, channels)
        widths = pairwise([channels, *MLP_WIDTHS, channels])
        self.mlp = [dense(f"mlp{index}", *pair) for index, pair in enumerate(widths)]
        self.bypass = dense("bypass", channels, channels)
        self.residual = dense("residual", channels, channels)
        self.fuse = dense("fuse", 2 * channels, channels)
        taps = int((math.log2(channels) + 1) / 2) | 1
        self.tone = self.add_kernel("tone", taps, 1, 1)

    def call(self, features: Tensor) -> Tensor:
        batch, height, width, channels = ops.shape(features)
        pixels = ops.cast(height * width, "float32")

        half = ops.gelu(conv1x1(half_spectrum(features), self.mix[0]) + self.mix[1], False)
        if self.layout == "paper":  # Equal frequencies stay equal, so half of them will do.
            spectrum = whole_spectrum(self._edit(half), height, width)
        else:
            planes = ops.transpose(whole_spectrum(half, height, width), (0, 3, 1, 2))
            spectrum = ops.transpose(self._edit(planes), (0, 2, 3, 1))

        # fuse([bypass(x), inverse + residual(x)]) is linear, so its kernels multiply out. Of a
        # real spectrum, the inverse's real part is the forward transform's over the pixel count.
        fuse, fuse_bias = self.fuse
        direct, direct_bias = (
            ops.matmul(ops.concatenate(pair, axis=-1), fuse)
            for pair in zip(self.bypass, self.residual, strict=True)
        )
        inverse = conv1x1(half_spectrum(spectrum), fuse[channels:] / pixels)
        inverse = whole_spectrum(inverse + (direct_bias + fuse_bias), height, width)
        fused = conv1x1(features, direct) + inverse

        # Toning. The mean of a phase-only image is the phase of its zero frequency: a sign.
        phase_mean = ops.sign(ops.stop_gradient(ops.sum(fused, axis=(1, 2)))) / pixels
        tone = ops.conv(phase_mean[..., None], self.tone, 1, "same", "channels_last")
        return fused * ops.reshape(ops.sigmoid(tone), (batch, 1, 1, channels))

    def _edit(self, spectrum: Tensor) -> Tensor:
        """`clip(f + MLP(f), 0, 1)` for each run f of as many values as there are channels."""
        runs = hidden = ops.reshape(spectrum, (-1, self.mix[0].shape[0]))
        activations = [ops.relu] + [ops.tanh] * (len(MLP_WIDTHS) - 1) + [keras.activations.linear]
        for (kernel, bias), activation in zip(self.mlp, activations, strict=True):
            hidden = activation(ops.add(ops.matmul(hidden, kernel), bias))
        return ops.reshape(ops.clip(runs + hidden, 0.0, 1.0), ops.shape(spectrum))
