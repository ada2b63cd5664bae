"""Fill holes with the colour around them, by push-pull interpolation (Gortler et al., 1996)."""

from keras import KerasTensor as Tensor
from keras import ops

from shr_tf.layers.planes import enlarge

ENOUGH_TRUST = 0.05  # A cell with this mean trust takes half its colour from the next level.


def surrounding_colour(trusted: Tensor, levels: int) -> Tensor:
    """A smooth RGB image of the nearest trusted pixels' mean.

    `trusted` has four channels: RGB times the trust, and the trust. It is halved `levels` times.
    """
    pyramid = [trusted]
    for _ in range(levels):
        pyramid.append(ops.average_pool(pyramid[-1], 2, strides=2))

    total, trust = ops.split(ops.mean(pyramid[-1], axis=(1, 2), keepdims=True), [3], axis=-1)
    colour = total / (trust + 1e-6)
    for level in reversed(pyramid[1:]):
        total, trust = ops.split(level, [3], axis=-1)
        colour = (total + ENOUGH_TRUST * colour) / (trust + ENOUGH_TRUST)
        colour = enlarge(colour)
    return colour
