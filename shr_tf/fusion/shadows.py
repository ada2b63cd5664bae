"""Lift the other shot's shadows, so that the print in them can still be used."""

from dataclasses import replace

import cv2
import numpy as np

from shr_tf.fusion.maps import LEVEL, blur, fill, grow, largest_channel
from shr_tf.fusion.signs import FAINT, Signs
from shr_tf.fusion.view import View

LEAST_EVIDENCE = 0.08  # The share of a patch whose print must show it to be a shadow.
MAX_TINT = 1.15  # A shadow changes the channels nearly alike, and a finger does not.


def relight(view: View, signs: Signs) -> View:
    """Measure each shadow's depth where there is no glare, and continue it under the glare."""
    count, labels = cv2.connectedComponents((np.abs(signs.excess) > FAINT).astype(np.uint8))
    evidence = np.bincount(labels.ravel(), signs.shaded.ravel() - LEAST_EVIDENCE, count)
    shadows = (evidence > 0)[labels] & (labels > 0)
    if not shadows.any():
        return view
    ratio = (blur(view.first, 3) + LEVEL) / (blur(view.other, 3) + LEVEL)
    neutral = largest_channel(ratio) * largest_channel(1 / ratio) < MAX_TINT
    measured = shadows & (signs.shaded | (signs.odd & neutral & ~grow(signs.veiled, 4)))
    # The margin stays open, since glare and shadow may cancel there and pass for agreement.
    known = measured | ~grow(shadows, 4)
    gain = blur(fill(np.where(measured[..., None], ratio, np.float32(1)), known), 2)
    exposure = view.exposure._replace(lighting=view.exposure.lighting * gain)
    return replace(view, other=np.minimum(view.other * gain, 1), exposure=exposure)
