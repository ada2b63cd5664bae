"""PSNR, SSIM and LPIPS as Keras metrics, for batches of RGB floats in 0..1.

>>> model.compile(metrics=[PSNR(), SSIM(), LPIPS()])
"""

from pathlib import Path
from typing import Any

import keras
from keras import KerasTensor as Tensor
from keras import ops

from shr_tf.evaluation.lpips import PerceptualDistance
from shr_tf.losses.pixel import psnr
from shr_tf.losses.structural import ssim


class _ImageMean(keras.metrics.Mean):
    """The mean of one value an image, whatever the batch size. Results are clipped to 0..1."""

    def per_image(self, target: Tensor, result: Tensor) -> Tensor:
        raise NotImplementedError

    def update_state(
        self, y_true: Tensor, y_pred: Tensor, sample_weight: Tensor | None = None
    ) -> None:
        target, result = ops.cast(y_true, "float32"), ops.cast(y_pred, "float32")
        super().update_state(self.per_image(target, ops.clip(result, 0.0, 1.0)), sample_weight)


@keras.saving.register_keras_serializable("shr_tf")
class PSNR(_ImageMean):
    """Peak signal-to-noise ratio in decibels, at most 100."""

    def __init__(self, name: str = "psnr", dtype: str | None = None) -> None:
        super().__init__(name, dtype)
        self._direction = "up"  # Tells EarlyStopping and ModelCheckpoint which way is better.

    def per_image(self, target: Tensor, result: Tensor) -> Tensor:
        return psnr(target, result)


@keras.saving.register_keras_serializable("shr_tf")
class SSIM(_ImageMean):
    """Structural similarity with an 11 x 11 Gaussian window."""

    def __init__(self, name: str = "ssim", dtype: str | None = None) -> None:
        super().__init__(name, dtype)
        self._direction = "up"

    def per_image(self, target: Tensor, result: Tensor) -> Tensor:
        return ssim(target, result)


@keras.saving.register_keras_serializable("shr_tf")
class LPIPS(_ImageMean):
    """Learned perceptual distance. `net` and `weights` are those of `PerceptualDistance`."""

    def __init__(
        self,
        net: str = "alex",
        weights: str | Path | None = None,
        name: str = "lpips",
        dtype: str | None = None,
    ) -> None:
        super().__init__(name, dtype)
        self._direction = "down"
        self._options = {"net": net, "weights": None if weights is None else str(weights)}
        self._distance = PerceptualDistance(net, weights)

    def per_image(self, target: Tensor, result: Tensor) -> Tensor:
        return self._distance(target, result)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), **self._options}
