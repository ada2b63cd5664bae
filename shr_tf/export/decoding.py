"""Reading a JPEG or PNG inside a graph, with stock TensorFlow operations."""

import tensorflow as tf

MAX_PIXELS = 100_000_000
MAX_EXIF_BYTES = 2**16
ORIENTATION_TAG = 0x0112


def decode_upright(file: tf.Tensor) -> tf.Tensor:
    """The pixels in uint8: RGB from a JPEG, and RGBA from a PNG."""
    is_png, is_jpeg = _starts_with(file, b"\x89PNG\r\n\x1a\n"), _starts_with(file, b"\xff\xd8\xff")
    file = _provided(is_png | is_jpeg, "the image must be a JPEG or a PNG", file)
    pixels, exif = tf.cond(is_png, lambda: _decode_png(file), lambda: _decode_jpeg(file))
    return _turn(pixels, _orientation(exif))


def _decode_png(file: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    header = tf.io.decode_raw(file, tf.uint8, fixed_length=24)
    size = _integers(header, tf.constant([16, 20], tf.int64), 4, big_endian=True)
    return tf.io.decode_png(_within_limit(file, size), channels=4), _after(file, b"eXIf")


def _decode_jpeg(file: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    file = _within_limit(file, tf.io.extract_jpeg_shape(file)[:2])
    # The default transform is a few grey levels off what other readers give.
    pixels = tf.io.decode_jpeg(file, channels=3, dct_method="INTEGER_ACCURATE")
    # Further in, the EXIF would be that of an embedded image.
    return pixels, _after(tf.strings.substr(file, 0, 2 * MAX_EXIF_BYTES), b"Exif\0\0")


def _within_limit(file: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
    """A small file can hold a vast image, so its header is judged before it is decoded."""
    fits = tf.reduce_prod(tf.cast(size, tf.float64)) <= MAX_PIXELS
    message = f"the image is above the limit of {MAX_PIXELS // 10**6} megapixels"
    return _provided(fits, message, file)


def _orientation(exif: tf.Tensor) -> tf.Tensor:
    """The orientation in an EXIF block's first directory, or 0 without one."""
    big_endian = _starts_with(exif, b"MM\0*")
    block = tf.io.decode_raw(exif, tf.uint8, fixed_length=MAX_EXIF_BYTES)
    directory = _integers(block, tf.constant(4, tf.int64), 4, big_endian)
    entries = directory + 2 + 12 * tf.range(_integers(block, directory, 2, big_endian))
    tags, values = (_integers(block, entries + field, 2, big_endian) for field in (0, 8))
    found = (big_endian | _starts_with(exif, b"II*\0")) & tf.equal(tags, ORIENTATION_TAG)
    return tf.concat([tf.boolean_mask(values, found), [0]], axis=0)[0]


def _turn(pixels: tf.Tensor, orientation: tf.Tensor) -> tf.Tensor:
    def among(*orientations: int) -> tf.Tensor:
        return tf.reduce_any(tf.equal(orientation, orientations))

    swapped = tf.cond(among(5, 6, 7, 8), lambda: tf.transpose(pixels, (1, 0, 2)), lambda: pixels)
    flipped_axes = tf.boolean_mask([0, 1], [among(3, 4, 7, 8), among(2, 3, 6, 7)])
    return tf.reverse(swapped, flipped_axes)


def _integers(
    block: tf.Tensor, starts: tf.Tensor, length: int, big_endian: tf.Tensor | bool
) -> tf.Tensor:
    """The unsigned integers of `length` bytes at `starts`, which may lie past the end."""
    places = tf.range(length, dtype=tf.int64)
    positions = tf.minimum(starts[..., None] + places, tf.size(block, tf.int64) - 1)
    digits = tf.cast(tf.gather(block, positions), tf.int64)
    return tf.reduce_sum(digits * 256 ** tf.where(big_endian, places[::-1], places), axis=-1)


def _starts_with(file: tf.Tensor, signature: bytes) -> tf.Tensor:
    return tf.equal(tf.strings.substr(file, 0, len(signature)), signature)


def _after(file: tf.Tensor, marker: bytes) -> tf.Tensor:
    """What follows the first `marker`, or without one the whole file."""
    return tf.raw_ops.StringSplitV2(input=[file], sep=marker, maxsplit=1).values[-1]


def _provided(condition: tf.Tensor, message: str, value: tf.Tensor) -> tf.Tensor:
    with tf.control_dependencies([tf.debugging.Assert(condition, [message])]):
        return tf.identity(value)
