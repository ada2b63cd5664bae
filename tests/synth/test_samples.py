import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from typer.testing import CliRunner

from shr_tf.cli.main import app
from shr_tf.data import find_pairs
from shr_tf.errors import ShrError
from shr_tf.synth import KINDS, Assets, make_sample
from shr_tf.synth.camera import FilmCurve, GammaCurve
from shr_tf.synth.layouts import card
from shr_tf.synth.lights import OUTLINES, Lamp
from shr_tf.synth.sheet import Sheet
from shr_tf.synth.surfaces import flat


@given(st.sampled_from(list(KINDS)), st.integers(32, 96), st.integers(0, 2**32))
def test_every_sample_has_glare_that_brightens_where_the_mask_says(kind, size, seed):
    sample = make_sample(0, kind, size, seed)
    assert sample.glare.shape == sample.clean.shape == (size, size, 3)
    rise = (sample.glare.astype(float) - sample.clean).mean(axis=-1)
    assert rise[sample.mask].mean() > 10
    assert sample.mask.all() or -1 < rise[~sample.mask].mean() < 26


@pytest.mark.parametrize("kind", KINDS)
def test_the_seed_and_the_index_decide_a_sample(kind):
    first, again, *others = (
        make_sample(index, kind, 48, seed).glare for index, seed in [(1, 2), (1, 2), (2, 1), (1, 3)]
    )
    assert np.array_equal(first, again)
    assert not any(np.array_equal(first, other) for other in others)


def test_documents_are_as_spoilt_as_real_ones():
    samples = [make_sample(index, size=64) for index in range(40)]
    assert 16 < np.mean([cv2.PSNR(s.glare, s.clean) for s in samples]) < 25


@pytest.mark.parametrize("curve", [GammaCurve(2.2), GammaCurve(2.2, 3.0), FilmCurve()])
def test_a_camera_curve_undoes_itself(curve):
    values = np.linspace(0, 1, 50)
    np.testing.assert_allclose(curve.to_value(curve.to_light(values)), values, atol=1e-6)


@pytest.mark.parametrize("outline", OUTLINES)
def test_only_a_ring_and_a_window_are_dark_in_the_middle(outline):
    light = Lamp(outline, np.zeros(2), 0.2).reflection(
        np.random.default_rng(0), flat((64, 64)), 0.003
    )
    assert light.max() > 0.95
    assert (light[32, 32] < 0.2) == (outline in ("ring", "window"))


def test_cards_say_that_they_are_specimens():
    for seed in range(5):
        lines = card(np.random.default_rng(seed), 400, Assets()).visible_lines(np.eye(3), 400)
        assert lines[0].text.startswith("SPECIMEN")
        assert lines[-1].text.startswith("NOT VALID")


def test_a_box_holds_all_of_its_ink_and_a_cropped_line_loses_its_end():
    sheet = Sheet(200, 1.0, np.ones(3, np.float32))
    sheet.write("Quay 1234", (0.1, 0.2), 0.1, "DejaVuSansMono", np.zeros(3, np.float32))
    [line] = sheet.visible_lines(np.eye(3), 200)
    (left, top), _, (right, bottom), _ = line.box
    rows, columns = np.nonzero(sheet.pixels[..., 0] < 0.9)
    margins = [columns.min() - left, right - columns.max(), rows.min() - top, bottom - rows.max()]
    assert line.text == "Quay 1234"
    assert all(0 <= margin <= 5 for margin in margins)
    assert sheet.visible_lines(np.eye(3), 110)[0].text == "Quay 12"  # Characters are 12 wide.


def synth(*arguments):
    return CliRunner().invoke(app, ["synth", *map(str, arguments)], catch_exceptions=False)


def test_the_command_writes_what_the_loader_reads(tmp_path):
    synth("-o", tmp_path, "--count", 3, "--size", 64, "--seed", 7)
    pairs = find_pairs(tmp_path)
    assert len(pairs) == 3
    for index, pair in enumerate(pairs):
        sample = make_sample(index, size=64, seed=7)
        for stored, made in zip(
            pair.read(), (sample.glare, sample.clean, sample.mask), strict=True
        ):
            np.testing.assert_array_equal(stored, made)
        lines = json.loads(pair.labels.read_text())["lines"]
        assert [line["text"] for line in lines] == [line.text for line in sample.lines]


def test_backgrounds_replace_the_invented_documents(tmp_path):
    (tmp_path / "scans").mkdir()
    with pytest.raises(ShrError, match="no images in"):
        synth("-o", tmp_path / "out", "--count", 1, "--backgrounds", tmp_path / "scans")
    Image.new("RGB", (90, 20), (20, 160, 20)).save(tmp_path / "scans" / "green.png")
    synth("-o", tmp_path / "out", "--count", 2, "--size", 32, "--backgrounds", tmp_path / "scans")
    for pair in find_pairs(tmp_path / "out"):
        assert (pair.read()[1].argmax(axis=-1) == 1).all()
        assert pair.labels is None


def test_objects_reflect_an_environment_map(tmp_path):
    sky = np.zeros((16, 32, 3), np.float32)
    sky[4:8, ::8] = 50
    cv2.imwrite(tmp_path / "sky.hdr", sky)
    lit = Assets(environments=[tmp_path / "sky.hdr"])
    assert all(make_sample(index, "objects", 48, assets=lit).mask.any() for index in range(25))
    (tmp_path / "bad.hdr").write_text("not an image")
    with pytest.raises(ShrError, match=r"bad\.hdr is not"):
        Assets(environments=[tmp_path / "bad.hdr"]).environment(np.random.default_rng())
