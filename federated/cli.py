"""The `shr-fed` command."""

from typing import Annotated, Literal

from typer import Option

from shr_tf.cli import recipe_options as shared
from shr_tf.cli.running import make_app, run
from shr_tf.startup import start_keras_quietly


def simulate(
    data: shared.Data,
    model: shared.Architecture,
    output: shared.Run,
    rounds: Annotated[int, Option(min=1, help="In all; raise it to train a run further.")] = 10,
    clients: Annotated[int | None, Option(min=1, show_default="DATA's folders, or 10")] = None,
    local_epochs: Annotated[int, Option(min=1, help="Of each client, in each round.")] = 3,
    size: shared.Size = None,
    batch_size: shared.BatchSize = None,
    learning_rate: shared.LearningRate = None,
    seed: shared.Seed = 0,
    assignments: shared.Assignments = None,
    engine: Annotated[
        Literal["tff", "plain"] | None, Option(show_default="tff if installed")
    ] = None,
) -> None:
    """Train by federated averaging, with every client in this process."""
    options = shared.model_options(assignments)
    start_keras_quietly()
    from federated import simulation
    from shr_tf.training.recipe import Recipe

    recipe = Recipe(model, options, size, batch_size, learning_rate, seed)
    federation = simulation.Federation(rounds, clients, local_epochs)
    simulation.simulate(data, recipe, federation, output, engine)


app = make_app("Train one model on images that their owners do not share.", {"simulate": simulate})


def main() -> None:
    run(app)
