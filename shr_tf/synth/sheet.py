"""A printable surface that remembers where its text is."""

from dataclasses import dataclass

import cv2
import numpy as np

from shr_tf.synth.chance import mix
from shr_tf.synth.lettering import set_line
from shr_tf.synth.scene import Line

Area = tuple[float, float, float, float]  # Left, top, right, bottom.


@dataclass(frozen=True)
class _Printed:
    text: str
    edges: np.ndarray
    top: int
    bottom: int


class Sheet:
    """All lengths are fractions of the sheet's width, so a layout holds at any resolution."""

    def __init__(self, width: int, height: float, paper: np.ndarray) -> None:
        self.width = width
        self.height = height
        row = np.tile(paper, (width, 1))
        self.pixels = np.repeat(row[None], max(round(width * height), 1), axis=0)
        self._printed: list[_Printed] = []

    def region(self, area: Area) -> np.ndarray:
        """A view of the pixels in `area`, at least one, to paint on."""
        left, top, right, bottom = (round(edge * self.width) for edge in area)
        top, left = min(top, len(self.pixels) - 1), min(left, self.width - 1)
        return self.pixels[top : max(bottom, top + 1), left : max(right, left + 1)]

    def write(
        self,
        text: str,
        at: tuple[float, float],
        size: float,
        font: str,
        ink: np.ndarray,
        right: float = 0.96,
    ) -> None:
        """Print one line from the top left corner `at`, cut short at `right`."""
        left, top = round(at[0] * self.width), round(at[1] * self.width)
        room = round(right * self.width) - left
        text, coverage, edges = set_line(text, font, max(round(size * self.width), 3), room)
        bottom = top + len(coverage)
        if text and bottom <= len(self.pixels):
            paper = self.pixels[top:bottom, left : left + edges[-1]]
            paper[:] = mix(paper, ink, coverage * np.float32(1 / 255))
            self._printed.append(_Printed(text, edges + left, top, bottom))

    def visible_lines(self, homography: np.ndarray, size: int) -> list[Line]:
        """The text that `homography` brings inside a square image, cut to whole characters."""
        lines = []
        for printed in self._printed:
            rails = [[(x, y) for x in printed.edges] for y in (printed.top, printed.bottom)]
            upper, lower = cv2.perspectiveTransform(np.array(rails, np.float64), homography)
            inside = ((upper >= 0) & (upper <= size) & (lower >= 0) & (lower <= size)).all(axis=1)
            seen = [i for i in np.flatnonzero(inside[:-1] & inside[1:]) if printed.text[i] != " "]
            if seen:
                start, end = seen[0], seen[-1] + 1
                box = np.round([upper[start], upper[end], lower[end], lower[start]], 1)
                lines.append(Line(printed.text[start:end], box.tolist()))
        return lines
