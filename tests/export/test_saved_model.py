"""What TensorFlow Serving would be given. No server is run."""

import io
import json
import subprocess
import sys

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

import shr_tf
from shr_tf.export.saved_model import next_version
from tests.images.samples import png_claiming

# Runs both signatures where this package cannot be imported.
CLIENT = """
import json, sys
sys.modules.update(shr_tf=None, tests=None)
import tensorflow as tf
model = tf.saved_model.load(sys.argv[1])
png = model.signatures["encoded"](image_bytes=tf.constant([sys.stdin.buffer.read()]))
pixels = model.signatures["serving_default"](image=tf.fill((2, 5, 70, 3), 0.5))
decoded = tf.io.decode_png(png["image_bytes"][0])
print(json.dumps([decoded.numpy().tolist(), [*pixels["image"].shape]]))
"""


@pytest.fixture(scope="module")
def folder(tiny_model, tmp_path_factory):
    path = tmp_path_factory.mktemp("serving") / "1"
    tiny_model.export(path)
    return path


@pytest.fixture(scope="module")
def serve(folder):
    model = tf.saved_model.load(folder)

    def call(*files):
        results = model.signatures["encoded"](image_bytes=tf.constant(files))["image_bytes"]
        return [Image.open(io.BytesIO(png), formats=["PNG"]) for png in results.numpy()]

    return call


def photo(height=45, width=70, mode="RGB"):
    pixels = np.random.default_rng(0).integers(0, 256, (height, width, 4), np.uint8)
    return Image.fromarray(pixels).convert(mode)


def encode(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def assert_same_picture(served, expected):
    """But for a rare pixel that rounds the other way."""
    difference = np.abs(np.int16(served) - np.int16(expected))
    assert difference.max() <= 1
    assert difference.mean() < 0.01


def test_it_runs_without_this_package(folder, tiny_model, tmp_path):
    command = [sys.executable, "-c", CLIENT, folder]
    done = subprocess.run(command, input=encode(photo()), capture_output=True, cwd=tmp_path)
    assert done.returncode == 0, done.stderr.decode()
    pixels, shape = json.loads(done.stdout)
    assert_same_picture(pixels, shr_tf.remove(photo(), tiny_model))
    assert np.abs(np.int16(pixels) - photo()).mean() > 2
    assert shape == [2, 5, 70, 3]


def test_the_graph_calls_no_python_and_touches_no_files(folder):
    [graph] = SavedModel.FromString((folder / "saved_model.pb").read_bytes()).meta_graphs
    functions = graph.graph_def.library.function
    names = {function.signature.name for function in functions}
    used = {node.op for function in functions for node in function.node_def} - names
    assert {"Conv2D", "DecodeJpeg"} <= used <= set(dir(tf.raw_ops))
    assert not [op for op in used if "PyFunc" in op or "Xla" in op or op.endswith("File")]


def test_a_batch_of_files_of_every_kind_agrees_with_remove(serve, tiny_model):
    files = [
        encode(photo(1, 1)),
        encode(photo(701, 403)),  # Several bands, the last one short.
        encode(photo(mode="L")),
        encode(photo(mode="RGB").quantize()),
        encode(photo(), "JPEG"),
        encode(photo(mode="L"), "JPEG", progressive=True),
    ]
    for file, served in zip(files, serve(*files), strict=True):
        rgb = Image.open(io.BytesIO(file)).convert("RGB")
        assert_same_picture(served, shr_tf.remove(rgb, tiny_model))


def test_transparency_is_kept(serve, tiny_model):
    [served] = serve(encode(photo(mode="RGBA")))
    assert_same_picture(served, shr_tf.remove(photo(mode="RGBA"), tiny_model))


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
@pytest.mark.parametrize("byte_order", "<>")
def test_photos_come_back_upright(serve, tiny_model, format, byte_order):
    for orientation in range(10):
        exif = Image.Exif()
        exif.endian = byte_order
        exif.update({0x010F: "Maker", 0x0112: orientation})
        file = encode(photo(), format, exif=exif)
        upright = ImageOps.exif_transpose(Image.open(io.BytesIO(file)))
        assert_same_picture(serve(file)[0], shr_tf.remove(np.array(upright), tiny_model))


@given(st.sampled_from([b"II*\0", b"MM\0*", b""]), st.binary(max_size=40))
def test_damaged_exif_does_not_fail_a_request(serve, start, rest):
    [served] = serve(encode(photo(4, 4), "JPEG", exif=b"Exif\0\0" + start + rest))
    assert served.size == (4, 4)


def jpeg_claiming(side):
    file = encode(photo(), "JPEG")
    size_at = file.index(b"\xff\xc0") + 5
    return file[:size_at] + side.to_bytes(2) * 2 + file[size_at + 4 :]


def test_bad_files_are_refused_with_the_reason(serve):
    for file, reason in [
        (b"", "must be a JPEG or a PNG"),
        (encode(photo(), "GIF"), "must be a JPEG or a PNG"),
        (encode(photo())[:200], "Invalid PNG"),
        (png_claiming(10_001, 10_000), "limit of 100 megapixels"),
        (png_claiming(2**31 - 1, 2**31 - 1), "limit of 100 megapixels"),
        (jpeg_claiming(10_001), "limit of 100 megapixels"),
    ]:
        with pytest.raises(tf.errors.InvalidArgumentError, match=reason):
            serve(file)


def test_versions_count_up(tmp_path):
    assert next_version(tmp_path / "new") == tmp_path / "new" / "1"
    for name in ("2", "10", "notes"):
        (tmp_path / name).mkdir()
    assert next_version(tmp_path) == tmp_path / "11"
    assert next_version(tmp_path / "7") == tmp_path / "7"
