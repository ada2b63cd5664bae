"""The layers that turn the maps of `CompactV2` into an image and a mask."""

from typing import Any

import keras
from keras import KerasTensor as Tensor
from keras import ops

from shr_tf.layers.correction import veil
from shr_tf.layers.filling import surrounding_colour
from shr_tf.layers.planes import cell_means, enlarged_planes, peak, ramp, to_image, to_planes

GROUND_MAPS = 4  # For 4x4 pixels: three offsets, and how far to trust the result.
PIXEL_MAPS = 7  # Three offsets, a gain, the mask, the ground's share, and the amount of ink.
CELL_MAPS = 4  # For 2x2 pixels: the ink's colour, and how much of a glint to remove.
MASK_CHANNELS = range(4, 4 * PIXEL_MAPS, PIXEL_MAPS)  # Of the maps, for each pixel of a cell.
MASK_GATE = (0.05, 0.2)  # The correction fades in as the mask rises between these.
# An image is changed only if its mask's log-odds somewhere pass a bar. The bar rises with the size
# of the change, as a root mean square: a missed glint costs little, and a darkened sky much.
BARS, CHANGES, BAR_WIDTH = (1.7, 4.4), (0.018, 0.028), 0.6


class Ground(keras.Layer):
    """The colour of the paper or paint, carried in from where it can be seen, at a quarter size.

    It returns that colour, and how it differs from the image and from the local guess.
    """

    def call(self, cells: Tensor, maps: Tensor) -> tuple[Tensor, Tensor]:
        seen = cell_means(cells, 2)
        offset, logit = ops.split(maps, [3], axis=-1)
        guess, trust = seen - offset * 0.2, ops.sigmoid(logit * 2) + 1e-4
        ground = surrounding_colour(ops.concatenate([guess * trust, trust], axis=-1), levels=4)
        return ground, ops.concatenate([ground - seen, ground - guess], axis=-1) * 4

    def compute_output_spec(self, cells: Tensor, maps: Tensor) -> tuple[Tensor, Tensor]:
        return Tensor((*maps.shape[:-1], 3)), Tensor((*maps.shape[:-1], 6))


class Repaint(keras.Layer):
    """Darkens the image by the predicted maps, and outside training only where the mask says."""

    def call(
        self,
        cells: Tensor,
        maps: Tensor,
        ground: Tensor,
        glints: Tensor,
        traced: Tensor,
        training: bool = False,
    ) -> dict[str, Tensor]:
        size = ops.shape(maps)[1:3]
        glare = to_planes(cells)
        ground = enlarged_planes(ground, 2)
        of_pixels, of_cells = ops.split(to_planes(maps, 1), [4 * PIXEL_MAPS], axis=2)
        of_pixels = ops.reshape(of_pixels, (ops.shape(maps)[0], 4, PIXEL_MAPS, -1))
        offset, log_gain, logit, share, ink = ops.split(of_pixels, [3, 4, 5, 6], axis=2)
        ink_colour, glint_share = ops.split(of_cells, [3], axis=2)

        excess = veil(glare, offset, log_gain) + glint_share * to_planes(glints)
        # Where little of the image is left, start from the ground, and put the ink back on it.
        excess += ops.sigmoid(share * 2 - 2) * (glare - ground - excess)
        excess += (ink + to_planes(traced)) * ((ink_colour + 1) * 0.1)

        mask = ops.sigmoid(logit)
        if training:
            excess *= mask
        else:
            excess = ops.relu(excess) * (mask * ramp(mask, *MASK_GATE))
            certainty = _certainty(logit, excess)
            excess *= certainty
            mask *= certainty  # An image that is left alone reports no glare either.
        outputs = {"image": glare - excess, "mask": mask}
        return {name: to_image(x, size) for name, x in outputs.items()}

    def compute_output_spec(self, cells: Tensor, *_: Any, **__: Any) -> dict[str, Tensor]:
        batch = cells.shape[0]
        return {"image": Tensor((batch, None, None, 3)), "mask": Tensor((batch, None, None, 1))}


def _certainty(logit: Tensor, excess: Tensor) -> Tensor:
    change = ops.sqrt(ops.mean(ops.square(excess), axis=(1, 2, 3), keepdims=True))
    bar = BARS[0] + (BARS[1] - BARS[0]) * ramp(change, *CHANGES)
    return ramp(peak(logit) - bar, 0.0, BAR_WIDTH)
