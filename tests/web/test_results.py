import numpy as np
import pytest
from PIL import Image

from shr_tf.errors import ShrError
from shr_tf.fusion import files
from shr_tf.inference import batch
from shr_tf.web.results import BLUE, RED, clean_uploads
from tests.fusion.shots import BLIND, lamp, sheet, shoot
from tests.images.samples import camera_exif, save, scene
from tests.inference.fake_cleaner import HALVING


@pytest.fixture(autouse=True)
def known_models(monkeypatch):
    monkeypatch.setattr(batch, "load_cleaner", lambda model: HALVING)
    monkeypatch.setattr(files, "load_cleaner", lambda model: BLIND)


def test_one_photo_is_cleaned_and_its_glare_marked(tmp_path):
    upload = save(tmp_path / "card.png", scene(), exif=camera_exif(1))
    result = clean_uploads([upload], "default", tmp_path / "out")
    assert result.file.name == "card-clean.png"
    assert Image.open(result.file).getexif()[0x010F] == camera_exif(1)[0x010F]
    np.testing.assert_array_equal(result.before, scene())
    np.testing.assert_array_equal(result.after, np.where(scene() == 255, 128, scene()))
    assert "covered 4.2% of the picture. 4.2% is lost" in result.summary
    assert tuple(result.marked[8, 16]) == RED
    np.testing.assert_allclose(result.marked[12, 24], np.add(BLUE, 255) / 2, atol=1)
    np.testing.assert_array_equal(result.marked[20:], scene()[20:])


def test_only_the_previews_are_shrunken_and_the_name_follows_the_content(tmp_path):
    upload = save(tmp_path / "scan.txt", scene(100, 3200, glare=False), format="PNG")
    result = clean_uploads([upload], "default", tmp_path / "out")
    assert result.summary == "scan-clean.png\nFound no glare."
    assert Image.open(result.file).size == (3200, 100)
    assert result.before.shape == result.after.shape == result.marked.shape == (50, 1600, 3)


def test_every_page_is_cleaned_and_described(tmp_path):
    second = Image.fromarray(scene(glare=False))
    upload = save(tmp_path / "scan.tif", scene(), save_all=True, append_images=[second])
    result = clean_uploads([upload], "default", tmp_path / "out")
    assert Image.open(result.file).n_frames == 2
    assert result.summary.endswith("Page 2: Found no glare.")


def test_several_shots_are_fused(tmp_path):
    page = sheet()
    first = save(tmp_path / "a.png", shoot(page, lamp(page, 0.3, 0.3)))
    second = save(tmp_path / "b.png", shoot(page, lamp(page, 0.7, 0.7), seed=1))
    result = clean_uploads([first, second], "default", tmp_path / "out")
    errors = [
        np.abs(np.int16(shown) - shoot(page)).mean() for shown in (result.before, result.after)
    ]
    assert errors[1] < errors[0] / 3
    assert "The other shots filled in" in result.summary
    with pytest.raises(ShrError, match="the same picture"):
        clean_uploads([first, first], "default", tmp_path / "again")
