"""FL-AttGAN's three tables, and a fourth that asks whether federating pays.

    python experiments/fed_attgan_tables.py                   # all four, small, on a CPU
    python experiments/fed_attgan_tables.py alone --seeds 3   # one of them
    python experiments/fed_attgan_tables.py --preset paper --data SD1 --ocr   # for a GPU

The same command resumes, and tables share their runs. docs/results.md has what to expect.
"""

from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

import fed_attgan
import numpy as np
import typer
from table_data import open_benchmark, synthesise_clients, synthesise_test_set
from table_text import COLUMNS, markdown, publish, spread

from shr_tf.cli.running import run
from shr_tf.data import Pair, find_pairs
from shr_tf.startup import start_keras_quietly

if TYPE_CHECKING:
    from table_exams import Summaries
    from table_runs import Runs

PAGE_SIZE = 384  # The least at which synthetic text can be read.


@dataclass(frozen=True)
class Preset:
    """Every row has the same images, batches and learning rate. `options` are by architecture."""

    size: int
    rounds: int
    local_epochs: int
    batch_size: int
    learning_rate: float
    seeds: int
    options: dict[str, dict[str, Any]]
    # Where no data is given: images to train on and to score.
    images: int
    test_images: int
    pages: int = 0  # Of `PAGE_SIZE`, to read where the test images are too small for that.


_PAPER, _QUICK = fed_attgan.PRESETS["paper"], fed_attgan.PRESETS["quick"]
PRESETS = {
    "paper": Preset(
        _PAPER.size,
        _PAPER.rounds,
        _PAPER.local_epochs,
        _PAPER.batch_size,
        _PAPER.learning_rate,
        seeds=1,
        options={
            "attgan": _PAPER.options,
            "unet": {},
            "cyclegan": {},
            "hqgnet": {},
        },
        images=_PAPER.images,
        test_images=250,
    ),
    "small": Preset(
        48,
        rounds=13,
        local_epochs=1,
        batch_size=2,
        learning_rate=1e-3,
        seeds=2,
        options={
            "attgan": _QUICK.options,
            "unet": {"width": 8},
            "cyclegan": {"width": 8, "blocks": 2, "discriminator_width": 8},
            "hqgnet": {"width": 8, "discriminator_width": 8},
        },
        images=200,
        test_images=100,
        pages=10,
    ),
}

# Each model's architecture, and its options beyond the preset's.
MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "AttGAN": ("attgan", {}),
    "GAN": ("attgan", {"attention": False}),
    "AttGenerator": ("attgan", {"discriminator": False}),
    "Generator": ("attgan", {"attention": False, "discriminator": False}),
    "UNet": ("unet", {}),
    "CycleGAN": ("cyclegan", {}),
    "HQG-Net": ("hqgnet", {}),
}


class Row(NamedTuple):
    model: str
    training: Literal["central", "equal-steps", "federated", "alone"]


Table = StrEnum("Table", ["ablation", "central", "federated", "alone"])

FEDERATED = Row("AttGAN", "federated")
ALONE = Row("AttGAN", "alone")
TABLES: dict[str, dict[str, Row]] = {
    "ablation": {m: Row(m, "central") for m in ("Generator", "GAN", "AttGenerator", "AttGAN")},
    "central": {m: Row(m, "central") for m in ("UNet", "CycleGAN", "HQG-Net", "AttGAN")},
    "federated": {
        f"FL-{m}": Row(m, "federated") for m in ("UNet", "CycleGAN", "HQG-Net", "GAN", "AttGAN")
    },
    "alone": {
        "each client alone, mean": ALONE,
        "central, equal sequential steps": Row("AttGAN", "equal-steps"),
        "central, equal samples": Row("AttGAN", "central"),
        "FL-AttGAN": FEDERATED,
    },
}

# By seed, then by model: a lone row has one for each client, and the others have one.
RowScores = list[list["Summaries"]]


def equal_step_epochs(preset: Preset, sizes: list[int]) -> int:
    """Central epochs with as many steps as the largest client takes, for whom a round waits."""
    longest, pooled = (np.ceil(n / preset.batch_size) for n in (max(sizes), sum(sizes)))
    return max(1, round(preset.rounds * preset.local_epochs * longest / pooled))


def train_row(
    row: Row, seed: int, preset: Preset, data: Path, pairs: list[Pair], runs: Runs
) -> list[Summaries]:
    from table_runs import TableRecipe

    from federated.partition import deal_out
    from federated.simulation import Federation

    architecture, options = MODELS[row.model]
    options = {**preset.options[architecture], **options, "working_size": preset.size}
    recipe = TableRecipe(
        architecture, options, preset.size, preset.batch_size, preset.learning_rate, seed
    )
    name, epochs = f"{row.model}-{row.training}".lower(), preset.rounds * preset.local_epochs
    if row.training == "federated":
        plan = Federation(preset.rounds, local_epochs=preset.local_epochs)
        return [runs.federated(name, recipe, data, pairs, plan)]
    if row.training == "central":
        return [runs.central(name, recipe, pairs, epochs)]
    shares = deal_out(data, None, seed).shares
    if row.training == "alone":
        return [runs.central(f"{name}/{i}", recipe, own, epochs) for i, own in enumerate(shares)]
    epochs = equal_step_epochs(preset, [len(share) for share in shares])
    return [runs.central(name, recipe, pairs, epochs)]


def figures(scores: RowScores, metric: str, of: str = "model") -> np.ndarray:
    """(seeds, models)"""
    return np.array([[s[metric]["scores"][of][metric] for s in seed] for seed in scores], float)


def render(table: str, scores: dict[Row, RowScores]) -> str:
    rows = {label: scores[row] for label, row in TABLES[table].items()}
    first = next(iter(rows.values()))
    metrics = list(first[0][0])

    def cells(row: RowScores, of: str = "model") -> list[str]:
        return [spread(figures(row, m, of).mean(axis=1), COLUMNS[m][1]) for m in metrics]

    header = ["", *(COLUMNS[metric][0] for metric in metrics)]
    lines = [["Light (the input)", *cells(first, "input")]]
    if table != "alone":
        return markdown(header, lines + [[label, *cells(row)] for label, row in rows.items()])

    def lead(row: RowScores) -> str:
        gaps = figures(scores[FEDERATED], "psnr") - figures(row, "psnr")
        return spread(gaps.mean(axis=1), 2, "+") if row is not scores[FEDERATED] else ""

    best = figures(scores[ALONE], "psnr").argmax(axis=1)
    luckiest = [[seed[client]] for seed, client in zip(scores[ALONE], best, strict=True)]
    mean, *others = rows.items()
    lines[0].append("")
    for label, row in [mean, ("each client alone, best by PSNR", luckiest), *others]:
        lines.append([label, *cells(row), lead(row)])
    return markdown([*header, "FL-AttGAN's lead, dB"], lines)


def main(
    tables: Annotated[list[Table] | None, typer.Argument(show_default="all")] = None,
    preset: Literal["small", "paper"] = "small",
    data: Annotated[
        Path | None, typer.Option(help="Pairs, or client folders, instead of synthetic ones.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", show_default="runs/fed-attgan-tables-PRESET")
    ] = None,
    seeds: Annotated[int | None, typer.Option(min=1, show_default="the preset's")] = None,
    rounds: Annotated[int | None, typer.Option(min=1, show_default="the preset's")] = None,
    ocr: Annotated[bool, typer.Option("--ocr", help="Score what PaddleOCR reads.")] = False,
    ocr_models: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Local PaddleOCR models. Implies --ocr.")
    ] = None,
) -> None:
    """Train and score the rows of FL-AttGAN's tables. The same command resumes."""
    chosen = PRESETS[preset]
    chosen = replace(chosen, rounds=rounds or chosen.rounds, seeds=seeds or chosen.seeds)
    output = output or Path("runs", f"fed-attgan-tables-{preset}")
    source = data or synthesise_clients(
        output / "data", chosen.images, chosen.test_images, chosen.size
    )
    pairs, held_out = open_benchmark(source)

    start_keras_quietly()
    from table_exams import Exam
    from table_runs import Runs

    from shr_tf.evaluation.ocr import TextReader

    exams = [Exam(held_out)]
    if ocr or ocr_models:
        pages = held_out
        if chosen.pages and not data:
            pages = find_pairs(synthesise_test_set(output / "pages", chosen.pages, PAGE_SIZE))
        exams.append(Exam(pages, reader=TextReader(ocr_models)))

    runs, names = Runs(output, exams), tables or list(Table)
    rows = dict.fromkeys(row for name in names for row in TABLES[name].values())
    scores = {
        row: [train_row(row, seed, chosen, source, pairs, runs) for seed in range(chosen.seeds)]
        # A model's rows follow each other, so that it is traced once.
        for row in sorted(rows, key=lambda row: list(MODELS).index(row.model))
    }
    for name in names:
        publish(output, name, render(name, scores))


if __name__ == "__main__":
    run(lambda: typer.run(main))
