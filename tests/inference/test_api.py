import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps
from PIL.ExifTags import Base as Tag

import shr_tf
from shr_tf.errors import ShrError
from shr_tf.inference import api
from tests.images.samples import ICC, camera_exif, noise, save, scene
from tests.inference.fake_cleaner import HALVING


@pytest.fixture(autouse=True, scope="module")
def halving_model():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(api, "load_cleaner", lambda model: HALVING)
        yield


@settings(max_examples=100, deadline=None, derandomize=True)
@given(
    st.integers(1, 30),
    st.integers(1, 30),
    st.integers(0, 4),
    st.sampled_from(["u1", "u2", ">u2", "f2", "f4", "f8"]),
)
def test_an_array_comes_back_the_same_but_for_the_glare(height, width, channels, dtype):
    white = 1 if "f" in dtype else np.iinfo(dtype).max
    image = (noise(height, width, channels, np.float64) * 0.8 * white).astype(dtype)
    colours = 3 if channels >= 3 else 1
    np.atleast_3d(image)[0, 0, :colours] = white
    expected = image.copy()
    np.atleast_3d(expected)[0, 0, :colours] = 0.5 if white == 1 else round(white / 2)
    image.flags.writeable = False
    np.testing.assert_array_equal(shr_tf.remove(image), expected, strict=True)


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (np.zeros((4, 4, 3), np.int64), "got int64"),
        (np.zeros((4, 4), bool), "got bool"),
        (np.full((4, 4, 3), 255.0), "got values from 255 to 255"),
        (np.full((4, 4, 3), np.nan), "got values from nan"),
        (np.zeros((3, 8, 8), np.uint8), r"got \(3, 8, 8\)"),
        (np.zeros((1, 8, 8, 3), np.uint8), r"got \(1, 8, 8, 3\)"),
        (np.zeros((0, 8, 3), np.uint8), "empty"),
        (np.broadcast_to(np.uint8(0), (20_000, 20_000, 3)), "200 megapixels"),
        ([[0]], "got list"),
        ("absent.jpg", "absent.jpg: No such file"),
    ],
)
def test_anything_else_says_what_it_got(image, message):
    with pytest.raises(ShrError, match=message):
        shr_tf.remove(image)


def test_a_path_or_pil_image_gives_an_upright_pil_image(tmp_path):
    path = save(tmp_path / "a.png", scene(), exif=camera_exif(6), icc_profile=ICC)
    expected = np.rot90(np.where(scene() == 255, 128, scene()), -1)
    for given_image in (path, str(path), Image.open(path)):
        result = shr_tf.remove(given_image)
        np.testing.assert_array_equal(result, expected)
        np.testing.assert_array_equal(ImageOps.exif_transpose(result), expected)
        assert (result.getexif()[Tag.Make], result.info["icc_profile"]) == ("Acme", ICC)


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "CMYK", "I;16", "P", "1"])
def test_a_pil_image_keeps_its_mode(mode):
    image = Image.fromarray(scene(glare=False) // 2).convert("L").convert(mode, dither=0)
    result = shr_tf.remove(image)
    assert result.mode == {"P": "RGB", "1": "L"}.get(mode, mode)
    np.testing.assert_array_equal(result, image.convert(result.mode))


def test_an_animated_pil_image_is_refused(tmp_path):
    more = [Image.fromarray(noise(seed=1))]
    path = save(tmp_path / "a.gif", noise(), save_all=True, append_images=more)
    with pytest.raises(ShrError, match="animations"):
        shr_tf.remove(Image.open(path))


def test_the_report_and_mask_match_the_glare():
    image, mask, report = shr_tf.remove_with_report(Image.fromarray(scene()))
    assert (image.size, mask.mode, mask.getbbox()) == ((64, 48), "L", (16, 8, 32, 16))
    assert report.lost_boxes == [(16, 8, 32, 16)]
    assert report.glare_share == pytest.approx(8 * 16 / (48 * 64))
    assert shr_tf.remove_with_report(scene()).mask.shape == (48, 64)
