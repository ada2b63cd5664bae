"""The contract that every model keeps, and that training, federation and export rely on."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar

import keras
import numpy as np
from keras import KerasTensor as Tensor
from keras import ops

from shr_tf import scaling
from shr_tf.errors import ShrError
from shr_tf.losses.pixel import psnr
from shr_tf.masks import derive_mask
from shr_tf.terminal import say

FORMAT_VERSION = 1


class Restorer(keras.Model):
    """A model from RGB floats in 0..1, (batch, height, width, 3), to the same without glare.

    A subclass builds a network, and states its `loss_terms` and `default_optimizer`. Whatever
    else it holds, such as a discriminator, is trained, saved and federated but not exported.

    Args:
        network: A built layer from an image batch to `{"image": ...}` in float32, with a
            `"mask"` in 0..1 if it finds one.
        working_size: The longest side at which the model works best. `shr remove` and exports
            estimate the glare of a larger image at this size.
        loss_names: The keys of `loss_terms`. Each is logged as a metric, beside `psnr`.
        options: The subclass's own constructor arguments, to be saved with the model.
    """

    size_multiple: ClassVar[int] = 1
    # The defaults of `shr train` and `shr-fed`.
    training_size: ClassVar[int] = 256
    batch_size: ClassVar[int] = 4
    augmentation: ClassVar[Any] = True

    def __init__(
        self,
        network: keras.Layer,
        working_size: int,
        loss_names: list[str],
        options: dict[str, Any],
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.network = network
        self.options = options
        self.working_size = working_size
        self.trackers = {name: keras.metrics.Mean(name=name) for name in ["psnr", *loss_names]}
        self.built = True

    def default_optimizer(self) -> keras.Optimizer:
        raise NotImplementedError

    def loss_terms(
        self, glare: Tensor, target: dict[str, Tensor], outputs: dict[str, Tensor], training: bool
    ) -> dict[str, Tensor]:
        """The weighted terms of the loss, given `outputs` of the network on `glare`."""
        raise NotImplementedError

    def call(self, image: Tensor, training: bool = False) -> Tensor:
        return self.separate(image, training)["image"]

    def separate(self, image: Tensor, training: bool = False) -> dict[str, Tensor]:
        """The clean `"image"`, and the highlight `"mask"` if the model finds one."""
        network = partial(self.network, training=training)
        image = ops.convert_to_tensor(image, "float32")
        outputs = scaling.run_padded(ops, network, image, self.size_multiple)
        if training:  # Clipping would hide an overshoot from the gradient.
            return outputs
        return {**outputs, "image": ops.clip(outputs["image"], 0.0, 1.0)}

    def predict_outputs(self, image: np.ndarray) -> dict[str, np.ndarray]:
        """The bare network on a NumPy batch whose sides divide by `size_multiple`."""
        return self._predictor(image)

    @cached_property
    def _predictor(self) -> Callable[[np.ndarray], dict[str, np.ndarray]]:
        # A closure, so that Keras does not track the network a second time.
        holder = _Holder(self.network)
        return lambda image: holder.predict_on_batch(image)

    def compile(self, optimizer: keras.Optimizer | str | None = None, **kwargs: Any) -> None:
        """As in Keras. The optimiser and the loss default to the model's own."""
        super().compile(optimizer=optimizer or self.default_optimizer(), **kwargs)
        if not self.optimizer.built:  # Built within the first step, it would double the tracing.
            self.optimizer.build(self.trainable_variables)

    def compile_from_config(self, config: dict[str, Any]) -> None:
        # Keras leaves this to any model that overrides `compile`.
        self.compile(**keras.saving.deserialize_keras_object(config))

    def compute_loss(
        self,
        x: Tensor,
        y: Tensor | dict[str, Tensor],
        y_pred: Tensor,
        sample_weight: Tensor | None = None,
        training: bool = True,
    ) -> Tensor:
        target = _complete_target(x, y)
        if self.loss is not None:
            self.trackers["psnr"].update_state(psnr(target["image"], y_pred))
            return super().compute_loss(x, target["image"], y_pred, sample_weight, training)
        if sample_weight is not None:
            raise ShrError("sample weights need a Keras loss: pass one to compile(loss=...)")
        # `y_pred` lacks the mask. Unused, its forward pass is pruned from the compiled step.
        outputs = self.separate(x, training)
        terms = self.loss_terms(ops.cast(x, "float32"), target, outputs, training)
        self.trackers["psnr"].update_state(psnr(target["image"], outputs["image"]))
        for name, term in terms.items():
            self.trackers[name].update_state(term, sample_weight=ops.shape(x)[0])
        # Keras adds up the gradients of tf.distribute's replicas.
        return sum(terms.values()) / _replica_count()

    def compute_metrics(
        self,
        x: Tensor,
        y: Tensor | dict[str, Tensor],
        y_pred: Tensor,
        sample_weight: Tensor | None = None,
    ) -> dict[str, Tensor]:
        clean = y["image"] if isinstance(y, dict) else y
        return super().compute_metrics(x, clean, y_pred, sample_weight)

    def export(
        self, filepath: str | Path, format: str = "tf_saved_model", verbose: bool = False
    ) -> None:
        """Write the network inside its any-size wrapper, once it has been checked against Keras.

        `format` is `"tf_saved_model"`, `"onnx"` or `"litert"`. See docs/serving.md.
        """
        from shr_tf.export.api import export_model  # It builds on this module.

        summary = export_model(self, Path(filepath), format.replace("tf_saved_model", "savedmodel"))
        if verbose:
            say(summary)

    def get_config(self) -> dict[str, Any]:
        own = {"working_size": self.working_size, "format_version": FORMAT_VERSION}
        return {**super().get_config(), **self.options, **own}

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> Restorer:
        arguments = dict(config)
        version = arguments.pop("format_version")
        if version > FORMAT_VERSION:
            raise ShrError(f"the model has format {version}, which needs a newer shr-tf")
        return cls(**arguments)


class _Holder(keras.Model):
    """Gives a layer a model's `predict`."""

    def __init__(self, layer: keras.Layer) -> None:
        super().__init__(dtype="float32", name="shr")
        self.layer = layer
        self.built = True

    def call(self, image: Tensor) -> dict[str, Tensor]:
        return self.layer(image)


def _replica_count() -> int:
    if keras.backend.backend() != "tensorflow":
        return 1
    import tensorflow as tf

    return tf.distribute.get_strategy().num_replicas_in_sync


def _complete_target(glare: Tensor, target: Tensor | dict[str, Tensor]) -> dict[str, Tensor]:
    given = target if isinstance(target, dict) else {"image": target}
    complete = {name: ops.cast(tensor, "float32") for name, tensor in given.items()}
    if "mask" not in complete:
        mask = derive_mask(ops, ops.cast(glare, "float32"), complete["image"])
        complete["mask"] = ops.cast(mask, "float32")[..., None]
    return complete
