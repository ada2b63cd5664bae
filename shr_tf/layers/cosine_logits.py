"""DHAN-SHR's two kinds of attention logits, from tensors of (batch, pixels, channels).

Both begin by scaling each channel of the queries and keys to unit length along the pixels.
The scale is applied where there is least to multiply, and sums over pixels are in float32.
"""

from keras import KerasTensor as Tensor
from keras import ops

SHORTEST_LENGTH = 1e-12


def as_sequence(features: Tensor) -> Tensor:
    """A map as (batch, pixels, channels) in float32."""
    batch, height, width, channels = ops.shape(features)
    return ops.cast(ops.reshape(features, (batch, height * width, channels)), "float32")


def channel_logits(query: Tensor, key: Tensor) -> Tensor:
    """The cosine between each channel of `query` and each of `key`."""
    scales = ops.swapaxes(_inverse_lengths(query), 1, 2) * _inverse_lengths(key)
    return ops.einsum("bpq,bpk->bqk", query, key) * scales


def pixel_query(query: Tensor, key: Tensor, scale: float = 1.0) -> Tensor:
    """`query` with both unit scales on it, so that it can meet `key` as that is."""
    return query * (_inverse_lengths(query) * _inverse_lengths(key) * scale)


def _inverse_lengths(sequence: Tensor) -> Tensor:
    squares = ops.sum(ops.square(sequence), axis=1, keepdims=True)
    return ops.rsqrt(ops.maximum(squares, SHORTEST_LENGTH**2))
