"""Where a training step runs, and in what precision. Neither is part of a run's settings."""

from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from shr_tf.errors import ShrError
from shr_tf.models import Restorer
from shr_tf.training.recipe import Recipe


@dataclass(frozen=True)
class Hardware:
    """By default, float32 on the one device that TensorFlow picks.

    Args:
        devices: TensorFlow's names for several devices, which then share each batch.
        mixed_precision: Compute in bfloat16, which has float32's range and so needs no loss scale.
    """

    devices: tuple[str, ...] = ()
    mixed_precision: bool = False

    @classmethod
    def of(cls, gpus: int, mixed_precision: bool) -> Hardware:
        """The first `gpus` GPUs. A count of 1 leaves the choice to TensorFlow, CPU included."""
        if gpus == 1:
            return cls((), mixed_precision)
        names = tuple(device.name for device in tf.config.list_logical_devices("GPU"))
        if len(names) < gpus:
            raise ShrError(f"--gpus is {gpus}, but TensorFlow finds {len(names)}")
        return cls(names[:gpus], mixed_precision)

    def build(self, recipe: Recipe) -> Restorer:
        """The model to train. It is no model to save: it would keep its precision."""
        with ExitStack() as stack:
            if self.devices:
                assert recipe.batch_size, "call fitted_to first"
                if recipe.batch_size % len(self.devices):
                    raise ShrError(
                        f"a batch of {recipe.batch_size} does not divide among "
                        f"{len(self.devices)} devices; set --batch-size"
                    )
                stack.enter_context(_mirrored(self.devices).scope())
            if self.mixed_precision:
                stack.callback(keras.config.set_dtype_policy, keras.config.dtype_policy())
                keras.config.set_dtype_policy("mixed_bfloat16")
            return recipe.build()


ORDINARY = Hardware()


@cache
def _mirrored(devices: tuple[str, ...]) -> tf.distribute.Strategy:
    """One for the process. A second would reuse the first's collective keys, and abort."""
    return tf.distribute.MirroredStrategy(devices)


def share_out(batch: Any, strategy: tf.distribute.Strategy) -> Any:
    """Each replica's equal part of `batch`. A short batch repeats its first pairs to fill them."""
    replicas = strategy.num_replicas_in_sync
    if replicas == 1:
        return batch
    count = len(batch[0])
    parts = np.resize(np.arange(count), (replicas, -(count // -replicas)))

    def part(context: tf.distribute.experimental.ValueContext) -> Any:
        rows = parts[context.replica_id_in_sync_group]
        return keras.tree.map_structure(lambda array: tf.constant(array[rows]), batch)

    return strategy.experimental_distribute_values_from_function(part)
