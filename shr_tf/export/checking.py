"""Holding an export to what `shr remove` makes of the same model."""

from collections.abc import Iterator

import cv2
import numpy as np

from shr_tf.errors import ShrError
from shr_tf.inference.cleaner import Network, load_cleaner
from shr_tf.models import Restorer
from shr_tf.synth import make_sample

TOLERANCE = 1e-4


def check(exported: Network, model: Restorer) -> float:
    """The largest difference in any pixel of any output. Raises if it is above the tolerance."""
    differences = [difference(exported, model, batch) for batch in _probes(model.working_size)]
    worst = float(np.max(differences))
    if not worst <= TOLERANCE:
        raise ShrError(f"its results differ from Keras's by {worst:.1e}, above {TOLERANCE:.0e}")
    return worst


def difference(exported: Network, model: Restorer, batch: np.ndarray) -> float:
    """Between `exported` and the Keras network inside the NumPy pipeline, on a float batch."""
    outputs, differences = exported(batch), []
    for index, cleaned in enumerate(map(load_cleaner(model), batch)):
        differences.append(np.abs(outputs["image"][index] - cleaned.pixels).max())
        if "mask" in outputs:
            mask = cv2.resize(cleaned.small_mask, cleaned.pixels.shape[1::-1])
            differences.append(np.abs(outputs["mask"][index, ..., 0] - mask).max())
    return float(np.max(differences))


def _probes(working_size: int) -> Iterator[np.ndarray]:
    """A batch of an odd size, and an image that has to be scaled.

    They show glare, since a good model would pass anything else through, right or wrong.
    """
    photos = [make_sample(index, size=256).glare for index in range(2)]
    for count, size in [(2, (67, 45)), (1, (working_size // 2 + 1, working_size * 3 // 2))]:
        yield np.array([cv2.resize(photo, size) for photo in photos[:count]], np.float32) / 255
