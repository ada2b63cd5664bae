"""`shr evaluate`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from shr_tf.cli.options import MODEL_HELP
from shr_tf.startup import start_keras_quietly
from shr_tf.terminal import say


def evaluate(
    data: Annotated[
        Path, typer.Argument(metavar="DATA", help="A data set, or several in a folder.")
    ],
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help=f"{MODEL_HELP} Repeat it to compare models.",
            show_default="default",
        ),
    ] = None,
    split: Annotated[
        Literal["train", "val", "test", "all"] | None,
        typer.Option(help="The pairs to score.", show_default="test, else val, else all"),
    ] = None,
    whole: Annotated[
        bool, typer.Option("--whole", help="Run images up to 1024 pixels unscaled, as papers do.")
    ] = False,
    ocr: Annotated[
        bool, typer.Option("--ocr", help="Score the text that PaddleOCR reads.")
    ] = False,
    ocr_models: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Local PaddleOCR models. Implies --ocr.")
    ] = None,
    lpips: Annotated[bool, typer.Option("--lpips", help="Score LPIPS too.")] = False,
    lpips_net: Annotated[
        Literal["alex", "vgg"] | None,
        typer.Option(help="LPIPS's network. Implies --lpips.", show_default="alex"),
    ] = None,
    lpips_weights: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Local LPIPS weights. Implies --lpips.")
    ] = None,
    json: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write every figure, also for each image.")
    ] = None,
    html: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write a page with the best and worst cases."),
    ] = None,
) -> None:
    """Score models against clean images, beside the untouched input."""
    from shr_tf.evaluation import report as reporting
    from shr_tf.evaluation.ocr import TextReader
    from shr_tf.evaluation.page import write_page
    from shr_tf.evaluation.results import score_pairs
    from shr_tf.evaluation.scoring import Scorer
    from shr_tf.evaluation.tables import print_report
    from shr_tf.files import write_json

    names = models or ["default"]
    pairs = reporting.choose_pairs(data, split)
    reporting.prepare_outputs({"--json": json, "--html": html}, [data, *map(Path, names)], pairs)
    if whole:
        reporting.check_whole(pairs)
    protocol: dict[str, Any] = {"data": str(data), "split": split or "default", "whole": whole}

    cleaners, costs = reporting.load_models(names, whole)
    reader = distance = None
    if ocr or ocr_models:
        reader = TextReader(ocr_models)
        protocol["ocr"] = " and ".join(reader.model_names.values())
        protocol["labelled_images"] = sum(pair.labels is not None for pair in pairs)
    if lpips or lpips_net or lpips_weights:
        start_keras_quietly()
        from shr_tf.evaluation.lpips import PerceptualDistance

        distance = PerceptualDistance(lpips_net or "alex", lpips_weights)
        protocol["lpips"] = distance.net

    scorer = Scorer(cleaners, distance, reader)
    results = score_pairs(pairs, scorer)
    report = reporting.build_report(results, scorer, costs, protocol)
    if json:
        write_json(json, report)
    print_report(report)
    for name, model in report["models"].items():
        if count := model["scaled_images"]:
            say(f"note: {name} ran on {count} images scaled down, as in shr remove; see --whole")
    if html:
        write_page(html, report, results, scorer)
