import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import example, given, settings
from hypothesis import strategies as st

from shr_tf.errors import ShrError
from shr_tf.layers import global_attention
from shr_tf.layers.channel_attention import ChannelAttention
from shr_tf.layers.dual_blocks import GlobalDualBlock, LocalDualBlock
from shr_tf.layers.frequency import FrequencyProcessor
from shr_tf.layers.global_attention import GlobalPixelAttention
from shr_tf.layers.spectrum import half_spectrum, whole_spectrum
from shr_tf.layers.window_attention import ChannelWindowAttention, PixelWindowAttention
from shr_tf.layers.windows import Windows
from tests.layers import plain_dhan as plain

quick = settings(max_examples=8, deadline=None, derandomize=True)
sides = st.integers(1, 20)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def with_strong_weights(layer, channels):
    """Fresh weights attend almost evenly, which would hide a wrong logit."""
    layer.build((None, None, None, channels))
    for seed, weight in enumerate(layer.weights):
        weight.assign(0.5 * noise(*weight.shape, seed=seed) if weight.shape else 0.4)
    return layer


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=2e-5 * np.abs(expected).max())


@pytest.mark.parametrize("kind", [PixelWindowAttention, ChannelWindowAttention])
@quick
@given(sides, sides, st.sampled_from([(8, 3), (4, 1), (4, 0)]))
@example(16, 24, (8, 3))
@example(19, 13, (8, 3))
def test_window_attention_equals_a_loop_over_windows(kind, height, width, window):
    layer = with_strong_weights(kind("paper", *window), 6)
    features, guide = noise(2, 2, height, width, 6)
    expected = [plain.window_attention(*pair, layer) for pair in zip(features, guide, strict=True)]
    assert_close(layer(features, guide), expected)


@pytest.mark.parametrize(
    ("layer", "equations"),
    [
        (ChannelAttention(heads=2), plain.channel_attention),
        (GlobalPixelAttention(), plain.global_attention),
        (FrequencyProcessor(), plain.frequency_processor),
    ],
    ids=["channel", "global", "frequency"],
)
def test_a_rewritten_layer_equals_its_plain_form(layer, equations):
    with_strong_weights(layer, 8)
    for size in [(1, 1), (2, 3), (16, 16), (21, 26)]:
        features = noise(2, *size, 8)
        assert_close(layer(features), [equations(image, layer) for image in features])


@quick
@given(sides, sides)
@example(256, 255)
def test_the_spectrum_is_numpys(height, width):
    features = noise(2, height, width, 3)
    spectrum = whole_spectrum(half_spectrum(features), height, width)
    assert_close(spectrum, np.fft.fft2(features, axes=(1, 2)).real)


@quick
@given(sides, sides, st.sampled_from(["paper", "released"]))
def test_merging_windows_undoes_cutting_them(height, width, layout):
    features = noise(2, height, width, 6)
    windows = Windows(features.shape, 8, layout)
    np.testing.assert_array_equal(windows.merge(windows.cut(features)), features)


def test_chunked_global_attention_has_the_gradient_of_the_whole_matrix():
    *inputs, pull = tf.unstack(noise(4, 2, global_attention.CHUNK_SIZE + 37, 4))
    query, key, value = inputs
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(inputs)
        whole = tf.matmul(tf.nn.softmax(query @ tf.linalg.matrix_transpose(key)), value, True)
        chunked = global_attention.spread(query, key, value)
    assert_close(tape.gradient(chunked, inputs, pull), tape.gradient(whole, inputs, pull))


def test_global_attention_never_makes_a_matrix_of_all_pixel_pairs():
    layer = with_strong_weights(GlobalPixelAttention(), 4)

    @tf.function
    def step(features):
        with tf.GradientTape() as tape:
            result = layer(features)
        return tape.gradient(result, layer.weights)

    graph = step.get_concrete_function(tf.TensorSpec((1, 200, 200, 4))).graph
    graph = graph.as_graph_def(add_shapes=True)
    nodes = [*graph.node, *(node for body in graph.library.function for node in body.node_def)]
    shapes = [shape for node in nodes for shape in node.attr["_output_shapes"].list.shape]
    largest = max(tf.TensorShape(shape).num_elements() or 0 for shape in shapes)
    assert largest == 200 * 200 * global_attention.CHUNK_SIZE


def test_blocks_in_a_users_own_model_survive_saving(tmp_path):
    blocks = [LocalDualBlock("released", recompute=True), GlobalDualBlock()]
    model = keras.Sequential([keras.Input((None, None, 4)), *blocks])
    model.save(tmp_path / "own.keras")
    loaded = keras.saving.load_model(tmp_path / "own.keras")
    features = noise(1, 9, 17, 4)
    np.testing.assert_array_equal(loaded(features), model(features))
    assert loaded.layers[0].pixel.recompute


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: FrequencyProcessor("theirs"), "'paper' or 'released', got 'theirs'"),
        (lambda: PixelWindowAttention(size=4, shift=4), "below the window size 4, got 4"),
        (lambda: ChannelAttention(heads=2).build((1, 8, 8, 5)), "5 channels do not divide"),
    ],
)
def test_bad_arguments_are_named(make, message):
    with pytest.raises(ShrError, match=message):
        make()
