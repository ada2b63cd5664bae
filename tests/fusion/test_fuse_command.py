import json
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from shr_tf.cli.fuse import fuse
from shr_tf.cli.running import make_app, run
from shr_tf.data import find_pairs
from shr_tf.fusion import files
from tests.fusion.shots import BLIND, glare_of, lamp, psnr, sheet, shoot
from tests.images.samples import camera_exif, save

PAGE = sheet("page")


@pytest.fixture
def shr_fuse(tmp_path, monkeypatch, capsys):
    """Runs the command beside two shots, of which the first is stored on its side."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(files, "load_cleaner", lambda model: BLIND)
    save(Path("a.png"), np.rot90(shoot(PAGE, lamp(PAGE, 0.33, 0.35))), exif=camera_exif(6))
    save(Path("b.png"), shoot(PAGE, lamp(PAGE, 0.7, 0.6), seed=1))

    def call(line):
        monkeypatch.setattr(sys, "argv", ["shr", "fuse", *line.split()])
        with pytest.raises(SystemExit) as stop:
            run(make_app("", {"fuse": fuse}))
        return stop.value.code, capsys.readouterr().err

    return call


def test_image_mask_report_and_training_triples(shr_fuse):
    assert shr_fuse("a.png b.png -o c.png --mask --json r.json --pairs set")[0] == 0
    fused = Image.open("c.png")
    mask = np.asarray(Image.open("c.png.mask.png")) > 0
    assert psnr(np.asarray(fused), shoot(PAGE), mask) > 32
    assert fused.getexif()[271] == Image.open("a.png").getexif()[271]
    (entry,) = json.loads(Path("r.json").read_text())["images"]
    assert entry["glare_share"] == pytest.approx(mask.mean())

    for pair, truth in zip(find_pairs("set"), [shoot(PAGE), shoot(PAGE, seed=1)], strict=True):
        glare, clean, marked = pair.read()
        where = glare_of(glare, truth)
        assert psnr(clean, truth, where) > 30 and marked[where].mean() > 0.9


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a.png -o c.png", "two or more shots"),
        ("a.png b.png -o b.png --overwrite", "inputs are never overwritten"),
        ("a.png b.png -o c.png --json b.png --overwrite", "inputs are never overwritten"),
        ("a.png b.png -o blank.png", "pass --overwrite"),
        ("a.png missing.png -o c.png", "missing.png"),
        ("a.png blank.png -o c.png --pairs set", "a.png and blank.png cannot be aligned"),
    ],
)
def test_a_refusal_is_one_line_and_writes_nothing(shr_fuse, line, message):
    save(Path("blank.png"), np.full((200, 200, 3), 180, np.uint8))
    before = {path: path.read_bytes() for path in Path().iterdir()}
    code, said = shr_fuse(line)
    assert code == 1 and message in said and said.count("\n") == 1
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
