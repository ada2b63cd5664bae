"""Find the first shot's page in another shot, or refuse."""

import numpy as np

from shr_tf.errors import ShrError
from shr_tf.fusion.identity import conflicts
from shr_tf.fusion.planes import Features, find_planes
from shr_tf.fusion.view import View

LEAST_CONFLICT = 20  # Pixels.


def match(first: np.ndarray, other: np.ndarray, features: tuple[Features, Features]) -> View:
    """The view of `other` that lines up the page. Errors are to follow the shots' names."""
    planes = list(find_planes(*features, first.shape[0] * first.shape[1]))
    if not planes:
        raise ShrError("cannot be aligned: they show different things, or too little detail")
    views = [View.of(first, other, plane.homography) for plane in planes]
    best = int(np.argmax([_prominence(view) for view in views]))

    # What is out of line only because it lies on another plane, such as the desk, is no conflict.
    disputed = conflicts(views[best], planes[best].outline)
    for view in views[:best] + views[best + 1 :]:
        disputed &= ~view.same_print
    if disputed.sum() >= LEAST_CONFLICT:
        raise ShrError("look alike, but their print differs: they are not of the same card or page")
    return views[best]


def _prominence(view: View) -> float:
    """How much contrast is in register, above all in the middle, where people put the page."""
    height, width = view.covered.shape
    middle = np.outer(np.hanning(height), np.hanning(width))
    return float((np.sqrt(np.abs(view.likeness.shared)) * view.same_print * middle).sum())
