"""The pairs that the bundled model labels for its own training."""

import cv2
import numpy as np
from lift_highlights import lift_folder
from PIL import Image

from shr_tf.images import find_images, read_rgb
from shr_tf.synth import make_sample


def test_a_shiny_photo_gets_a_duller_target_and_a_matte_one_is_left_out(tmp_path):
    sample = make_sample(0, size=192)
    (tmp_path / "photos").mkdir()
    Image.fromarray(sample.glare).save(tmp_path / "photos" / "shiny.png")
    Image.new("RGB", (64, 48), "olive").save(tmp_path / "photos" / "matte.png")

    lift_folder(tmp_path / "photos", tmp_path / "pairs")
    (shiny,), (dull,) = (
        [read_rgb(path) for path in find_images(tmp_path / "pairs" / folder)]
        for folder in ("input", "target")
    )
    np.testing.assert_array_equal(shiny, sample.glare)
    assert cv2.PSNR(dull, sample.clean) > cv2.PSNR(shiny, sample.clean) + 3
