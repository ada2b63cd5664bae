"""DHAN-SHR's attention between all pixels of a feature map, in memory linear in their number."""

from collections.abc import Callable

import keras
from keras import KerasTensor as Tensor
from keras import ops

from shr_tf.layers.chunks import map_chunks
from shr_tf.layers.cosine_logits import as_sequence, pixel_query
from shr_tf.layers.feature_layer import FeatureLayer, Projections, Shape, conv3x3

CHUNK_SIZE = 256


@keras.saving.register_keras_serializable("shr_tf")
class GlobalPixelAttention(FeatureLayer):
    """`v softmax(qᵀ k)` on matrices of channels by pixels, then a 3x3 convolution."""

    def build(self, input_shape: Shape) -> None:
        channels = input_shape[-1]
        self.qkv = self.add_part(Projections, "qkv", input_shape, count=3)
        self.project = self.add_kernel("project", 3, 3, channels, channels)

    def call(self, features: Tensor) -> Tensor:
        query, key, value = (as_sequence(part) for part in self.qkv(features))
        attended = ops.cast(spread(pixel_query(query, key), key, value), features.dtype)
        return conv3x3(ops.reshape(attended, ops.shape(features)), self.project)


def spread(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """`softmax(query keyᵀ)ᵀ value`: each pixel shares its value out among all the others.

    The transpose sets this apart from ordinary attention, where each pixel gathers.
    """
    return ops.custom_gradient(_spread_in_chunks)(query, key, value)


def _spread_in_chunks(query: Tensor, key: Tensor, value: Tensor) -> tuple[Tensor, Callable]:
    """A chunk of queries adds to every output. The backward pass computes its weights again."""

    def weights_of(queries: Tensor) -> Tensor:
        return ops.softmax(ops.einsum("bqc,bkc->bqk", queries, key))

    def share_out(queries: Tensor, values: Tensor) -> Tensor:
        return ops.einsum("bqk,bqc->bkc", weights_of(queries), values)

    def gradient(*args: Tensor, upstream: Tensor | None = None) -> tuple[Tensor, ...]:
        d_result = args[-1] if upstream is None else upstream

        def backward(queries: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
            weights = weights_of(queries)
            d_values = ops.matmul(weights, d_result)
            mean_pull = ops.sum(d_values * values, axis=-1, keepdims=True)
            d_logits = weights * (ops.einsum("bqc,bkc->bqk", values, d_result) - mean_pull)
            return d_logits, d_values

        def for_queries(queries: Tensor, values: Tensor) -> Tensor:
            d_logits, d_values = backward(queries, values)
            return ops.concatenate([ops.matmul(d_logits, key), d_values], axis=-1)

        def for_keys(queries: Tensor, values: Tensor) -> Tensor:
            return ops.einsum("bqk,bqc->bkc", backward(queries, values)[0], queries)

        d_query, d_value = ops.split(map_chunks(for_queries, [query, value], CHUNK_SIZE), 2, -1)
        return d_query, _sum_chunks(for_keys, query, value), d_value

    return _sum_chunks(share_out, query, value), gradient


def _sum_chunks(function: Callable[..., Tensor], query: Tensor, value: Tensor) -> Tensor:
    """`function(query, value)` for a function that sums over pixels, and is linear in `value`."""
    length = ops.shape(query)[1]

    def add_chunk(index: Tensor, total: Tensor) -> Tensor:
        rows = index * CHUNK_SIZE + ops.arange(CHUNK_SIZE)
        inside = ops.cast(rows < length, "float32")[:, None]  # A zero value adds nothing.
        queries, values = (ops.take(part, rows % length, axis=1) for part in (query, value))
        return total + function(queries, values * inside)

    count = (length + CHUNK_SIZE - 1) // CHUNK_SIZE
    return ops.fori_loop(0, count, add_chunk, ops.zeros_like(value))
