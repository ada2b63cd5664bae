"""The architecture of the bundled model."""

from typing import Any

import keras
from keras import KerasTensor as Tensor
from keras import layers, ops

from shr_tf.layers.contrast import Trace, even_contrast
from shr_tf.layers.morphology import peaks
from shr_tf.layers.repainting import CELL_MAPS, GROUND_MAPS, PIXEL_MAPS, Ground, Repaint
from shr_tf.models.compact_base import CompactBase
from shr_tf.models.compact_parts import Encode, conv, halve, head, join, lower_levels

# Channels at 1/2, 1/4 ... 1/64 of the image's size, in units of `width`.
LEVEL_WIDTHS = (2, 3, 4, 6, 8, 10)
GLINT_SIZE = 11


@keras.saving.register_keras_serializable("shr_tf")
class CompactV2(CompactBase):
    """`Compact`, with the means to bring back print from under strong glare.

    It is shown the image's detail at even contrast, in brightness and in colour, where sparkle
    does not show. It estimates the paper's colour, and can rebuild a patch from that and ink.

    Args:
        width: The unit of the channel counts. Multiples of 16 suit a CPU's vector registers.
        working_size: See `Restorer`.

    Example:
        >>> model = CompactV2()  # Or load_model("default"), which is one with trained weights.
        >>> model.compile()
        >>> model.fit(shr_tf.data.load_pairs("SHIQ", split="train"), epochs=10)
    """

    def __init__(self, width: int = 16, working_size: int = 512, **kwargs: Any) -> None:
        super().__init__(build_network(width), working_size, {"width": width}, **kwargs)


def build_network(width: int) -> keras.Model:
    glare = keras.Input((None, None, 3), name="image")
    top, *lower = (width * factor for factor in LEVEL_WIDTHS)
    cells, glints, detail, cues = Cues(dtype="float32")(glare)
    stem = halve(Encode(dtype="float32")(glare), top, "stem", None)
    cues_in = layers.Conv2D(top, 3, padding="same", use_bias=False, name="cues_in")(cues)
    skip = layers.ReLU()(stem + cues_in)

    x = lower_levels(skip, lower)
    ground, gaps = Ground(dtype="float32")(cells, head(x, GROUND_MAPS, "head_ground"))
    x += conv(gaps, lower[0], 1, "ground_in", None)

    traced = Trace(dtype="float32")(detail, head(x, 3, "head_trace"))
    traced_in = layers.Conv2D(top, 3, padding="same", use_bias=False, name="traced_in")(traced)
    x = layers.ReLU()(conv(join(x, skip, "up0"), top, 3, "decoder0", None) + traced_in)
    cues_out = layers.Conv2D(top, 1, use_bias=False, name="cues_out")(cues)
    x = layers.ReLU()(conv(x, top, 3, "mixer", None) + cues_out)
    maps = head(x, 4 * PIXEL_MAPS + CELL_MAPS, "head")
    outputs = Repaint(dtype="float32")(cells, maps, ground, glints, traced)
    return keras.Model(glare, outputs, name="compact")


class Cues(keras.Layer):
    """In cells of 2x2 pixels: the image, its glints, its detail, and what is shown of those two."""

    def call(self, image: Tensor) -> tuple[Tensor, ...]:
        cells = ops.space_to_depth(image, 2)
        glints = ops.space_to_depth(peaks(ops.mean(image, axis=-1, keepdims=True), GLINT_SIZE), 2)
        detail = even_contrast(cells)
        return cells, glints, detail, ops.concatenate([detail, ops.sqrt(glints) * 5], axis=-1)

    def compute_output_shape(self, shape: tuple[int | None, ...]) -> tuple[Any, ...]:
        return tuple((shape[0], None, None, channels) for channels in (12, 4, 12, 16))
