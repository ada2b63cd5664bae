"""What is scored and how, and the report that says so beside the figures."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from shr_tf import bundled
from shr_tf.data import Pair, find_pairs, find_test_pairs
from shr_tf.errors import ShrError
from shr_tf.evaluation.results import Results
from shr_tf.evaluation.scoring import Scorer
from shr_tf.inference.cleaner import Cleaner, load_cleaner
from shr_tf.outputs import check_outputs
from shr_tf.startup import start_keras_quietly

FORMAT_VERSION = 1
LONGEST_WHOLE_SIDE = 1024  # Attention's time grows with the square of the pixels.


def choose_pairs(data: Path, split: str | None) -> list[Pair]:
    if split is None:
        return find_test_pairs(data)
    if pairs := find_pairs(data, None if split == "all" else split):
        return pairs
    raise ShrError(f"{data} has no pairs in its {split} split")


def prepare_outputs(
    reports: dict[str, Path | None], inputs: Iterable[Path], pairs: Sequence[Pair]
) -> None:
    """Find out before the work whether the file of each option can be written, and safely."""
    outputs = [(path, option) for option, path in reports.items() if path]
    files = (file for p in pairs for file in (p.glare, p.clean, p.mask, p.labels) if file)
    check_outputs(outputs, [*inputs, *files])
    for path, _ in outputs:
        path.parent.mkdir(parents=True, exist_ok=True)


def check_whole(pairs: Sequence[Pair]) -> None:
    for pair in pairs:
        height, width = pair.size()
        if max(height, width) > LONGEST_WHOLE_SIDE:
            limit = f"--whole takes sides up to {LONGEST_WHOLE_SIDE}"
            raise ShrError(f"{pair.glare}: {limit}, got {width}x{height}")


def load_models(
    names: Sequence[str], whole: bool
) -> tuple[dict[str, Cleaner], dict[str, dict[str, Any]]]:
    """Each model's cleaner, which with `whole` scales no image, and its costs."""
    cleaners, costs = {}, {}
    for name in dict.fromkeys(names):
        cleaner, costs[name] = _load_model(name)
        cleaners[name] = replace(cleaner, working_size=LONGEST_WHOLE_SIDE) if whole else cleaner
    return cleaners, costs


def _load_model(name: str) -> tuple[Cleaner, dict[str, Any]]:
    if name == bundled.NAME:  # As `shr remove` runs it, without TensorFlow.
        return load_cleaner(name), json.loads(bundled.COSTS.read_bytes())
    start_keras_quietly()
    from shr_tf.evaluation.costs import model_costs
    from shr_tf.models.loading import load_model

    model = load_model(name)
    return load_cleaner(model), model_costs(model)


def build_report(
    results: Results, scorer: Scorer, costs: dict[str, dict[str, Any]], protocol: dict[str, Any]
) -> dict[str, Any]:
    """What `--json` writes, and what the tables are made from."""
    sides = [max(pair.size()) for pair in results.pairs]
    models = {
        name: {
            **costs[name],
            "seconds": results.median_seconds(name),
            "scaled_images": sum(side > cleaner.working_size for side in sides),
        }
        for name, cleaner in scorer.cleaners.items()
    }
    return {
        "format_version": FORMAT_VERSION,
        **results.summary(),
        "models": models,
        "protocol": {"shr_tf": version("shr-tf"), **protocol},
        "images": results.images(),
    }
