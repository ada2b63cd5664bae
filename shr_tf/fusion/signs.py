"""Signs of why two aligned shots differ in brightness.

The first shot is the brighter one both under its own glare and where the other has a shadow or a
finger, so taking the darker pixel would pull those in. But glare flattens the first shot's print,
where a shadow flattens the other's; and glare stands out from the paper around it in the first
shot, where a shadow or a finger does in the other.
"""

from typing import NamedTuple

import numpy as np

from shr_tf.fusion.maps import LEVEL, blur, fill, grey, inset, largest_channel, parts_touching
from shr_tf.fusion.view import View
from shr_tf.inference.report import is_clipped

# Differences in brightness.
FAINT, PLAIN, CLEAR = 2 * LEVEL, 6 * LEVEL, 16 * LEVEL


class Signs(NamedTuple):
    excess: np.ndarray
    """How much brighter the first shot is."""
    agreed: np.ndarray
    veiled: np.ndarray
    """The same print, brighter in the first shot but with no more contrast: glare."""
    shaded: np.ndarray
    """The same print, with brightness and contrast changed alike: a shadow in either shot."""
    odd: np.ndarray
    """The first shot looks like its surroundings, and the other does not."""


def read_signs(view: View, first_clipped: np.ndarray) -> Signs:
    # A clipped pixel may be brighter than it looks, so it shows no other to be too bright.
    informative = view.covered & ~(view.other_clipped & ~first_clipped)
    excess = blur(grey(view.first - view.other) * informative, 3)
    veiled, shaded = _compare_contrast(view, excess)

    first, other = view.first_ground, view.other_ground
    agreed = inset(largest_channel(np.abs(first - other)) < PLAIN, 2) & view.covered
    expected = fill(first, agreed)
    first_off, other_off = (largest_channel(np.abs(x - expected)) for x in (first, other))
    odd = (other_off > 1.5 * PLAIN) & (first_off < np.minimum(0.4 * other_off, 1.5 * PLAIN))
    # On white paper, a picture that glare wiped out looks the same, but for its veiled fringe.
    odd &= ~(is_clipped(first) & parts_touching(excess > PLAIN, veiled))
    return Signs(excess, agreed, veiled, shaded, odd & view.covered)


def _compare_contrast(view: View, excess: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    likeness = view.likeness
    contrast = np.log((np.abs(likeness.first) + 1e-9) / (np.abs(likeness.other) + 1e-9)) / 2
    calm = view.same_print & (np.abs(excess) < PLAIN)
    if calm.any():
        contrast -= np.median(contrast[calm])  # One shot is always a little sharper.
    first, other = (blur(grey(image), 4) + 4 * LEVEL for image in (view.first, view.other))
    brightness = np.log(first / other)
    veiled = view.same_print & (excess > PLAIN) & (contrast < 0.3 * brightness)
    shaded = view.same_print & ~calm & (np.abs(contrast - brightness) < 0.3 * np.abs(brightness))
    return inset(veiled, 2), inset(shaded, 4)
