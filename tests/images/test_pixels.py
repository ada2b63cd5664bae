"""Pixels survive reading and writing, judged by other readers and writers."""

from dataclasses import replace

import cv2
import numpy as np
import pillow_heif
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageSequence

from shr_tf.errors import ShrError
from shr_tf.images import Photo, read_pages, read_photo, read_rgb, write_pages, write_photo
from tests.images.samples import noise, save, scene

sides = st.integers(1, 40)


def rewritten(source, name=None):
    target = source.with_name(name or f"out{source.suffix}")
    return target, write_pages(read_pages(source), target)


@settings(max_examples=80, deadline=None, derandomize=True)
@given(sides, sides, st.integers(1, 4), st.sampled_from([".png", ".tif"]), st.booleans())
def test_any_size_mode_and_depth_comes_back(tmp_path_factory, height, width, count, suffix, deep):
    pixels = noise(height, width, count, np.uint16 if deep else np.uint8)
    path = tmp_path_factory.getbasetemp() / f"any{suffix}"
    assert write_photo(Photo.from_array(pixels), path) == []
    np.testing.assert_array_equal(read_photo(path).to_array(), pixels, strict=True)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(sides, sides, st.sampled_from([3, 4]), st.sampled_from([".png", ".tif", ".webp", ".bmp"]))
def test_pillow_reads_what_is_written(tmp_path_factory, height, width, channels, suffix):
    pixels = noise(height, width, channels)
    pixels[0, 0, -1] = 0  # Colour under a clear pixel is kept too.
    path = tmp_path_factory.getbasetemp() / f"pillow{suffix}"
    write_photo(Photo.from_array(pixels), path)
    np.testing.assert_array_equal(Image.open(path), pixels)
    np.testing.assert_array_equal(read_photo(path).to_array(), pixels)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("channels", [0, 3])
def test_sixteen_bits_stay_sixteen(tmp_path, suffix, channels):
    pixels = noise(700, 500, channels, np.uint16)  # More than one band; OpenCV writes LZW.
    source = tmp_path / f"deep{suffix}"
    cv2.imwrite(source, pixels)
    np.testing.assert_array_equal(read_photo(source).colour, np.atleast_3d(pixels)[..., ::-1])
    np.testing.assert_array_equal(
        cv2.imread(rewritten(source)[0], cv2.IMREAD_UNCHANGED), pixels, strict=True
    )
    np.testing.assert_array_equal(
        read_rgb(source)[..., 2], np.rint(np.atleast_3d(pixels)[..., 0] / 257)
    )


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".bmp", ".avif"])
def test_grey_stays_grey(tmp_path, suffix):
    target, dropped = rewritten(save(tmp_path / f"grey{suffix}", scene()[..., 0]))
    assert (Image.open(target).mode, dropped) == ("L", [])


@pytest.mark.parametrize("suffix", [".png", ".tif", ".bmp"])
@pytest.mark.parametrize("mode", ["P", "1"])
def test_palette_and_bilevel_show_the_same(tmp_path, suffix, mode):
    image = Image.fromarray(scene()).convert(mode)
    image.save(source := tmp_path / f"few{suffix}")
    np.testing.assert_array_equal(
        Image.open(rewritten(source)[0]).convert("RGB"), image.convert("RGB")
    )


@pytest.mark.parametrize(("mode", "clear"), [("P", 0), ("L", 255), ("RGB", (255, 255, 255))])
def test_a_transparent_colour_becomes_alpha(tmp_path, mode, clear):
    image = Image.fromarray(scene())
    image = image.quantize(8) if mode == "P" else image.convert(mode)
    image.save(source := tmp_path / "keyed.png", transparency=clear)
    expected = np.array(Image.open(source).convert("RGBA"))
    assert expected[..., 3].min() == 0
    np.testing.assert_array_equal(Image.open(rewritten(source)[0]).convert("RGBA"), expected)


@pytest.mark.parametrize(("suffix", "tolerance"), [(".tif", 0), (".jpg", 3)])
def test_cmyk_stays_cmyk(tmp_path, suffix, tolerance):
    inks = np.dstack([scene(glare=False), np.full((48, 64), 30, np.uint8)])
    Image.frombytes("CMYK", (64, 48), inks.tobytes()).save(source := tmp_path / f"print{suffix}")
    before, after = Image.open(source), Image.open(rewritten(source)[0])
    assert after.mode == "CMYK"
    np.testing.assert_allclose(np.array(after, int), before, atol=tolerance)
    np.testing.assert_allclose(read_rgb(source).astype(int), before.convert("RGB"), atol=1)


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float16, np.float32, np.float64])
def test_with_rgb_changes_only_what_changed(channels, dtype):
    photo = Photo(noise(channels=channels, dtype=dtype))
    rgb = photo.rgb().copy()
    rgb[:5] = noise(5, channels=1, dtype=rgb.dtype, seed=1)
    changed = photo.with_rgb(rgb)
    np.testing.assert_array_equal(changed.colour[5:], photo.colour[5:], strict=True)
    step = 1e-3 if rgb.dtype.kind == "f" else 1
    np.testing.assert_allclose(changed.rgb().astype(float), rgb, atol=step)


@pytest.mark.parametrize(
    ("stored", "options", "expected"),
    [
        (noise(channels=0), {"photometric": "miniswhite"}, 255 - noise(channels=1)),
        (noise().transpose(2, 0, 1), {"photometric": "rgb", "planarconfig": "separate"}, noise()),
        (noise(dtype=np.uint16), {"byteorder": ">", "tile": (16, 16)}, noise(dtype=np.uint16)),
        (noise(), {"bigtiff": True, "compression": "lzw"}, noise()),
        (noise(dtype=np.float32), {"photometric": "rgb"}, noise(dtype=np.float32)),
        (
            np.full((2, 2, 4), (10, 20, 30, 51), np.uint8),
            {"extrasamples": ["assocalpha"]},
            np.full((2, 2, 4), (50, 100, 150, 51), np.uint8),
        ),
    ],
)
def test_tiff_variants(tmp_path, stored, options, expected):
    tifffile.imwrite(source := tmp_path / "odd.tif", stored, **options)
    result = np.atleast_3d(tifffile.imread(rewritten(source)[0]))
    np.testing.assert_array_equal(result, expected, strict=True)


@pytest.mark.parametrize(("mode", "compression"), [("1", "group4"), ("RGB", "jpeg")])
def test_scanner_tiffs(tmp_path, mode, compression):
    Image.fromarray(scene()).convert(mode).save(path := tmp_path / "s.tif", compression=compression)
    np.testing.assert_allclose(read_rgb(path).astype(int), Image.open(path).convert("RGB"), atol=2)


def test_every_tiff_page_is_kept(tmp_path):
    pages = [Image.fromarray(p) for p in (noise(), noise(9, 7, 0), noise(5, 5, 4))]
    pages[0].save(source := tmp_path / "scan.tif", save_all=True, append_images=pages[1:])
    kept = [np.array(page) for page in ImageSequence.Iterator(Image.open(rewritten(source)[0]))]
    for result, page in zip(kept, pages, strict=True):
        np.testing.assert_array_equal(result, page)
    with pytest.raises(ShrError, match="cannot hold several pages"):
        rewritten(source, "flat.png")
    with pytest.raises(ShrError, match="has 3 pages"):
        read_photo(source)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.tif", "scan.tif"]


def test_heic_keeps_depth_alpha_and_losslessness(tmp_path):
    exact = {"quality": -1, "chroma": 444, "matrix_coefficients": 0}
    cases = [("RGB", noise(), exact), ("RGBA", noise(channels=4), {"quality": 50})]
    cases += [("RGB;16", noise(dtype=np.uint16), exact)]
    for mode, pixels, options in cases:
        source = tmp_path / "phone.heic"
        pillow_heif.from_bytes(mode, (40, 24), pixels.tobytes()).save(source, **options)
        target, dropped = rewritten(source)
        before, after = (pillow_heif.open_heif(p, False) for p in (source, target))
        assert (after.info["bit_depth"], dropped) == (before.info["bit_depth"], [])
        np.testing.assert_array_equal(after, before)


def test_every_image_of_a_heic_is_kept(tmp_path):
    pages = [noise(), noise(16, 16, seed=1)]
    write_pages(map(Photo, pages), tmp_path / "burst.heic")
    kept = pillow_heif.open_heif(rewritten(tmp_path / "burst.heic")[0])
    for result, page in zip(kept, pages, strict=True):
        np.testing.assert_array_equal(result, page)


@pytest.mark.parametrize("suffix", [".webp", ".avif"])
def test_lossy_files_keep_alpha_exactly(tmp_path, suffix):
    source = save(tmp_path / f"a{suffix}", np.dstack([scene(), noise(48, 64, 0)]), quality=60)
    before, after = (np.array(Image.open(p), int) for p in (source, rewritten(source)[0]))
    np.testing.assert_array_equal(after[..., 3], before[..., 3])
    assert np.abs(after - before).mean() < 2


def test_webp_stays_lossless_or_lossy(tmp_path):
    for lossless, chunk in ((True, b"VP8L"), (False, b"VP8 ")):
        source = save(tmp_path / "a.webp", scene(), lossless=lossless)
        assert rewritten(source)[0].read_bytes()[12:16] == chunk


def test_jpeg_shows_transparency_as_white(tmp_path):
    secret = replace(Photo(noise()), alpha=np.zeros((24, 40), np.uint8))
    assert "alpha (transparency is now white)" in write_photo(secret, tmp_path / "flat.jpg")
    assert np.min(Image.open(tmp_path / "flat.jpg")) == 255
