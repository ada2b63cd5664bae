"""The inference pipeline as one Keras layer, for exported graphs."""

from collections.abc import Callable
from typing import Any

import keras
from keras import KerasTensor as Tensor
from keras import ops

from shr_tf import scaling


class AnySize(keras.Layer):
    """Runs `network` on images of any size, at no more than its working size.

    Args:
        network: Maps an image batch to `{"image": ...}`, with `"mask"` if it finds one.
        size_multiple: What the network needs its input's height and width to divide by.
        working_size: The longest side that the network is given.
    """

    def __init__(
        self,
        network: Callable[[Tensor], dict[str, Tensor]],
        size_multiple: int,
        working_size: int,
        **kwargs: Any,
    ) -> None:
        super().__init__(dtype="float32", **kwargs)
        self.network = network
        self.size_multiple = size_multiple
        self.working_size = working_size
        self.built = True

    def call(self, image: Tensor) -> dict[str, Tensor]:
        def enlarge(small: Tensor) -> Tensor:
            # What `scaling.Patch` does for a window, in one operation with no temporaries.
            return ops.image.resize(small, ops.shape(image)[1:3], data_format="channels_last")

        correction, mask = self.estimate(image)
        enlarged = scaling.Correction(*map(enlarge, correction))
        clean = scaling.apply_correction(ops, image, enlarged)
        return {"image": clean} if mask is None else {"image": clean, "mask": enlarge(mask)}

    def estimate(self, image: Tensor, white: int = 1) -> tuple[scaling.Correction, Tensor | None]:
        """The correction and any mask, at the working size, for pixels from 0 to `white`."""
        small = scaling.shrink(ops, image, self.working_size) / white
        outputs = scaling.run_padded(ops, self.network, small, self.size_multiple)
        clean = ops.clip(outputs["image"], 0.0, 1.0)
        return scaling.fit_correction(ops, small, clean), outputs.get("mask")
