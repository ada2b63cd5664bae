"""How both generations of `compact` train."""

from typing import Any

import keras
from keras import KerasTensor as Tensor
from keras import ops

from shr_tf.losses.pixel import neighbour_differences
from shr_tf.models.restorer import Restorer

# Losses are smooth below this error. With a kink at zero, doing nothing is hard to get away from.
ROUNDING = 0.01


class CompactBase(Restorer):
    """No loss is adversarial or about text, so there is no incentive to invent what was clipped."""

    size_multiple = 64
    batch_size = 8

    def __init__(
        self, network: keras.Model, working_size: int, options: dict[str, Any], **kwargs: Any
    ) -> None:
        super().__init__(network, working_size, ["pixel", "detail", "detection"], options, **kwargs)

    def default_optimizer(self) -> keras.Optimizer:
        return keras.optimizers.AdamW(3e-4, weight_decay=0.02, beta_2=0.99, global_clipnorm=1.0)

    def loss_terms(
        self, glare: Tensor, target: dict[str, Tensor], outputs: dict[str, Tensor], training: bool
    ) -> dict[str, Tensor]:
        error = outputs["image"] - target["image"]
        # Judge each image against doing nothing: faint glare counts, and harm counts most.
        weight = 1 / (_root_mean_square(glare - target["image"]) + 0.03)
        # Squares would fill a clipped area with the grey mean of paper and ink, not with paper.
        recoverable = unclipped(glare)
        pixel = _root_mean_square(error * (0.3 + 0.7 * recoverable)) + 2 * _mean_absolute(error)
        detail = sum(map(_mean_absolute, neighbour_differences(error)))
        mask = ops.clip(outputs["mask"], 1e-6, 1 - 1e-6)
        detection = target["mask"] * ops.log(mask) + (1 - target["mask"]) * ops.log(1 - mask)
        return {
            "pixel": ops.mean(weight * pixel),
            "detail": ops.mean(weight * detail),
            "detection": -0.7 * ops.mean(detection),
        }


def unclipped(glare: Tensor) -> Tensor:
    """One where some channel still holds detail, and zero elsewhere."""
    return ops.cast(ops.min(glare, axis=-1, keepdims=True) < 0.98, "float32")


def _root_mean_square(images: Tensor) -> Tensor:
    return ops.sqrt(ops.mean(ops.square(images), axis=(1, 2, 3)) + ROUNDING**2)


def _mean_absolute(images: Tensor) -> Tensor:
    return ops.mean(ops.sqrt(ops.square(images) + ROUNDING**2) - ROUNDING, axis=(1, 2, 3))
