"""The bundled model, as `shr remove` runs it."""

import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

import shr_tf
from shr_tf import bundled
from shr_tf.evaluation.costs import model_costs
from shr_tf.evaluation.ocr import TextReader
from shr_tf.inference.cleaner import load_cleaner
from shr_tf.models import load_model
from shr_tf.synth import Assets, make_sample
from shr_tf.synth.layouts import page, receipt
from tests.evaluation.ocr_models import build_ocr_models


def printed(layout, seed):
    return layout(np.random.default_rng(seed), 512, Assets()).pixels[:512]


def test_it_fits_in_ten_megabytes():
    assert bundled.WEIGHTS.stat().st_size + bundled.NETWORK.stat().st_size <= 10**7


@pytest.mark.parametrize(("height", "width"), [(217, 300), (128, 128), (512, 448)])
def test_the_light_runtime_equals_the_keras_model(height, width):
    glare = make_sample(0, size=max(height, width)).glare[:height, :width] / np.float32(255)
    light, keras = load_cleaner()(glare), load_cleaner(load_model("default"))(glare)
    assert np.abs(light.pixels - glare).max() > 0.1
    np.testing.assert_allclose(light.pixels, keras.pixels, atol=1e-4)
    np.testing.assert_allclose(light.small_mask, keras.small_mask, atol=1e-4)


def test_its_costs_are_on_record():
    assert json.loads(bundled.COSTS.read_bytes()) == model_costs(load_model("default"))


def test_it_runs_without_tensorflow_or_telemetry(tmp_path):
    Image.fromarray(make_sample(0, size=64).glare).save(tmp_path / "glare.png")
    code = (
        "import os, sys; os.environ.pop('ORT_DISABLE_TELEMETRY'); import shr_tf;"
        "shr_tf.remove(sys.argv[1]);"
        "print('keras' in sys.modules, os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", code, tmp_path / "glare.png"], text=True
    )
    assert output.split() == ["False", "1"]


@pytest.mark.parametrize("kind", ["documents", "objects"])
def test_it_brings_unseen_samples_nearer_their_targets(kind):
    samples = [make_sample(index, kind, 256, seed=1234) for index in range(12)]
    gains = [
        cv2.PSNR(shr_tf.remove(s.glare), s.clean) - cv2.PSNR(s.glare, s.clean) for s in samples
    ]
    assert np.mean(gains) > 2


def test_white_paper_comes_back_unchanged_and_is_not_lost():
    scan = np.minimum(printed(receipt, 0) * 1.2 * 255, 255).astype(np.uint8)
    result, _, report = shr_tf.remove_with_report(scan)
    assert (scan == 255).mean() > 0.5
    np.testing.assert_array_equal(result, scan)
    assert report.lost_share == 0


def test_a_clipped_core_is_reported_and_gets_no_text(tmp_path):
    read = TextReader(build_ocr_models(tmp_path))
    clean = printed(page, 3) * 0.7
    distance = np.hypot(*(np.indices((512, 512)) - 256))[..., None]
    lit = (clean**2.2 + 4 * np.exp(-((distance / 80) ** 2))) ** (1 / 2.2)
    glare, clean = (np.rint(np.minimum(x, 1) * 255).astype(np.uint8) for x in (lit, clean))
    core = np.s_[192:320, 192:320]
    assert (glare[core] == 255).all()

    result, _, report = shr_tf.remove_with_report(glare)
    assert read(np.ascontiguousarray(clean[core]))
    assert result[core].mean() < 235
    assert not read(np.ascontiguousarray(result[core]))
    left, top, right, bottom = report.lost_boxes[0]
    assert max(left, top) <= 192 and min(right, bottom) >= 320
