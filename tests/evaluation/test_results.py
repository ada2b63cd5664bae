import json
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from scipy import stats
from skimage.metrics import peak_signal_noise_ratio as reference_psnr

from shr_tf.data import find_pairs
from shr_tf.errors import ShrError
from shr_tf.evaluation.results import score_pairs
from shr_tf.evaluation.scoring import Scorer, mean_scores
from tests.evaluation.sets import reference_ssim, write_pair, write_spots
from tests.inference.fake_cleaner import HALVING

SCORER = Scorer({"halving": HALVING})


def test_means_and_intervals_agree_with_other_libraries(tmp_path):
    images = write_spots(tmp_path, 60)
    halved = [(np.where(glare == 255, 128, glare).astype(np.uint8), c) for glare, c in images]
    pairs = find_pairs(tmp_path)
    summary = score_pairs(pairs, SCORER).summary()
    quick = mean_scores(pairs, SCORER.cleaners)

    for metric, score in (("psnr", reference_psnr), ("ssim", reference_ssim)):
        before, after = (np.array([score(c, r) for r, c in side]) for side in (images, halved))
        assert quick["input"][metric] == pytest.approx(before.mean(), abs=1e-5)
        assert quick["halving"][metric] == pytest.approx(after.mean(), abs=1e-5)
        for means, intervals, values in (
            ("scores", "intervals", after),
            ("changes", "change_intervals", after - before),
        ):
            assert summary[means]["halving"][metric] == pytest.approx(values.mean(), abs=1e-5)
            expected = stats.norm.interval(0.95, values.mean(), stats.sem(values))
            found = summary[intervals]["halving"][metric]
            assert found == pytest.approx(expected, abs=0.25 * stats.sem(values))


def test_each_set_is_scored_apart_and_undefined_scores_are_null(tmp_path):
    images = write_spots(tmp_path / "spots", 3)
    write_pair(tmp_path / "spotless", "same", images[0][1], images[0][1])
    results = score_pairs(find_pairs(tmp_path), SCORER)
    summary = json.loads(json.dumps(results.summary(), allow_nan=False))

    spots, spotless = summary["sets"]["spots"], summary["sets"]["spotless"]
    assert (summary["count"], spots["count"], spotless["count"]) == (4, 3, 1)
    assert spotless["scores"]["input"]["psnr_inside"] is None
    assert spotless["intervals"]["input"]["psnr"] is None
    overall, apart = summary["scores"]["input"], spots["scores"]["input"]
    assert overall["psnr"] == pytest.approx((3 * apart["psnr"] + 100) / 4)
    assert overall["psnr_inside"] == pytest.approx(apart["psnr_inside"])
    each = [i["scores"]["input"]["psnr"] for i in results.images() if i["set"] == "spots"]
    assert each == pytest.approx([reference_psnr(clean, glare) for glare, clean in images])


def test_memory_does_not_grow_with_the_set(tmp_path):
    (image, _), *_ = write_spots(tmp_path, 2, side=160)
    pairs = find_pairs(tmp_path)

    def peak(count):
        tracemalloc.start()
        score_pairs(pairs * (count // 2), SCORER)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(2)
    assert peak(60) - peak(4) < image.nbytes  # 56 more pairs cost less than one more picture.


def test_what_cannot_be_scored_is_refused_before_any_model_runs(tmp_path):
    write_spots(tmp_path, 2)
    write_pair(tmp_path, "tiny", *np.zeros((2, 8, 8, 3), np.uint8))
    with pytest.raises(ShrError, match=r"tiny\.png: SSIM needs"):
        score_pairs(find_pairs(tmp_path), Scorer({"unused": pytest.fail}))
    for score in (lambda: score_pairs([], SCORER), lambda: mean_scores([], {})):
        with pytest.raises(ShrError, match="no pairs"):
            score()


def test_scoring_does_not_import_keras():
    check = "import sys, shr_tf.evaluation.results; sys.exit('keras' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
