"""The text on a page, from a file that `shr synth` wrote to `text/`."""

import json
from pathlib import Path

import numpy as np

from shr_tf.errors import ShrError
from shr_tf.evaluation.ocr import TextLine
from shr_tf.synth.samples import LABELS_FORMAT_VERSION


def read_labels(path: Path, height: int, width: int) -> list[TextLine]:
    """The lines on an image of this size."""
    try:
        labels = json.loads(path.read_bytes())
        if labels.get("format_version", 1) > LABELS_FORMAT_VERSION:
            raise ValueError("their format needs a newer shr-tf")
        lines = []
        for line in labels["lines"]:
            box = np.array(line["box"], np.float32).reshape(4, 2)
            if not np.isfinite(box).all():
                raise ValueError("a box is not finite")
            if line["text"].strip():
                lines.append(TextLine(line["text"], box, cut=_cut_ends(box, height, width)))
        return lines
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ShrError(f"cannot read the labels in {path}: {error!r}") from error


def _cut_ends(box: np.ndarray, height: int, width: int) -> tuple[bool, bool]:
    """Whether a character as wide as the line is tall would leave the image, at either end.

    Labels leave out a character that the edge cuts, but enough of it often shows to be read.
    """
    along = box[1] - box[0]
    step = along * np.linalg.norm(box[3] - box[0]) / max(float(np.linalg.norm(along)), 1.0)
    beyond = np.array([box[[0, 3]] - step, box[[1, 2]] + step])
    before, after = (beyond < 0) | (beyond > (width, height))
    return bool(before.any()), bool(after.any())
