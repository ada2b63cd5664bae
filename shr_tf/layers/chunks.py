"""Working through a long sequence a chunk at a time, to bound memory."""

from collections.abc import Callable, Sequence

from keras import KerasTensor as Tensor
from keras import ops


def map_chunks(
    function: Callable[..., Tensor], sequences: Sequence[Tensor], chunk_size: int
) -> Tensor:
    """`function(*sequences)` for a function that treats each position on its own.

    All tensors are (batch, positions, channels). Differentiating through this keeps every
    chunk's activations, so callers supply their own gradient.
    """
    batch, length, _ = ops.shape(sequences[0])
    count = (length + chunk_size - 1) // chunk_size

    def split(sequence: Tensor) -> Tensor:
        padded = ops.take(sequence, ops.arange(count * chunk_size) % length, axis=1)
        chunks = ops.reshape(padded, (batch, count, chunk_size, sequence.shape[-1]))
        return ops.transpose(chunks, (1, 0, 2, 3))

    results = ops.map(lambda chunks: function(*chunks), [split(s) for s in sequences])
    joined = ops.transpose(results, (1, 0, 2, 3))
    return ops.reshape(joined, (batch, count * chunk_size, results.shape[-1]))[:, :length]
