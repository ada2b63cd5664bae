"""The loss that the bundled model trains on."""

from typing import Any

import keras
from keras import KerasTensor as Tensor
from keras import ops, tree

from shr_tf.layers.planes import ramp
from shr_tf.models.compact_base import unclipped
from shr_tf.models.compact_v2 import CompactV2

WHITE = (0.75, 0.9)
WINDOW = 8
FLAT_VARIANCE = 0.02**2


class EdgeMindedCompact(CompactV2):
    """Weighs edges, hue and the contrast of fine detail more than the model's own loss does.

    Under strong glare the paper's tone is a guess, and its error drowns that of the print. The
    fine scale speaks for the print, and the coarse one against rings and the rims of patches.
    """

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        for name in ("hue", "structure", "dulling"):
            self.trackers[name] = keras.metrics.Mean(name=name)

    def loss_terms(
        self, glare: Tensor, target: dict[str, Tensor], outputs: dict[str, Tensor], training: bool
    ) -> dict[str, Tensor]:
        images = glare, target, outputs
        small = tree.map_structure(lambda image: _pool(image, 4), images)
        fine = super().loss_terms(glare, target, outputs, training)
        coarse = super().loss_terms(small[0], small[1], small[2], training)
        error = small[2]["image"] - small[1]["image"]
        return {
            **fine,
            "detail": 3 * fine["detail"] + 3 * coarse["detail"],
            "hue": 30 * ops.mean(ops.sqrt(ops.square(error - _grey(error)) + 0.005**2) - 0.005),
            "structure": 6 * lost_structure(glare, target["image"], outputs["image"]),
            "dulling": 35 * dulled_white(small[1]["image"], small[2]["image"]),
        }


def dulled_white(clean: Tensor, result: Tensor) -> Tensor:
    """How far white things were darkened. A grey blob on paper is worse than glare left on ink."""
    is_white = ramp(ops.min(clean, axis=-1, keepdims=True), *WHITE)
    return ops.mean(is_white * ops.relu(_grey(clean - result)))


def lost_structure(glare: Tensor, clean: Tensor, result: Tensor) -> Tensor:
    """One minus SSIM's structure term. A pixel loss fades doubtful print away; this does not.

    Clipped pixels have no say, so nothing is gained by drawing there.
    """
    seen = unclipped(glare)
    share = _pool(seen, WINDOW)

    def variance(image: Tensor) -> Tensor:
        mean, square = (_pool(x * seen, WINDOW) / (share + 1e-3) for x in (image, image * image))
        return square - mean * mean

    clean, result = _grey(clean), _grey(result)
    spread = variance(clean) + variance(result) + FLAT_VARIANCE
    return ops.mean(share * variance(result - clean) / spread)


def _grey(image: Tensor) -> Tensor:
    return ops.mean(image, axis=-1, keepdims=True)


def _pool(image: Tensor, size: int) -> Tensor:
    batch, height, width, channels = ops.shape(image)
    blocks = ops.reshape(image, (batch, height // size, size, width // size, size, channels))
    return ops.mean(blocks, axis=(2, 4))
