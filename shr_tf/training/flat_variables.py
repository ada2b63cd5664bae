"""Many variables as one vector."""

from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from shr_tf.errors import ShrError


class FlatVariables:
    """Reads and writes `variables` as one float32 vector, each way in a single graph call.

    Averaging, clipping and sending hundreds of small tensors one by one costs ten times as much.
    """

    def __init__(self, variables: Sequence[keras.Variable]) -> None:
        sizes = [int(np.prod(variable.shape)) for variable in variables]
        self.size = sum(sizes)

        def read() -> tf.Tensor:
            return tf.concat([tf.cast(tf.reshape(v.value, [-1]), tf.float32) for v in variables], 0)

        def write(vector: tf.Tensor) -> None:
            for variable, part in zip(variables, tf.split(vector, sizes), strict=True):
                variable.value.assign(tf.cast(tf.reshape(part, variable.shape), variable.dtype))

        self._read = tf.function(read, autograph=False)
        self._write = tf.function(write, autograph=False)

    def read(self) -> np.ndarray:
        return self._read().numpy()

    def write(self, vector: np.ndarray) -> None:
        if vector.shape != (self.size,):
            raise ShrError(f"expected {self.size} weights, got {vector.size}")
        self._write(tf.convert_to_tensor(vector, tf.float32))


class TrainingState:
    """A model's weights and its optimiser's variables, as a checkpoint holds them."""

    def __init__(self, model: keras.Model) -> None:
        self._parts = {
            "weights": FlatVariables(model.weights),
            "optimizer": FlatVariables(model.optimizer.variables),
        }

    def read(self) -> dict[str, np.ndarray]:
        return {name: variables.read() for name, variables in self._parts.items()}

    def write(self, state: dict[str, np.ndarray]) -> None:
        for name, vector in state.items():
            self._parts[name].write(vector)
