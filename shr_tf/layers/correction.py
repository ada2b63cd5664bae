"""The last layer of `compact`, which turns its maps of 2x2 cells into an image and a mask."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import KerasTensor as Tensor
from keras import ops

from shr_tf.layers.filling import surrounding_colour
from shr_tf.layers.planes import peak, ramp, to_cells, to_image, to_planes

PIXEL_MAPS = 4 * 5  # For each pixel of a cell: three offsets, a gain and the mask.
CELL_MAPS = 6  # For a cell: how much of three shapes to remove, then three maps for `_refill`.
# The correction fades in as the mask rises between these. Below, pixels come back untouched.
MASK_GATE = (0.15, 0.35)
# Likewise for a whole image, by its strongest correction: one that faint everywhere is noise.
IMAGE_GATE = (0.05, 0.1)
# With priors, by the peak of its mask instead: pale paint and grey print seldom get this far.
CERTAINTY_GATE = (0.9, 0.95)
SURE_MASK_GATE = (0.05, 0.2)  # In an image that passes, fainter glare is believed.
CLIPPING = (0.97, 0.995)  # Between these a pixel loses its colour, and may take the fill's.
DOUBT = (0.08, 0.3)  # One that is darkened by this much may take the fill's hue.


class Correct(keras.Layer):
    """Darkens the image by the predicted maps, and outside training only where the mask says.

    `priors` are the cell maps, followed by the glints, streaks and ink that they weigh.
    """

    def call(
        self, image: Tensor, maps: Tensor, priors: Sequence[Tensor] = (), training: bool = False
    ) -> dict[str, Tensor]:
        size = ops.shape(maps)[1:3]
        glare = to_planes(ops.space_to_depth(image, 2))
        offset, log_gain, logit = ops.split(to_planes(maps), [3, 4], axis=2)
        mask = ops.sigmoid(logit)
        excess = veil(glare, offset, log_gain)
        if priors:
            amounts = ops.split(to_planes(priors[0], 1), CELL_MAPS, axis=2)
            glints, streaks, ink = map(to_planes, priors[1:])
            excess += (amounts[0] * glints + amounts[2] * 2 * ink) + amounts[1] * streaks
        excess *= mask
        if priors:
            excess = glare - _refill(glare, glare - excess, mask, amounts[3:], size)
        if not training and priors:
            certainty = ramp(peak(mask), *CERTAINTY_GATE)
            excess = ops.relu(excess) * ramp(mask, *SURE_MASK_GATE) * certainty
            mask *= certainty  # An image that is left alone reports no glare either.
        elif not training:
            excess = ops.relu(excess) * ramp(mask, *MASK_GATE)
            excess *= ramp(peak(excess), *IMAGE_GATE)
        outputs = {"image": glare - excess, "mask": mask}
        return {name: to_image(x, size) for name, x in outputs.items()}

    def compute_output_spec(self, image: Tensor, *_: Any, **__: Any) -> dict[str, Tensor]:
        return {"image": Tensor(image.shape), "mask": Tensor((*image.shape[:-1], 1))}


def veil(glare: Tensor, offset: Tensor, log_gain: Tensor) -> Tensor:
    """A veil squeezes everything towards white, so the gain stretches the distance from white."""
    gain = ops.exp(ops.minimum(log_gain * 0.5, 4.0)) - 1
    return offset * 0.2 + gain * (1 - glare)


def _refill(
    glare: Tensor, kept: Tensor, mask: Tensor, logits: Sequence[Tensor], size: Sequence[Any]
) -> Tensor:
    """Where `kept` is doubtful, move it towards the hue around it; where lost, to that colour."""
    trust, colour_share, hue_share = logits
    level = _grey(kept)
    lost = ramp(ops.min(glare, axis=2, keepdims=True), *CLIPPING) * mask
    doubt = ops.maximum(lost, ops.stop_gradient(ramp(_grey(glare) - level, *DOUBT)))
    # Some trust is always left, or a wide highlight would take the colours of other things.
    trust = (ops.sigmoid(trust) + 0.02) * (1 - lost) * (1 - 0.9 * doubt)
    fill = _fill(ops.stop_gradient(kept), trust, size)

    to_colour = lost * ops.sigmoid(colour_share + 1)  # Elsewhere it would wipe out faint print.
    to_hue = doubt * ops.sigmoid(hue_share) * (1 - to_colour)
    brightness = (level + 0.02) / (ops.relu(_grey(fill)) + 0.02)
    return kept * (1 - to_colour - to_hue) + fill * (to_colour + to_hue * brightness)


def _grey(planes: Tensor) -> Tensor:
    return ops.mean(planes, axis=2, keepdims=True)


def _fill(colour: Tensor, trust: Tensor, size: Sequence[Any]) -> Tensor:
    means = [ops.mean(x, axis=1, keepdims=True) for x in (colour * trust, trust)]
    return to_planes(surrounding_colour(to_cells(ops.concatenate(means, axis=2), size), 5), 1)
