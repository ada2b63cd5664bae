"""The inference pipeline as one Keras layer, for exported graphs."""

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
        self, network: keras.Layer, size_multiple: int, working_size: int, **kwargs: Any
    ) -> None:
        super().__init__(dtype="float32", **kwargs)
        self.network = network
        self.size_multiple = size_multiple
        self.working_size = working_size
        self.built = True

    def call(self, image: Tensor) -> dict[str, Tensor]:
        size = ops.shape(image)[1:3]
        window = [ops.arange(length) for length in size]

        def enlarge(small: Tensor) -> Tensor:
            return scaling.Patch.under(ops, small, size, window).enlarge(ops)

        small = scaling.shrink(ops, image, self.working_size)
        outputs = scaling.run_padded(ops, self.network, small, self.size_multiple)
        correction = scaling.fit_correction(ops, small, ops.clip(outputs["image"], 0.0, 1.0))
        enlarged = scaling.Correction(*map(enlarge, correction))
        results = {"image": scaling.apply_correction(ops, image, enlarged)}
        if "mask" in outputs:
            results["mask"] = enlarge(outputs["mask"])
        return results
