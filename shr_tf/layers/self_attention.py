"""Self-attention between all positions of a feature map, in memory linear in their number."""

from collections.abc import Callable
from typing import Any

import keras
from keras import KerasTensor as Tensor
from keras import ops

from shr_tf.layers.chunks import map_chunks

CHUNK_SIZE = 128
MAX_WHOLE_POSITIONS = 1024  # Up to here the whole weight matrix is small, and faster.


@keras.saving.register_keras_serializable("shr_tf")
class SelfAttention(keras.Layer):
    """FL-AttGAN's attention block: `leaky_relu(x + softmax(Q Kᵀ / √d) V W)`.

    Queries and keys have an eighth of the channels and values half, as in SAGAN.
    """

    def __init__(self, channels: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.channels = channels
        dtype = self.dtype_policy
        self.query = keras.layers.Dense(max(channels // 8, 1), dtype=dtype, name="query")
        # A bias on the keys would cancel in the softmax.
        self.key = keras.layers.Dense(self.query.units, use_bias=False, dtype=dtype, name="key")
        self.value = keras.layers.Dense(max(channels // 2, 1), dtype=dtype, name="value")
        self.project = keras.layers.Dense(channels, dtype=dtype, name="project")

    def build(self, input_shape: tuple[int, ...]) -> None:
        for layer in (self.query, self.key, self.value):
            layer.build((None, None, self.channels))
        self.project.build((None, None, self.value.units))

    def call(self, features: Tensor) -> Tensor:
        batch, height, width, _ = ops.shape(features)
        sequence = ops.reshape(features, (batch, height * width, self.channels))
        query = self.query(sequence) * self.query.units**-0.5
        attended = self.project(attend(query, self.key(sequence), self.value(sequence)))
        return ops.leaky_relu(features + ops.reshape(attended, ops.shape(features)), 0.2)

    def compute_output_shape(self, input_shape: tuple[int, ...]) -> tuple[int, ...]:
        return input_shape


def attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """`softmax(query keyᵀ) value`, on tensors of (batch, positions, channels)."""
    positions = query.shape[1]
    if positions is not None and positions <= MAX_WHOLE_POSITIONS:
        return ops.matmul(ops.softmax(_dot(query, key)), value)
    full_precision = [ops.cast(tensor, "float32") for tensor in (query, key, value)]
    return ops.cast(ops.custom_gradient(_attend_in_chunks)(*full_precision), value.dtype)


def _attend_in_chunks(query: Tensor, key: Tensor, value: Tensor) -> tuple[Tensor, Callable]:
    """The backward pass recomputes the weights from their row sums, as FlashAttention does."""

    def read(queries: Tensor) -> Tensor:
        logits = _dot(queries, key)
        peak = ops.max(logits, axis=-1, keepdims=True)
        weights = ops.exp(logits - peak)
        total = ops.sum(weights, axis=-1, keepdims=True)
        return ops.concatenate([ops.matmul(weights, value) / total, peak + ops.log(total)], -1)

    packed = map_chunks(read, [query], CHUNK_SIZE)
    result, log_total = packed[..., :-1], packed[..., -1:]

    def gradient(*args: Tensor, upstream: Tensor | None = None) -> tuple[Tensor, ...]:
        d_result = args[-1] if upstream is None else upstream
        mean_pull = ops.sum(d_result * result, axis=-1, keepdims=True)

        def for_queries(queries: Tensor, d_results: Tensor, logs: Tensor, pulls: Tensor) -> Tensor:
            weights = ops.exp(_dot(queries, key) - logs)
            return ops.matmul(weights * (_dot(d_results, value) - pulls), key)

        def for_keys(keys: Tensor, values: Tensor) -> Tensor:
            weights = ops.exp(_dot(keys, query) - ops.swapaxes(log_total, 1, 2))
            d_logits = weights * (_dot(values, d_result) - ops.swapaxes(mean_pull, 1, 2))
            return ops.concatenate([ops.matmul(d_logits, query), ops.matmul(weights, d_result)], -1)

        d_query = map_chunks(for_queries, [query, d_result, log_total, mean_pull], CHUNK_SIZE)
        d_both = map_chunks(for_keys, [key, value], CHUNK_SIZE)
        return d_query, d_both[..., : key.shape[-1]], d_both[..., key.shape[-1] :]

    return result, gradient


def _dot(rows: Tensor, columns: Tensor) -> Tensor:
    return ops.matmul(rows, ops.swapaxes(columns, 1, 2))
