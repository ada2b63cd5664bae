import numpy as np
import pytest
import tensorflow as tf

from shr_tf.layers.self_attention import CHUNK_SIZE, attend


def traced(function, *shapes):
    return tf.function(function).get_concrete_function(*map(tf.TensorSpec, shapes))


def with_gradients(attention):
    def run(query, key, value):
        with tf.GradientTape() as tape:
            tape.watch([query, key, value])
            result = attention(query, key, value)
            loss = tf.reduce_sum(tf.sin(result))
        return [result, *tape.gradient(loss, [query, key, value])]

    return run


def textbook(query, key, value):
    return tf.nn.softmax(tf.einsum("bqc,bkc->bqk", query, key)) @ value


@pytest.fixture(scope="module")
def chunked():
    return traced(with_gradients(attend), (None, None, 3), (None, None, 3), (None, None, 5))


@pytest.mark.parametrize("positions", [1, CHUNK_SIZE, 2 * CHUNK_SIZE + 37])
def test_chunks_give_the_textbook_values_and_gradients(chunked, positions):
    rng = np.random.default_rng(positions)
    inputs = [tf.constant(rng.normal(0, 2, (2, positions, c)), tf.float32) for c in (3, 3, 5)]
    for ours, expected in zip(chunked(*inputs), with_gradients(textbook)(*inputs), strict=True):
        np.testing.assert_allclose(ours, expected, atol=2e-4)


def test_no_tensor_is_quadratic_even_in_the_backward_pass():
    positions = 128 * 128
    graph = traced(with_gradients(attend), *[(1, positions, 8)] * 3).graph
    graphs = [graph, *(f.graph for f in graph._functions.values())]
    shapes = [t.shape for g in graphs for op in g.get_operations() for t in op.outputs]
    assert max(shape.num_elements() or 0 for shape in shapes) == positions * CHUNK_SIZE
