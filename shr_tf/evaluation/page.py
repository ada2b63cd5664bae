"""A report as one web page that needs no other file, with the best and worst cases as pictures."""

import base64
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import jinja2
import numpy as np

from shr_tf.evaluation import tables
from shr_tf.evaluation.results import Results
from shr_tf.evaluation.scoring import INPUT, Scorer
from shr_tf.files import atomic
from shr_tf.images.resizing import shrink
from shr_tf.terminal import printable

CASES = 3  # Of the best and of the worst, for each model.
PICTURE_SIDE = 640


def write_page(path: Path, report: dict[str, Any], results: Results, scorer: Scorer) -> None:
    """The few cases shown are cleaned again, since scoring keeps no pixels."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"printable": printable, "picture": _data_address}
    page = environment.get_template("page.html").stream(
        report=report,
        tables=tables,
        cases={model: _cases(model, results, scorer) for model in scorer.cleaners},
    )
    with atomic(path) as partial:
        page.dump(str(partial), "utf-8")


def _cases(model: str, results: Results, scorer: Scorer) -> Iterator[dict[str, Any]]:
    """The pairs whose PSNR the model changed most for the better, and least."""
    changes = results.per_image(model, "psnr") - results.per_image(INPUT, "psnr")
    ranked = np.argsort(-changes, kind="stable")
    best = ranked[: min(CASES, (len(ranked) + 1) // 2)]
    worst = ranked[len(best) :][::-1][:CASES]
    alone = replace(scorer, cleaners={model: scorer.cleaners[model]}, lpips=None)
    for kind, indices in (("Best", best), ("Worst", worst)):
        for rank, index in enumerate(indices, 1):
            pair = results.pairs[index]
            yield {
                "rank": f"{kind} {rank}",
                "pair": pair,
                "change": changes[index],
                "candidates": alone(pair),
            }


def _data_address(rgb: np.ndarray) -> str:
    small = shrink(rgb, PICTURE_SIDE)
    encoded = cv2.imencode(".jpg", small[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 92])[1]
    return f"data:image/jpeg;base64,{base64.b64encode(encoded).decode()}"
