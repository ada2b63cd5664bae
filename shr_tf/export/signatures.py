"""The TensorFlow functions that exports are made from."""

from collections.abc import Callable

import tensorflow as tf
from keras import ops

from shr_tf import scaling
from shr_tf.export.decoding import decode_upright
from shr_tf.layers.any_size import AnySize
from shr_tf.models import Restorer

# TensorFlow Serving's REST API uses base64 for the tensors whose names end in "_bytes".
FILES = tf.TensorSpec((None,), tf.string, name="image_bytes")

BAND_PIXELS = 2**17  # Its temporaries stay in the processor's cache.
PNG_COMPRESSION = 1


class Signatures:
    """`pixels` maps a float batch to another, and `files` maps encoded images to PNGs.

    `variables` holds what they read, and so neither a discriminator nor an optimiser.
    """

    def __init__(self, model: Restorer, batch_size: int | None = None) -> None:
        images = tf.TensorSpec((batch_size, None, None, 3), tf.float32, name="image")
        # As a function of its own, the network is traced and stored once for both.
        network = _function(lambda image: model.network(image, training=False), images)
        self._pipeline = AnySize(network, model.size_multiple, model.working_size)
        self.pixels = _function(self._pipeline.call, images)
        self.files = _function(self._clean_files, FILES)
        self.variables = tf.train.Checkpoint(variables=[w.value for w in model.network.weights])

    def _clean_files(self, image_bytes: tf.Tensor) -> dict[str, tf.Tensor]:
        return {FILES.name: tf.map_fn(self._clean_file, image_bytes, parallel_iterations=1)}

    def _clean_file(self, file: tf.Tensor) -> tf.Tensor:
        pixels = decode_upright(file)
        rgb, alpha = tf.ensure_shape(pixels[..., :3], (None, None, 3)), pixels[..., 3:]
        clean = _correct(rgb, self._pipeline.estimate(rgb[None], white=255)[0])
        is_opaque = tf.reduce_all(tf.equal(alpha, 255))
        result = tf.cond(is_opaque, lambda: clean, lambda: tf.concat([clean, alpha], axis=-1))
        return tf.io.encode_png(result, PNG_COMPRESSION)


def _correct(rgb: tf.Tensor, correction: scaling.Correction) -> tf.Tensor:
    """Apply the correction a band of rows at a time, so that the photo is never whole in floats."""
    height, width, _ = ops.shape(rgb)
    band_height = tf.clip_by_value(BAND_PIXELS // width, 1, height)

    def correct_band(top: tf.Tensor) -> tf.Tensor:
        rows = tf.minimum(top + tf.range(band_height), height - 1)
        window = (rows, tf.range(width))
        patches = [scaling.Patch.under(ops, part, (height, width), window) for part in correction]
        enlarged = scaling.Correction(*(patch.enlarge(ops)[0] for patch in patches))
        glare = tf.cast(tf.gather(rgb, rows), tf.float32) / 255
        return tf.cast(tf.round(scaling.apply_correction(ops, glare, enlarged) * 255), tf.uint8)

    bands = tf.map_fn(correct_band, tf.range(0, height, band_height), fn_output_signature=tf.uint8)
    return tf.reshape(bands, (-1, width, 3))[:height]


def _function(
    function: Callable[[tf.Tensor], dict[str, tf.Tensor]], spec: tf.TensorSpec
) -> tf.types.experimental.PolymorphicFunction:
    return tf.function(function, input_signature=[spec], autograph=False)
