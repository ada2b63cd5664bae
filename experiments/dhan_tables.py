"""DHAN-SHR's tables: its benchmark, its costs and its ablations.

    python experiments/dhan_tables.py           # all three, small, on a CPU
    python experiments/dhan_tables.py costs     # one of them
    python experiments/dhan_tables.py --preset paper --psd PSD --shiq SHIQ --sshr SSHR --lpips

The same command resumes, and tables share their runs. docs/results.md has what to expect.
"""

import math
import statistics
import timeit
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
import typer
from table_data import Benchmark, assemble_benchmark, open_benchmark, synthesise_benchmark
from table_text import COLUMNS, markdown, publish, spread

from shr_tf.cli.running import run
from shr_tf.errors import ShrError
from shr_tf.startup import start_keras_quietly
from shr_tf.terminal import say

if TYPE_CHECKING:
    from table_exams import Summaries
    from table_runs import TableRecipe

TIMED_BATCH, TIMED_CALLS = 2, 9


@dataclass(frozen=True)
class Preset:
    """`learning_rates` fall on a cosine. They and `options` are by architecture."""

    size: int
    epochs: int
    batch_size: int
    learning_rates: dict[str, float]
    seeds: int
    options: dict[str, dict[str, Any]]
    # Where no data is given: images to train on and to score, and their side.
    images: int
    test_images: int
    image_size: int


PRESETS = {
    "paper": Preset(
        256,
        epochs=100,
        batch_size=8,
        learning_rates={"dhan": 2e-4, "unet": 2e-4},
        seeds=1,
        options={"dhan": {}, "unet": {}},
        images=29_306,
        test_images=2_000,
        image_size=256,
    ),
    "small": Preset(
        32,
        epochs=5,
        batch_size=4,
        learning_rates={"dhan": 1e-2, "unet": 4e-3},
        seeds=2,
        options={"dhan": {"width": 8, "depth": 1, "recompute": False}, "unet": {"width": 8}},
        images=400,
        test_images=60,
        image_size=48,
    ),
}

ABLATIONS = ["pixel_windows", "channel_windows", "channel_blocks", "global_pixels", "frequency"]
# Each model's architecture, and its options beyond the preset's.
MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "UNet": ("unet", {}),
    "DHAN-SHR": ("dhan", {}),
    **{f"without {switch}": ("dhan", {switch: False}) for switch in ABLATIONS},
}
TRAINED = {"benchmark": list(MODELS)[:2], "ablation": list(MODELS)[1:]}

Table = StrEnum("Table", ["benchmark", "ablation", "costs"])


def make_recipe(model: str, preset: Preset, seed: int = 0, steps: int = 0) -> TableRecipe:
    from table_runs import TableRecipe

    architecture, options = MODELS[model]
    options = {**preset.options[architecture], **options}
    rate = preset.learning_rates[architecture]
    return TableRecipe(
        architecture, options, preset.size, preset.batch_size, rate, seed, cosine_steps=steps
    )


def by_set(seeds: list[Summaries], metric: str, of: str = "model") -> dict[str, np.ndarray]:
    """Each test set's figure, for each seed."""
    sets = [seed[metric].get("sets", {"test": seed[metric]}) for seed in seeds]
    return {name: np.array([s[name]["scores"][of][metric] for s in sets]) for name in sets[0]}


def render_benchmark(scores: dict[str, list[Summaries]]) -> str:
    """Each set apart."""
    first = scores["DHAN-SHR"]
    columns = [(name, metric) for name in by_set(first, "psnr") for metric in first[0]]
    rows = [("input", first, "input"), *((m, scores[m], "model") for m in TRAINED["benchmark"])]
    return markdown(
        ["", *(f"{name} {COLUMNS[metric][0]}" for name, metric in columns)],
        (
            [label, *(spread(by_set(seeds, m, of)[name], COLUMNS[m][1]) for name, m in columns)]
            for label, seeds, of in rows
        ),
    )


def render_ablation(scores: dict[str, list[Summaries]]) -> str:
    """The mean over the sets, which count equally whatever their size, as in the paper."""
    full = scores["DHAN-SHR"]

    def mean(seeds: list[Summaries], metric: str, of: str = "model") -> np.ndarray:
        return np.mean(list(by_set(seeds, metric, of).values()), axis=0)

    def cells(seeds: list[Summaries], of: str = "model") -> list[str]:
        gap = spread(mean(seeds, "psnr", of) - mean(full, "psnr"), 2, "+")
        return [*(spread(mean(seeds, m, of), COLUMNS[m][1]) for m in full[0]), gap]

    return markdown(
        ["", *(COLUMNS[metric][0] for metric in full[0]), "against the full model, dB"],
        [["input", *cells(full, "input")], *([m, *cells(scores[m])] for m in TRAINED["ablation"])],
    )


def measure_costs(preset: str) -> str:
    """Counts for the paper's networks, which hold on any machine; times for the preset's."""
    from shr_tf.evaluation.costs import model_costs

    rows = []
    for name in dict.fromkeys(["paper", preset]):
        side = PRESETS[name].size
        images = np.random.default_rng(0).random((2, TIMED_BATCH, side, side, 3), np.float32)
        for label in TRAINED["benchmark"]:
            model = make_recipe(label, PRESETS[name]).build()
            costs = model_costs(model, side)
            calls = (
                partial(model.predict_outputs, images[0]),
                partial(model.train_on_batch, *images),
            )
            times = [_milliseconds(call) if name == preset else "" for call in calls]
            counts = f"{costs['parameters']:,}", f"{(costs['multiply_adds'] or 0) / 1e9:.3f} G"
            rows.append([f"{label}, {name}", f"{side}x{side}", *counts, *times])
    timed = (f"{what} {TIMED_BATCH} images" for what in ("infer", "train on"))
    return markdown(["", "size", "parameters", "multiply-adds", *timed], rows)


def _milliseconds(call: Callable[[], object]) -> str:
    call()  # The first call traces.
    return f"{1e3 * statistics.median(timeit.repeat(call, number=1, repeat=TIMED_CALLS)):.1f} ms"


def choose_data(
    data: Path | None, parts: list[Path | None], preset: Preset, output: Path
) -> Benchmark:
    if given := [part for part in parts if part]:
        if data or len(given) < len(parts):
            raise ShrError("give --psd, --shiq and --sshr together, or --data alone")
        return assemble_benchmark(*given)
    counts = preset.images, preset.test_images, preset.image_size
    return open_benchmark(data or synthesise_benchmark(output / "data", *counts))


Part = Annotated[Path | None, typer.Option(metavar="DIR", help="This data set, as downloaded.")]


def main(
    tables: Annotated[list[Table] | None, typer.Argument(show_default="all")] = None,
    preset: Literal["small", "paper"] = "small",
    psd: Part = None,
    shiq: Part = None,
    sshr: Part = None,
    data: Annotated[
        Path | None, typer.Option(help="The authors' assembled benchmark, or any other pairs.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", show_default="runs/dhan-tables-PRESET")
    ] = None,
    seeds: Annotated[int | None, typer.Option(min=1, show_default="the preset's")] = None,
    epochs: Annotated[int | None, typer.Option(min=1, show_default="the preset's")] = None,
    lpips: Annotated[bool, typer.Option("--lpips", help="Score LPIPS on AlexNet too.")] = False,
    lpips_weights: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Local LPIPS weights. Implies --lpips.")
    ] = None,
) -> None:
    """Train and score the rows of DHAN-SHR's tables. The same command resumes."""
    chosen = PRESETS[preset]
    chosen = replace(chosen, epochs=epochs or chosen.epochs, seeds=seeds or chosen.seeds)
    output, names = output or Path("runs", f"dhan-tables-{preset}"), tables or list(Table)
    models = dict.fromkeys(model for name in names for model in TRAINED.get(name, []))
    if models:
        train, test = choose_data(data, [psd, shiq, sshr], chosen, output)
        say(f"{len(train)} pairs to train on, and {len(test)} to score.")

    start_keras_quietly()
    from table_exams import Exam
    from table_runs import Runs

    from shr_tf.evaluation.lpips import PerceptualDistance

    scores = {}
    if models:
        distance = PerceptualDistance("alex", lpips_weights) if lpips or lpips_weights else None
        runs = Runs(output, [Exam(test, distance, whole=True)])
        steps = chosen.epochs * math.ceil(len(train) / chosen.batch_size)
        for model in models:
            recipes = (make_recipe(model, chosen, seed, steps) for seed in range(chosen.seeds))
            name = model.lower().replace(" ", "-")
            scores[model] = [runs.central(name, r, train, chosen.epochs) for r in recipes]
    for name in names:
        render = {"benchmark": render_benchmark, "ablation": render_ablation}.get(name)
        publish(output, name, render(scores) if render else measure_costs(preset))


if __name__ == "__main__":
    run(lambda: typer.run(main))
