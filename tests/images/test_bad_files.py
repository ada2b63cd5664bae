import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from shr_tf.errors import ShrError
from shr_tf.images import Photo, find_images, read_header, read_rgb, write_photo
from shr_tf.images.formats import FORMATS
from tests.images.samples import noise, png_claiming, save


@pytest.mark.parametrize("format", FORMATS, ids=lambda format: format.name)
def test_content_decides_the_format_and_damage_is_named(tmp_path, format):
    write_photo(Photo(noise()), path := tmp_path / "wrong.GIF", format)
    assert read_header(path) == (format, [(40, 24)])
    assert find_images(tmp_path) == [path]
    content = path.read_bytes()
    for length in (0, 20, len(content) * 2 // 3):
        path.write_bytes(content[:length])
        with pytest.raises(ShrError, match=r"wrong\.GIF: "):
            read_rgb(path)


@pytest.mark.parametrize("suffix", [".png", ".webp", ".avif", ".gif"])
def test_an_animation_is_refused(tmp_path, suffix):
    more = [Image.fromarray(noise(seed=1))]
    path = save(tmp_path / f"a{suffix}", noise(), save_all=True, append_images=more)
    with pytest.raises(ShrError, match="animations are not supported"):
        read_rgb(path)


def test_a_jpeg_with_a_second_picture_is_no_animation(tmp_path):
    more = [Image.fromarray(noise(8, 8))]
    path = save(tmp_path / "a.jpg", noise(), format="MPO", save_all=True, append_images=more)
    np.testing.assert_array_equal(read_rgb(path), Image.open(path))


def test_a_tiff_that_lost_pages_is_refused(tmp_path):
    more = [Image.fromarray(noise(seed=1))]
    path = save(tmp_path / "a.tif", noise(), save_all=True, append_images=more)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ShrError, match=r"a\.tif"):
        read_header(path)


@pytest.mark.filterwarnings("error")
def test_the_limit_is_read_from_the_header(tmp_path):
    path = tmp_path / "huge.png"
    path.write_bytes(png_claiming(20_000, 10_000))
    assert read_header(path).sizes == [(20_000, 10_000)]
    path.write_bytes(png_claiming(20_000, 10_001))
    with pytest.raises(ShrError, match="20000x10001 pixels is above the limit of 200 megapixels"):
        read_rgb(path)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "a.webp").write_bytes(b"old")
    with pytest.raises(ShrError, match="at most 16383 pixels a side"):
        write_photo(Photo(noise(1, 17_000)), path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_find_images_skips_strays_and_survives_a_loop_of_links(tmp_path):
    names = ["a/b.JPG", "a/скан [1].png", "c.png"]
    for name in [*names, "._c.png", ".cache/d.png", "__MACOSX/c.png"]:
        save(tmp_path / name, noise())
    save(tmp_path / "raw.NEF", noise(), format="TIFF")
    (tmp_path / "Thumbs.db").write_bytes(b"BM is how this text begins")
    (tmp_path / "a/up").symlink_to(tmp_path)
    assert find_images(tmp_path) == [tmp_path / name for name in names]
    with pytest.raises(ShrError, match="camera raw"):
        read_rgb(tmp_path / "raw.NEF")
    with pytest.raises(ShrError, match="no such folder"):
        find_images(tmp_path / "absent")


def test_a_jpeg_needs_no_heavy_imports(tmp_path):
    script = """
import pathlib, sys
import shr_tf.data
from shr_tf.images import read_photo, write_photo
write_photo(read_photo(sys.argv[1]), pathlib.Path(sys.argv[1]))
print(*{"keras", "tensorflow", "cv2", "pillow_heif", "tifffile", "imagecodecs"} & set(sys.modules))
"""
    path = save(tmp_path / "a.jpg", noise())
    assert subprocess.check_output([sys.executable, "-c", script, path]).strip() == b""
