"""A small, fast U-Net that leaves alone what it does not take for glare."""

from typing import Any

import keras
from keras import KerasTensor as Tensor
from keras import layers, ops

from shr_tf.layers.correction import CELL_MAPS, PIXEL_MAPS, Correct
from shr_tf.layers.morphology import peaks
from shr_tf.models.compact_base import CompactBase
from shr_tf.models.compact_parts import Encode, conv, halve, head, join, lower_levels

# Channels at 1/2, 1/4 ... 1/64 of the image's size, in units of `width`.
LEVEL_WIDTHS = (2, 2, 4, 6, 8, 10)


@keras.saving.register_keras_serializable("shr_tf")
class Compact(CompactBase):
    """Plain convolutions, none at full resolution, with a view of the whole image at the bottom.

    It is the quickest model to train. `CompactV2` costs more, and is better at print.

    Args:
        width: The unit of the channel counts. Multiples of 16 suit a CPU's vector registers.
        working_size: See `Restorer`.
        priors: Hand the network the image's glints, streaks and ink, to remove in the amounts
            it chooses, and the colour around each clipped area.

    Example:
        >>> model = Compact(priors=True)
        >>> model.compile()
        >>> model.fit(shr_tf.data.load_pairs("SHIQ", split="train"), epochs=10)
    """

    def __init__(
        self, width: int = 16, working_size: int = 512, priors: bool = False, **kwargs: Any
    ) -> None:
        options = {"width": width, "priors": priors}
        super().__init__(build_network(width, priors), working_size, options, **kwargs)


def build_network(width: int, priors: bool) -> keras.Model:
    glare = keras.Input((None, None, 3), name="image")
    widths = [width * factor for factor in LEVEL_WIDTHS]
    x = halve(Encode(dtype="float32")(glare), widths[0], "stem")
    if priors:
        shapes, cues = Shapes(dtype="float32")(glare)
        x += conv(cues, widths[0], 1, "cues_in", None)
    x = conv(join(lower_levels(x, widths[1:]), x, "up0"), widths[0], 3, "decoder0")

    correct = Correct(dtype="float32")
    if not priors:
        return keras.Model(glare, correct(glare, head(x, PIXEL_MAPS, "head")), name="compact")
    x = conv(x, widths[0], 1, "mixer", None) + conv(cues, widths[0], 1, "cues_out", None)
    x = layers.ReLU()(x)
    maps, amounts = head(x, PIXEL_MAPS, "head"), head(x, CELL_MAPS, "head_amounts")
    return keras.Model(glare, correct(glare, maps, [amounts, *shapes]), name="compact")


class Shapes(keras.Layer):
    """Glints, streaks and ink in cells of 2x2 pixels: as they are, and as the network sees them."""

    def call(self, image: Tensor) -> tuple[list[Tensor], Tensor]:
        grey = ops.mean(image, axis=-1, keepdims=True)
        shapes = [peaks(grey, 5), peaks(image, 15), peaks(-grey, 7)]
        shapes = [ops.space_to_depth(shape, 2) for shape in shapes]
        # Text under a strong veil differs from white by a few levels only.
        veiled = ops.log(1.02 - ops.minimum(ops.space_to_depth(image, 2), 1.0)) + 1
        return shapes, ops.concatenate(
            [veiled, *(ops.sqrt(shape) * 5 for shape in shapes)], axis=-1
        )
