"""Another shot as seen from the first: aligned, matched in exposure, and ready to compare."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shr_tf.fusion.exposure import Exposure, match_exposure
from shr_tf.fusion.maps import Likeness, grey, ground
from shr_tf.fusion.warp import Warp, fit_warp, is_inside, sample
from shr_tf.inference.report import is_clipped


@dataclass(frozen=True, eq=False)
class View:
    """All maps have the first shot's working size."""

    first: np.ndarray
    other: np.ndarray
    covered: np.ndarray
    """Where the other shot's frame reaches."""
    other_clipped: np.ndarray
    """Where it was clipped before its exposure was matched."""
    warp: Warp
    exposure: Exposure

    @classmethod
    def of(cls, first: np.ndarray, other: np.ndarray, homography: np.ndarray) -> View:
        warp = fit_warp(first, other, homography)
        sources = warp.sources()
        aligned, covered = sample(other, sources).clip(0, 1), is_inside(sources, other.shape)
        exposure = match_exposure(first, aligned, covered)
        return cls(first, exposure.apply(aligned), covered, is_clipped(aligned), warp, exposure)

    @cached_property
    def first_ground(self) -> np.ndarray:
        return ground(self.first)

    @cached_property
    def other_ground(self) -> np.ndarray:
        return ground(self.other)

    @cached_property
    def likeness(self) -> Likeness:
        return Likeness.of(grey(self.first), grey(self.other))

    @cached_property
    def same_print(self) -> np.ndarray:
        return self.covered & (self.likeness.correlation() > 0.8)
