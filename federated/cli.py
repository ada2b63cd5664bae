"""The `shr-fed` command."""

from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from federated.cli_options import federation_options
from federated.deployment.commands import COMMANDS
from federated.federation import Federation
from shr_tf.cli import recipe_options as shared
from shr_tf.cli.groups import with_groups
from shr_tf.cli.running import make_app, run

if TYPE_CHECKING:
    from shr_tf.training.recipe import Recipe


@with_groups(federation=federation_options, recipe=shared.recipe_options)
def simulate(
    data: shared.Data,
    recipe: Recipe,
    output: shared.Run,
    federation: Federation,
    gpus: shared.Gpus = 1,
    mixed_precision: shared.MixedPrecision = False,
    engine: Annotated[
        Literal["tff", "plain"] | None, Option(show_default="tff if installed")
    ] = None,
) -> None:
    """Train by federated averaging, with every client in this process."""
    from federated import simulation
    from shr_tf.training.hardware import Hardware

    hardware = Hardware.of(gpus, mixed_precision)
    simulation.simulate(data, recipe, federation, output, engine, hardware)


app = make_app(
    "Train one model on images that their owners do not share.", {"simulate": simulate, **COMMANDS}
)


def main() -> None:
    run(app)
