"""Run a network at its working size, and carry its result to the original pixels.

Glare is large and smooth, so it is estimated on a shrunken copy. The change that the network
made there is restated as a gain and an offset per pixel. Those enlarge without blurring the
photo, because they multiply and add to its own pixels.

`ops` is NumPy or `keras.ops`. The same lines therefore run in `shr remove`, which must start
without TensorFlow, and inside an exported graph. Images are (batch, height, width, channels).
"""

from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any, NamedTuple

Array = Any  # A NumPy array or a backend tensor, whichever `ops` makes.

ROWS, COLUMNS = 1, 2
SAMPLES_PER_SIDE = 6  # A shrunken pixel averages this many squared, however large the photo.
MAX_EXTRA_GAIN = 5.0
NEARLY_CLIPPED = (0.9, 0.98)  # Between these levels the most extra gain falls to zero.
FLAT_VARIANCE = (1.5 / 255) ** 2  # Detail weaker than this says nothing about the gain.


class Correction(NamedTuple):
    """`clean = glare + extra_gain * glare + offset`; both are zero where nothing changed."""

    extra_gain: Array
    offset: Array


def shrink(ops: ModuleType, image: Array, working_size: int) -> Array:
    """Area-average to a longest side of at most `working_size`, in float32 at the same range."""
    longest = _float(ops, ops.maximum(ops.shape(image)[ROWS], ops.shape(image)[COLUMNS]))
    scale = ops.minimum(working_size / longest, 1.0)
    for axis in (ROWS, COLUMNS):
        length = _float(ops, ops.shape(image)[axis])
        new_length = ops.maximum(ops.round(length * scale), 1.0)
        starts = _float(ops, ops.arange(_int(ops, new_length)))
        total = 0.0
        for sample in range(SAMPLES_PER_SIDE):
            positions = (starts + (sample + 0.5) / SAMPLES_PER_SIDE) * (length / new_length)
            total = total + _float(ops, _take(ops, image, _int(ops, positions), axis))
        image = total / SAMPLES_PER_SIDE
    return image


def run_padded(
    ops: ModuleType, network: Callable[[Array], dict[str, Array]], image: Array, multiple: int
) -> dict[str, Array]:
    """Mirror `image` out to a multiple of `multiple`, run `network`, and crop what it returns."""
    if multiple == 1:
        return network(image)
    _, height, width, _ = ops.shape(image)
    for axis, length in ((ROWS, height), (COLUMNS, width)):
        if isinstance(length, int) and length % multiple == 0:
            continue
        # Indices, unlike a padding op, can mirror an image that is smaller than its margin.
        folded = ops.arange((length + multiple - 1) // multiple * multiple) % (2 * length)
        image = ops.take(image, ops.minimum(folded, 2 * length - 1 - folded), axis=axis)
    return {name: output[:, :height, :width] for name, output in network(image).items()}


def fit_correction(ops: ModuleType, glare: Array, clean: Array) -> Correction:
    """The correction that turns `glare` into `clean`, and treats finer detail alike.

    The gain is a local regression of fine detail, as in a guided filter. It exceeds one where
    the network restored the contrast of veiled text, and falls to zero where the detail was
    itself glare. Flat areas take the gain of subtracting light, seen through a gamma curve.
    """
    change = clean - glare
    grey = ops.sum(glare, axis=-1, keepdims=True) / 3
    grey_change = ops.sum(change, axis=-1, keepdims=True) / 3
    level, level_change = _blur(ops, grey), _blur(ops, grey_change)
    detail, detail_change = grey - level, grey_change - level_change

    flat_gain = ops.clip(-level_change / ops.maximum(level + level_change, 0.05), 0.0, 1.5)
    covariance = _blur(ops, _blur(ops, detail * detail_change)) + FLAT_VARIANCE * flat_gain
    variance = _blur(ops, _blur(ops, detail * detail)) + FLAT_VARIANCE
    # Near white, fine detail is the gaps between sparkle, and a gain would make black specks of it.
    start, end = NEARLY_CLIPPED
    ceiling = MAX_EXTRA_GAIN * ops.clip((end - level) / (end - start), 0.0, 1.0)
    extra_gain = ops.minimum(ops.maximum(covariance / variance, -1.0), ceiling)
    # One gain a channel: NumPy broadcasts slowly along a last axis of three.
    extra_gain = ops.concatenate([extra_gain] * 3, axis=-1)
    return Correction(extra_gain, change - extra_gain * glare)


def apply_correction(ops: ModuleType, glare: Array, enlarged: Correction) -> Array:
    return ops.clip(glare + enlarged.extra_gain * glare + enlarged.offset, 0.0, 1.0)


class Patch(NamedTuple):
    """The part of a small map that lies under a window of the full image."""

    values: Array
    positions: Sequence[Array]  # Of the window's rows and of its columns, within `values`.

    @classmethod
    def under(
        cls, ops: ModuleType, small: Array, size: Sequence[Any], window: Sequence[Array]
    ) -> Patch:
        """`window` lists rising rows and columns of an image whose height and width are `size`."""
        positions = []
        for axis, length, indices in zip((ROWS, COLUMNS), size, window, strict=True):
            ratio = _float(ops, ops.shape(small)[axis]) / _float(ops, length)
            centres = (_float(ops, indices) + 0.5) * ratio - 0.5
            first, last = ops.floor(centres[0]), ops.floor(centres[-1]) + 1
            small = _take(ops, small, ops.arange(_int(ops, first), _int(ops, last) + 1), axis)
            positions.append(centres - first)
        return cls(small, positions)

    def enlarge(self, ops: ModuleType) -> Array:
        """Bilinear values for each pixel of the window."""
        values = self.values
        for axis in (COLUMNS, ROWS):  # Gathering columns is the slow part, so do it on few rows.
            before = ops.floor(self.positions[axis - 1])
            weight = self.positions[axis - 1] - before
            first = _take(ops, values, _int(ops, before), axis)
            step = _take(ops, values, _int(ops, before) + 1, axis) - first
            values = first + step * ops.reshape(weight, (-1, 1, 1) if axis == ROWS else (-1, 1))
        return values


def _blur(ops: ModuleType, image: Array) -> Array:
    for axis in (ROWS, COLUMNS):
        index = ops.arange(ops.shape(image)[axis])
        image = (
            _take(ops, image, index - 1, axis) + image + _take(ops, image, index + 1, axis)
        ) / 3
    return image


def _take(ops: ModuleType, image: Array, index: Array, axis: int) -> Array:
    """Rows or columns by index; an index past the edge gives the edge."""
    last = ops.shape(image)[axis] - 1
    return ops.take(image, ops.minimum(ops.maximum(index, 0), last), axis=axis)


def _float(ops: ModuleType, values: Array) -> Array:
    return ops.array(values, dtype="float32")


def _int(ops: ModuleType, values: Array) -> Array:
    return ops.array(values, dtype="int32")
