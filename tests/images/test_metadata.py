import io

import numpy as np
import pillow_heif
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps, IptcImagePlugin, JpegImagePlugin
from PIL.ExifTags import IFD
from PIL.ExifTags import Base as Tag
from PIL.PngImagePlugin import PngInfo, putchunk

from shr_tf.images import Metadata, Photo, read_photo, read_rgb, read_size, write_photo
from tests.images.samples import ICC, XMP, camera_exif, exif_with_thumbnail, noise, save, scene

pillow_heif.register_heif_opener()

WITH_EXIF = [".jpg", ".png", ".webp", ".tif", ".avif", ".heic"]


def rewrite(source, suffix=None):
    target = source.with_name(f"out{suffix or source.suffix}")
    write_photo(read_photo(source), target)
    return target


def displayed(path):
    with path.open("rb") as file:  # Given a name, Pillow maps a plain TIFF and turns it wrongly.
        return np.array(ImageOps.exif_transpose(Image.open(file)), int)


@pytest.mark.parametrize("suffix", WITH_EXIF)
def test_a_turned_photo_displays_as_before(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr("shr_tf.images.pixels._BAND_PIXELS", 700)  # Several, and a short last one.
    for orientation in range(1, 9):
        source = save(tmp_path / f"a{suffix}", scene(), exif=camera_exif(orientation).tobytes())
        expected = displayed(source)
        assert read_size(source) == ((48, 64) if orientation > 4 else (64, 48))
        np.testing.assert_array_equal(read_rgb(source), expected)
        for target in (suffix, ".bmp"):
            assert np.abs(displayed(rewrite(source, target)) - expected).mean() < 2


@pytest.mark.parametrize("source_suffix", [".jpg", ".tif"])
@pytest.mark.parametrize("suffix", WITH_EXIF)
def test_exif_profile_and_xmp_are_kept(tmp_path, source_suffix, suffix):
    exif = camera_exif()
    if source_suffix == ".tif":
        exif[Tag.XMLPacket] = XMP
    options = {"exif": exif.tobytes(), "icc_profile": ICC, "xmp": XMP}
    result = Image.open(rewrite(save(tmp_path / f"a{source_suffix}", scene(), **options), suffix))
    exif = result.getexif()
    assert exif[Tag.Make] == "Acme"
    assert exif.get_ifd(IFD.Exif)[Tag.DateTimeOriginal] == "2020:01:02 03:04:05"
    assert exif.get_ifd(IFD.GPSInfo)[1] == "N"
    assert (result.info["icc_profile"], result.info["xmp"]) == (ICC, XMP)
    assert read_photo(result.filename).metadata.icc == ICC


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".bmp"])
def test_dpi_is_kept(tmp_path, suffix):
    result = Image.open(rewrite(save(tmp_path / f"a{suffix}", scene(), dpi=(300, 150))))
    assert result.info["dpi"] == pytest.approx((300, 150), abs=0.02)


def test_dpi_turns_with_the_pixels_and_is_not_invented(tmp_path):
    turned = save(tmp_path / "a.jpg", scene(), dpi=(300, 150), exif=camera_exif(6))
    assert Image.open(rewrite(turned, ".tif")).info["dpi"] == (150, 300)
    plain = save(tmp_path / "b.jpg", scene(), exif=camera_exif())
    assert "dpi" not in Image.open(rewrite(plain, ".png")).info


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_png_text_and_gamma_are_kept(tmp_path, dtype):
    chunks = PngInfo()
    chunks.add_text("Title", "Card")
    chunks.add_itxt("Author", "山田", zip=True)
    chunks.add(b"gAMA", (100_000).to_bytes(4))
    pixels = noise(channels=0, dtype=dtype)
    source = save(tmp_path / "a.png", pixels, pnginfo=chunks, dpi=(254, 254), exif=camera_exif(3))
    result = Image.open(rewrite(source))
    assert result.text == {"Title": "Card", "Author": "山田"}
    assert (result.info["gamma"], result.info["dpi"]) == (1, (254, 254))
    assert result.getexif()[Tag.Make] == "Acme"
    np.testing.assert_array_equal(ImageOps.exif_transpose(result), pixels[::-1, ::-1])


@pytest.mark.parametrize("suffix", WITH_EXIF)
def test_the_old_thumbnail_goes(tmp_path, suffix):
    exif, thumbnail = exif_with_thumbnail()
    xmp = b"<a><xmp:Thumbnails>old pixels</xmp:Thumbnails></a>"
    source = save(tmp_path / "a.jpg", scene(), exif=exif, xmp=xmp)
    assert thumbnail in source.read_bytes() and Image.open(source).getexif().get_ifd(IFD.IFD1)
    target = rewrite(source, suffix)
    assert thumbnail[-40:] not in target.read_bytes() and b"old pixels" not in target.read_bytes()
    assert Image.open(target).getexif()[Tag.Make] == "Abc"


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.integers(0, 70), st.binary(min_size=1, max_size=4), st.integers(0, 700))
def test_damaged_exif_is_carried_without_an_error(position, damage, length):
    block = exif_with_thumbnail()[0][6:]
    block = (block[:position] + damage + block[position + len(damage) :])[:length]
    metadata = Metadata(exif=block).without_thumbnails().upright()
    assert (len(metadata.exif), metadata.orientation) == (len(block), 1)


@pytest.mark.parametrize(("quality", "subsampling"), [(35, 2), (80, 1), (98, 0)])
def test_a_jpeg_keeps_its_quality_and_subsampling(tmp_path, quality, subsampling):
    options = {"quality": quality, "subsampling": subsampling, "comment": b"kept"}
    source = save(tmp_path / "a.jpg", scene(), exif=camera_exif(6), **options)
    result = Image.open(rewrite(source))
    assert result.quantization == Image.open(source).quantization
    assert JpegImagePlugin.get_sampling(result) == subsampling
    assert (result.size, result.info["comment"]) == ((64, 48), b"kept")


def test_iptc_is_kept(tmp_path):
    photo = Photo(scene(), metadata=Metadata(iptc=b"\x1c\x02\x78\x00\x04Card"))
    write_photo(photo, tmp_path / "a.jpg")
    write_photo(read_photo(rewrite(tmp_path / "a.jpg", ".tif")), tmp_path / "b.jpg")
    assert IptcImagePlugin.getiptcinfo(Image.open(tmp_path / "b.jpg")) == {(2, 120): b"Card"}


@pytest.mark.parametrize(
    ("suffix", "expected"),
    [
        (".png", []),
        (".tif", ["PNG text"]),
        (".webp", ["16-bit depth (now 8 bits)", "DPI", "PNG text"]),
        (".bmp", ["16-bit depth (now 8 bits)", "EXIF", "the ICC profile", "PNG text"]),
        (".jpg", ["lossless encoding", "16-bit depth (now 8 bits)", "PNG text"]),
    ],
)
def test_a_format_says_what_it_dropped(tmp_path, suffix, expected):
    metadata = Metadata(camera_exif().tobytes()[6:], icc=ICC, dpi=(72, 72), text={"a": "b"})
    photo = Photo(noise(dtype=np.uint16), metadata=metadata)
    assert write_photo(photo, tmp_path / f"a{suffix}") == expected


def test_png_metadata_after_the_pixels_counts(tmp_path):
    late = io.BytesIO()
    putchunk(late, b"tEXt", b"Title\0Card")
    putchunk(late, b"eXIf", camera_exif(6).tobytes()[6:])
    content = save(path := tmp_path / "a.png", scene()).read_bytes()
    path.write_bytes(content[:-12] + late.getvalue() + content[-12:])
    result = Image.open(rewrite(path))
    assert (result.text, result.size) == ({"Title": "Card"}, (48, 64))
