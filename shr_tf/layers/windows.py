"""Cutting a feature map into square windows, and putting it together again."""

from dataclasses import dataclass

import numpy as np
from keras import KerasTensor as Tensor
from keras import ops

from shr_tf.layers.feature_layer import Layout, Shape

MASKED_LOGIT = -100.0


@dataclass(frozen=True)
class Windows:
    """The windows of maps of one `shape`, zero-padded right and below to a multiple of `size`.

    In the paper's layout a window is all C channels of one patch. The released one lists the
    patches by (channel, row, column), and takes each run of C as the "channels" of a window.
    """

    shape: Shape
    size: int
    layout: Layout

    @property
    def grid(self) -> Shape:
        return tuple((length + self.size - 1) // self.size for length in self.shape[1:3])

    def cut(self, features: Tensor) -> Tensor:
        """(batch * windows, size, size, channels)."""
        (batch, height, width, channels), (rows, columns), size = self.shape, self.grid, self.size
        margins = [[0, 0], [0, rows * size - height], [0, columns * size - width], [0, 0]]
        patches = ops.reshape(ops.pad(features, margins), (batch, rows, size, columns, size, -1))
        if self.layout == "paper":
            windows = ops.swapaxes(patches, 2, 3)
        else:
            listed = ops.transpose(patches, (0, 2, 4, 5, 1, 3))
            windows = ops.swapaxes(ops.reshape(listed, (batch, size * size, -1, channels)), 1, 2)
        return ops.reshape(windows, (-1, size, size, channels))

    def merge(self, windows: Tensor) -> Tensor:
        (batch, height, width, channels), (rows, columns), size = self.shape, self.grid, self.size
        if self.layout == "paper":
            patches = ops.swapaxes(
                ops.reshape(windows, (batch, rows, columns, size, size, -1)), 2, 3
            )
        else:
            listed = ops.swapaxes(ops.reshape(windows, (batch, -1, size * size, channels)), 1, 2)
            listed = ops.reshape(listed, (batch, size, size, channels, rows, columns))
            patches = ops.transpose(listed, (0, 4, 1, 5, 2, 3))
        padded = ops.reshape(patches, (batch, rows * size, columns * size, channels))
        return padded[:, :height, :width]

    def mask(self, logits: Tensor, shift: int) -> Tensor:
        """Swin's mask, which keeps apart the pixels that a roll by `-shift` brought together."""
        rows, columns = self.grid
        area = self.size * self.size

        def penalty(count: Tensor | int, position: np.ndarray) -> Tensor:
            wrapped = position >= self.size - shift  # Only so in the last window of a side.
            apart = np.float32(MASKED_LOGIT) * (wrapped[:, None] != wrapped)
            is_last = ops.cast(ops.equal(ops.arange(count), count - 1), "float32")
            return is_last[:, None, None] * apart

        # One small mask an axis. Pixels apart on both pay twice, and once already gives zero.
        y, x = np.divmod(np.arange(area), self.size)
        by_image = ops.reshape(logits, (-1, rows, columns, area, area))
        masked = by_image + penalty(rows, y)[:, None] + penalty(columns, x)
        return ops.reshape(masked, (-1, area, area))
