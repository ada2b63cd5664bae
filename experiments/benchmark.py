"""Times every feature beside a floor from the same run, and prints the tables of docs/speed.md.

    python experiments/benchmark.py                        # all: 15 minutes on 2 idle cores
    python experiments/benchmark.py remove fuse --update   # some cases, and rewrite their tables

It needs Linux, and the checkout's development environment.
"""

import compileall
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer
from benchmarks import datasets, federation, models, photos, training
from benchmarks.inputs import Bench
from benchmarks.measuring import in_new_process
from benchmarks.table import Row, markdown, replace_table

from shr_tf.cli.running import run
from shr_tf.errors import ShrError

ROOT = Path(__file__).parents[1]
MANUAL = ROOT / "docs" / "speed.md"
CASES: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "start": photos.start,
    "remove": photos.remove,
    "fuse": photos.fuse,
    "page": photos.page,
    "export": models.export,
    "import": models.import_,
    "synth": datasets.synth,
    "find": datasets.find,
    "evaluate": datasets.evaluate,
    "pipeline": training.pipeline,
    "train": training.train,
    "step": training.step,
    "simulate": federation.simulate,
    "deploy": federation.deploy,
}


def benchmark(
    cases: Annotated[list[str] | None, typer.Argument(help=f"Of {', '.join(CASES)}.")] = None,
    architecture: Annotated[
        list[str] | None, typer.Option(help="For step. Repeat it.", show_default="all")
    ] = None,
    rounds: Annotated[int, typer.Option(min=2, help="The first is not timed.")] = 2,
    ocr_models: Annotated[Path | None, typer.Option(help="Adds --ocr to evaluate.")] = None,
    lpips_weights: Annotated[Path | None, typer.Option(help="Adds --lpips to evaluate.")] = None,
    update: Annotated[bool, typer.Option("--update", help="Rewrite the docs' tables.")] = False,
    tiny: Annotated[bool, typer.Option("--tiny", help="Only to see that the cases run.")] = False,
) -> None:
    """Time each feature beside a floor, and print a Markdown table for each case."""
    if unknown := set(cases or ()) - CASES.keys():
        raise ShrError(f"unknown case {min(unknown)!r}; choose from {', '.join(CASES)}")
    if update and (tiny or architecture):
        raise ShrError("--update needs whole tables, so it takes neither --tiny nor --architecture")
    for package in ("shr_tf", "federated"):  # As pip does. A checkout may have no bytecode yet.
        compileall.compile_dir(ROOT / package, quiet=1)
    with TemporaryDirectory(prefix="shr-benchmark-") as folder:
        bench = Bench(Path(folder), tiny, architecture or [], rounds, ocr_models, lpips_weights)
        for name in cases or CASES:
            table = markdown(in_new_process(CASES[name], bench))
            print(f"## {name}\n\n{table}", flush=True)
            if update:
                replace_table(MANUAL, name, table)


if __name__ == "__main__":
    run(lambda: typer.run(benchmark))
