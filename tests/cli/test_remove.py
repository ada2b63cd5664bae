import json
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from shr_tf.cli.remove import remove
from shr_tf.cli.running import make_app, run
from shr_tf.inference import batch
from tests.images.samples import camera_exif, exif_with_thumbnail, noise, png_claiming, save, scene
from tests.inference.fake_cleaner import HALVING

CLEAN = np.where(scene() == 255, 128, scene())


@pytest.fixture
def shr_remove(tmp_path, monkeypatch, capsys):
    """Runs the command in an empty folder, and returns its exit code and messages."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(batch, "load_cleaner", lambda model: HALVING)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["shr", "remove", *arguments])
        with pytest.raises(SystemExit) as stop:
            run(make_app("", {"remove": remove}))
        return stop.value.code, capsys.readouterr().err

    return call


def photos(*names):
    return [save(Path(name), scene(), format="PNG") for name in names]


def files(folder):
    return {p.relative_to(folder).as_posix() for p in Path(folder).rglob("*") if p.is_file()}


def test_one_file_with_its_mask_and_report(shr_remove):
    save(Path("a.png"), scene(), exif=camera_exif(8))
    assert shr_remove("a.png", "-o", "new/b.png", "--mask", "--json", "r.json") == (0, "")
    np.testing.assert_array_equal(Image.open("new/b.png"), np.rot90(CLEAN))
    assert Image.open("new/b.png.mask.png").getbbox() == (8, 32, 16, 48)
    (entry,) = json.loads(Path("r.json").read_text())["images"]
    assert (entry["input"], entry["output"]) == ("a.png", "new/b.png")
    assert entry["lost_boxes"] == [[8, 32, 16, 48]]
    assert entry["glare_share"] == entry["lost_share"] == pytest.approx(1 / 24)


def test_a_folder_is_mirrored_past_strays_and_damage(shr_remove):
    good = {"a.png", "a.JPG", "深い/[bold]ид (1).png", "no extension"}
    photos(*(f"in/{name}" for name in good))
    Path("in/notes.txt").write_text("hello")
    Path("in/[red]битый.png").write_bytes(Path("in/a.png").read_bytes()[:80])
    Path("in/huge.png").write_bytes(png_claiming(30_000, 30_000))
    code, said = shr_remove("in", "-o", "out", "--json", "r.json")
    assert (code, files("out")) == (1, good)
    for name in good:
        assert Image.open(f"out/{name}").format == "PNG"
        np.testing.assert_array_equal(Image.open(f"out/{name}"), CLEAN)
    for text in ("error: in/[red]битый.png: ", "200 megapixels", "notes.txt", "cleaned 4 of 6"):
        assert text in said
    assert len(json.loads(Path("r.json").read_text())["failed"]) == 2


def test_a_stray_from_a_wildcard_is_skipped(shr_remove):
    photos("a.png")
    Path("notes.txt").write_text("hello")
    assert (shr_remove("a.png", "notes.txt", "-o", "out")[0], files("out")) == (0, {"a.png"})


def test_inputs_of_one_name_get_separate_outputs(shr_remove):
    photos("a/x.png", "b/x.png", "b/y.png")
    assert shr_remove("a/x.png", "b/x.png", "b/y.png", "b/../b/y.png", "-o", "one")[0] == 0
    assert files("one") == {"a/x.png", "b/x.png", "y.png"}
    assert shr_remove("a", "b", "-o", "two")[0] == 0
    assert files("two") == {"a/x.png", "b/x.png", "b/y.png"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in/a.png -o in/a.png --overwrite", "never overwritten"),
        ("in -o in --overwrite", "never overwritten"),
        ("in -o link --overwrite", "never overwritten"),
        ("in/a.png -o b.png --json in/a.png --overwrite", "never overwritten"),
        ("in -o out --mask", "would both be written"),
        ("in/a.png -o b.png --json b.png", "would both be written"),
        ("in/a.png -o old.png", "pass --overwrite"),
        ("in -o out --json old.png", "pass --overwrite"),
        ("in -o old.png", "need a folder"),
        ("in/a.png -o b.gif", "must end in one of"),
        ("absent.png -o b.png", "absent.png: No such file"),
        ("empty -o out", "found no images"),
    ],
)
def test_a_refusal_is_one_line_and_touches_nothing(shr_remove, arguments, message):
    photos("in/a.png", "in/a.png.mask.png", "old.png")
    Path("link").symlink_to("in")
    Path("empty").mkdir()
    before = {name: Path(name).read_bytes() for name in files(".")}
    code, said = shr_remove(*arguments.split())
    assert (code, said.count("\n")) == (1, 1) and message in said
    assert {name: Path(name).read_bytes() for name in files(".")} == before


def test_an_interrupted_batch_continues(shr_remove, monkeypatch):
    photos("in/a.png", "in/b.png", "in/c.png")
    command = ["in", "-o", "in/clean", "--json", "r.json"]
    replace = Path.replace

    def interrupt_b(partial, path):
        if path.name == "b.png":
            raise KeyboardInterrupt
        return replace(partial, path)

    with monkeypatch.context() as patch:
        patch.setattr(batch, "WORKERS", 1)
        patch.setattr(Path, "replace", interrupt_b)
        assert shr_remove(*command)[0] != 0
    assert files("in/clean") == {"a.png"}

    Path("in/clean/a.png").write_bytes(b"kept")
    for summary in ("cleaned 2 of 3", "cleaned 0 of 3"):
        code, said = shr_remove(*command)
        assert code == 0 and summary in said
        assert files("in/clean") == {"a.png", "b.png", "c.png"}
        assert len(json.loads(Path("r.json").read_text())["images"]) == 3
    assert Path("in/clean/a.png").read_bytes() == b"kept"
    shr_remove(*command, "--overwrite")
    np.testing.assert_array_equal(Image.open("in/clean/a.png"), CLEAN)


def test_another_format_says_what_it_dropped(shr_remove):
    save(Path("a.png"), noise(channels=4))
    code, said = shr_remove("a.png", "-o", "a.JPG")
    assert (code, Image.open("a.JPG").format) == (0, "JPEG")
    assert "dropped lossless encoding, alpha" in said


def test_a_jpeg_without_glare_is_not_encoded_again(shr_remove):
    exif, thumbnail = exif_with_thumbnail()
    save(Path("a.jpg"), noise() // 2, exif=exif, quality=90)
    assert shr_remove("a.jpg", "-o", "out") == (0, "")
    np.testing.assert_array_equal(Image.open("out/a.jpg"), Image.open("a.jpg"))
    assert thumbnail not in Path("out/a.jpg").read_bytes()


def test_a_jpeg_with_glare_loses_it(shr_remove):
    save(Path("a.jpg"), scene(), quality=95, subsampling=0)
    shr_remove("a.jpg", "-o", "b.jpg")
    np.testing.assert_allclose(np.array(Image.open("b.jpg"), int), CLEAN, atol=4)


def test_every_page_is_cleaned_and_masked(shr_remove):
    save(Path("a.tif"), scene(), save_all=True, append_images=[Image.fromarray(scene()[::-1])])
    assert shr_remove("a.tif", "-o", "out/b.tif", "--mask")[0] == 0
    assert files("out") == {"b.tif", "b.tif.mask-1.png", "b.tif.mask-2.png"}
    result = Image.open("out/b.tif")
    result.seek(1)
    np.testing.assert_array_equal(result, CLEAN[::-1])
    assert "a.tif has 2 pages" in shr_remove("a.tif", "-o", "b.png")[1]
