import keras
import numpy as np
import pytest
from skimage.metrics import peak_signal_noise_ratio as reference_psnr

from shr_tf.evaluation.metrics import LPIPS, PSNR, SSIM
from tests.evaluation.lpips_files import EXPECTED, reference_images
from tests.evaluation.sets import reference_ssim


def test_keras_reports_the_mean_over_images_also_after_saving(alex_weights, tmp_path):
    targets, results = reference_images()
    model = keras.Sequential([keras.Input((None, None, 3)), keras.layers.Identity()])
    model.compile(loss="mse", metrics=[PSNR(), SSIM(), LPIPS(weights=alex_weights)])
    model.save(tmp_path / "model.keras")
    model = keras.saving.load_model(tmp_path / "model.keras")

    overshooting = np.where(results == 1, 1.5, results)
    logs = model.evaluate(overshooting, targets, batch_size=2, verbose=0, return_dict=True)
    pairs = list(zip(targets, results, strict=True))
    assert logs["psnr"] == pytest.approx(np.mean([reference_psnr(*p) for p in pairs]), abs=1e-4)
    similarities = [reference_ssim(*pair, data_range=1) for pair in pairs]
    assert logs["ssim"] == pytest.approx(np.mean(similarities), abs=1e-5)
    assert logs["lpips"] == pytest.approx(np.mean(EXPECTED["alex"]), abs=1e-5)
