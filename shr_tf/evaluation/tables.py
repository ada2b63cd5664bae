"""A report as tables of text, which the terminal and the web page both show."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import rich.console
import rich.table
from rich import box
from rich.text import Text

from shr_tf.evaluation.results import REGION_METRICS, TEXT_METRICS, UNCLIPPED_METRICS
from shr_tf.evaluation.scoring import TARGET
from shr_tf.terminal import printable

LEGEND = "Under each score is its 95% confidence interval. Changes are from the input."
# By the first word of a metric: its heading and its format.
STYLES = {
    "psnr": ("PSNR", ".2f"),
    "ssim": ("SSIM", ".4f"),
    "lpips": ("LPIPS", ".4f"),
    "recall": ("recall", ".1%"),
    "precision": ("precision", ".1%"),
    "cer": ("CER", ".1%"),
}
# Each table's title, its metrics, and the metric whose change it shows.
LAYOUT = [
    ("Whole image", ["psnr", "ssim", "lpips"], "psnr"),
    ("Inside and outside the highlight mask", REGION_METRICS, None),
    ("Text", TEXT_METRICS, "cer"),
    ("Text outside clipped areas", UNCLIPPED_METRICS, "cer_unclipped"),
]


class Cell(NamedTuple):
    text: str
    interval: str = ""


class Table(NamedTuple):
    title: str
    headings: list[str]
    rows: list[list[Cell]]


def sections(report: dict[str, Any]) -> dict[str, list[Table]]:
    """The tables of each set, of all sets together, and of the models' costs, by heading."""
    sets = report.get("sets", {})
    named = [*sets.items(), ("All sets together" if sets else report["protocol"]["data"], report)]
    scores = {
        f"{printable(name)}: {part['count']} image{'s' * (part['count'] != 1)}": list(_tables(part))
        for name, part in named
    }
    return {**scores, "Models": [_cost_table(report["models"])]}


def print_report(report: dict[str, Any]) -> None:
    console = rich.console.Console(highlight=False)
    for title, tables in sections(report).items():
        console.print(Text(f"{title}\n", "bold"))
        for table in tables:
            drawn = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1))
            drawn.add_column(overflow="fold")
            for name in table.headings:
                drawn.add_column(name, justify="right", no_wrap=True)
            for row in table.rows:
                drawn.add_row(*map(_drawn_cell, row))
            console.print(table.title, drawn, "")
    console.print(LEGEND, style="dim")


def heading(metric: str) -> str:
    kind, _, region = metric.partition("_")
    return f"{STYLES[kind][0]} {region}".strip()


def formatted(metric: str, value: float | None, sign: str = "") -> str:
    return "-" if value is None else format(value, sign + STYLES[metric.partition("_")[0]][1])


def _tables(summary: dict[str, Any]) -> Iterator[Table]:
    for title, wanted, changed in LAYOUT:
        metrics = [metric for metric in wanted if metric in summary["scores"]["input"]]
        if all(scores[m] is None for scores in summary["scores"].values() for m in metrics):
            continue
        headings = [heading(metric.removesuffix("_unclipped")) for metric in metrics]
        rows = {
            name: [_cell(m, scores[m], summary["intervals"][name][m]) for m in metrics]
            for name, scores in summary["scores"].items()
        }
        if metrics[0] in summary.get(TARGET, {}):
            rows[TARGET] = [Cell(formatted(metric, summary[TARGET][metric])) for metric in metrics]
        if changed:
            headings.append(f"{heading(changed.removesuffix('_unclipped'))} change")
            changes = {
                name: _cell(
                    changed, change[changed], summary["change_intervals"][name][changed], "+"
                )
                for name, change in summary["changes"].items()
            }
            rows = {name: [*cells, changes.get(name, Cell(""))] for name, cells in rows.items()}
        yield Table(title, headings, [[Cell(printable(name)), *row] for name, row in rows.items()])


def _cell(metric: str, value: float | None, interval: list[float] | None, sign: str = "") -> Cell:
    bounds = "..".join(formatted(metric, bound, sign) for bound in interval or [])
    return Cell(formatted(metric, value, sign), bounds)


def _cost_table(models: dict[str, dict[str, Any]]) -> Table:
    rows = [
        [
            Cell(printable(name)),
            Cell(f"{costs['parameters']:,}"),
            Cell(f"{costs['multiply_adds'] / 1e9:.2f} G" if costs["multiply_adds"] else "-"),
            Cell(f"{costs['seconds'] * 1000:,.0f} ms"),
        ]
        for name, costs in models.items()
    ]
    return Table("Cost", ["parameters", "multiply-adds at 256x256", "median time"], rows)


def _drawn_cell(cell: Cell) -> Text:
    return Text.assemble(cell.text, (f"\n{cell.interval}" if cell.interval else "", "dim"))
