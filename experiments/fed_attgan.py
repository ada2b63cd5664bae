"""FL-AttGAN: ten clients train one AttGAN, and no image leaves a client.

    python experiments/fed_attgan.py                             # minutes on 2 cores
    python experiments/fed_attgan.py --preset paper --data SD1   # the paper's set-up, for a GPU

Without `--data` it synthesises documents. docs/federation.md has the time and score to expect.
The paper preset uses every loss term of docs/attgan.md, and so downloads VGG16 (553 MB) once.
"""

import shutil
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from shr_tf.cli import recipe_options as shared
from shr_tf.cli.running import run
from shr_tf.startup import start_keras_quietly


@dataclass(frozen=True)
class Preset:
    size: int
    rounds: int
    local_epochs: int
    batch_size: int
    learning_rate: float
    images: int  # Synthetic training images, where no data is given.
    options: dict[str, Any] = field(default_factory=dict)


PRESETS = {
    "paper": Preset(
        512,
        rounds=10_000,
        local_epochs=3,
        batch_size=4,
        learning_rate=1e-4,
        images=2000,
        options={"vgg_losses": True, "text_loss": True},
    ),
    "quick": Preset(
        128,
        rounds=8,
        local_epochs=1,
        batch_size=2,
        learning_rate=1e-3,
        images=800,
        options={"width": 8, "discriminator_width": 4},
    ),
}


def synthesise(run_folder: Path, preset: Preset, seed: int) -> Path:
    """Documents in the paper's 8:1:1 split, made once. Each split has a seed of its own."""
    from shr_tf.synth import write_samples

    folder = run_folder / f"data-{preset.size}px-{preset.images}-seed{seed}"
    if not folder.exists():
        unfinished = run_folder / ".unfinished-data"
        shutil.rmtree(unfinished, ignore_errors=True)
        held_out = max(preset.images // 8, 1)
        counts = {"train": preset.images, "val": held_out, "test": held_out}
        for index, (split, count) in enumerate(counts.items()):
            write_samples(unfinished / split, count, size=preset.size, seed=3 * seed + index)
        unfinished.rename(folder)
    return folder


def as_begun(run_folder: Path, options: dict[str, Any]) -> dict[str, Any]:
    """A run keeps its objective: it does not gain the loss terms that it began without."""
    from shr_tf.training.run_settings import begun_settings

    begun = begun_settings(run_folder).get("options", options)
    return {name: value for name, value in options.items() if name in begun}


def main(
    preset: Literal["quick", "paper"] = "quick",
    data: Annotated[
        Path | None, typer.Option(help="Pairs to use instead of synthetic ones.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", show_default="runs/PRESET")
    ] = None,
    rounds: Annotated[int | None, typer.Option(min=1)] = None,
    local_epochs: Annotated[int | None, typer.Option(min=1)] = None,
    images: Annotated[int | None, typer.Option(min=1, help="How many to synthesise.")] = None,
    seed: shared.Seed = 0,
) -> None:
    """Train AttGAN with ten federated clients. The same command resumes."""
    overrides: dict[str, Any] = {"rounds": rounds, "local_epochs": local_epochs, "images": images}
    chosen = replace(PRESETS[preset], **{name: v for name, v in overrides.items() if v})
    output = output or Path("runs", preset)
    data = data or synthesise(output, chosen, seed)

    start_keras_quietly()
    from federated.simulation import Federation, simulate
    from shr_tf.training.recipe import Recipe

    options = as_begun(output, chosen.options)
    recipe = Recipe("attgan", options, chosen.size, chosen.batch_size, chosen.learning_rate, seed)
    simulate(data, recipe, Federation(chosen.rounds, local_epochs=chosen.local_epochs), output)


if __name__ == "__main__":
    run(lambda: typer.run(main))
