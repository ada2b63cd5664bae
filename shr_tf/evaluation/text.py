"""What was read, against what is written: recall, precision and character error rate.

Each score is a (numerator, denominator), so that a set's score pools its lines and characters.
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from shr_tf.evaluation.ocr import TextLine

Ratio = tuple[float, float]

LEAST_IOU = 0.5
LEAST_COVER = 0.5  # Lines share their characters if this much of the smaller is in the larger.
MOST_CLIPPED = 0.25  # Of a character's cell, for the character to count as unclipped.
CELL = 8  # A cell is sampled at this many points squared.


class Character(NamedTuple):
    symbol: str
    clipped: bool


def text_scores(
    written: list[TextLine], read: list[TextLine], lost: np.ndarray
) -> dict[str, Ratio]:
    """`recall`, `precision` and `cer`, and each as `_unclipped`: outside the boolean `lost`."""
    shared = np.array([[_intersection(w, r) for r in read] for w in written], float)
    shared = shared.reshape(len(written), len(read))
    written_areas, read_areas = _areas(written)[:, None], _areas(read)[None]
    hits = _hits(written, read, shared / (written_areas + read_areas - shared))
    links = shared >= LEAST_COVER * np.minimum(written_areas, read_areas)
    groups = [_in_reading_order(written, read, *group) for group in _linked_groups(links)]

    scores: dict[str, Ratio] = {}
    for suffix, area in (("", None), ("_unclipped", lost)):
        truths, readings = ([_characters(line, area) for line in side] for side in (written, read))
        for name, lines, hit in (
            ("recall", truths, hits.any(1)),
            ("precision", readings, hits.any(0)),
        ):
            whole = np.array([not any(c.clipped for c in line) for line in lines], bool)
            scores[name + suffix] = int((hit & whole).sum()), int(whole.sum())
        errors = 0
        for rows, columns in groups:
            truth = [character for row in rows for character in truths[row]]
            reading = [character for column in columns for character in readings[column]]
            if rows:
                cut = written[rows[0]].cut[0], written[rows[-1]].cut[1]
                errors += edit_distance(truth, reading, cut)
            else:
                errors += _count_unclipped(reading)
        scores["cer" + suffix] = errors, sum(map(_count_unclipped, truths))
    return scores


def edit_distance(
    truth: list[Character], reading: list[Character], cut: tuple[bool, bool] = (False, False)
) -> int:
    """Levenshtein's, where a clipped character of `truth` may be read as anything or nothing.

    Extra characters are free at an end that is `cut`.
    """
    symbols = np.array([ord(character.symbol) for character in reading], int)
    steps = np.arange(len(reading) + 1)
    row = np.zeros_like(steps) if cut[0] else steps
    for symbol, clipped in truth:
        cost = 0 if clipped else 1
        deleted, replaced = row + cost, row[:-1] + cost * (symbols != ord(symbol))
        deleted[1:] = np.minimum(deleted[1:], replaced)
        row = np.minimum.accumulate(deleted - steps) + steps  # Then any run of insertions.
    return int(row.min() if cut[1] else row[-1])


def _normalised(line: TextLine) -> str:
    return " ".join(unicodedata.normalize("NFKC", line.text).split())


def _characters(line: TextLine, lost: np.ndarray | None) -> list[Character]:
    """The line without its spaces. Each character is taken to fill an equal share of the box."""
    text = _normalised(line)
    shares = np.zeros(len(text))
    if lost is not None:
        width = CELL * len(text)
        strip = np.array([(0, 0), (width, 0), (width, CELL), (0, CELL)], np.float32)
        # Boxes run along the edges of pixels, and OpenCV counts from their centres.
        flatten = cv2.getPerspectiveTransform(line.box - 0.5, strip - 0.5)
        cells = cv2.warpPerspective(
            lost.view(np.uint8), flatten, (width, CELL), flags=cv2.INTER_NEAREST
        )
        shares = cells.reshape(CELL, len(text), CELL).mean(axis=(0, 2))
    pairs = zip(text, (shares > MOST_CLIPPED).tolist(), strict=True)
    return [Character(symbol, clipped) for symbol, clipped in pairs if symbol != " "]


def _count_unclipped(characters: list[Character]) -> int:
    return sum(not character.clipped for character in characters)


def _intersection(first: TextLine, second: TextLine) -> float:
    return max(cv2.intersectConvexConvex(first.box, second.box)[0], 0.0)


def _areas(lines: list[TextLine]) -> np.ndarray:
    return np.array([max(cv2.contourArea(line.box), 1.0) for line in lines])


def _hits(written: list[TextLine], read: list[TextLine], iou: np.ndarray) -> np.ndarray:
    """Match boxes one to one, best overlap first, and keep the matches whose text is equal."""
    matched, hits = np.zeros(iou.shape, bool), np.zeros(iou.shape, bool)
    for row, column in sorted(np.argwhere(iou >= LEAST_IOU), key=lambda at: -iou[tuple(at)]):
        if not (matched[row].any() or matched[:, column].any()):
            matched[row, column] = True
            hits[row, column] = _says_the_same(written[row], read[column])
    return hits


def _says_the_same(written: TextLine, read: TextLine) -> bool:
    before, after = (".*" if cut else "" for cut in written.cut)
    return bool(re.fullmatch(before + re.escape(_normalised(written)) + after, _normalised(read)))


def _linked_groups(links: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows and columns of each connected part, so that a split or merged line is one."""
    count = len(links)
    group = np.arange(sum(links.shape))
    for row, column in np.argwhere(links):
        group[group == group[count + column]] = group[row]
    for label in np.unique(group):
        yield np.flatnonzero(group[:count] == label), np.flatnonzero(group[count:] == label)


def _in_reading_order(
    written: list[TextLine], read: list[TextLine], rows: np.ndarray, columns: np.ndarray
) -> tuple[list[int], list[int]]:
    box = (written[rows[0]] if len(rows) else read[columns[0]]).box
    direction = box[1] - box[0]
    return (
        sorted(rows, key=lambda row: written[row].box.mean(axis=0) @ direction),
        sorted(columns, key=lambda column: read[column].box.mean(axis=0) @ direction),
    )
