"""The options that simulated and deployed training share. Each is a field of `Federation`."""

from functools import partial
from typing import Annotated

from typer import Option

from federated.federation import (
    DELTA,
    MAX_CHANGE,
    SERVER_LEARNING_RATE,
    SERVER_MOMENTUM,
    Federation,
    ServerOptimizer,
)

_strategy = partial(Option, rich_help_panel="Strategy")
_privacy = partial(Option, rich_help_panel="Differential privacy")


def federation_options(
    rounds: Annotated[int, Option(min=1, help="In all; raise it to train a run further.")] = 10,
    clients: Annotated[
        int | None,
        Option(
            min=1,
            help="How many there are. With privacy, the fixed denominator.",
            show_default="those enrolled; if simulated, DATA's folders or 10",
        ),
    ] = None,
    local_epochs: Annotated[
        int, Option(min=1, help="Of each client, in each round.")
    ] = Federation.local_epochs,
    clients_per_round: Annotated[
        int | None, _strategy(min=1, help="Drawn at random.", show_default="all")
    ] = None,
    clip_norm: Annotated[
        float | None, _strategy(help="Scale a longer update down to this L2 norm.")
    ] = None,
    max_change: Annotated[
        float, _strategy(help="A client that moves a weight further drops out of the round.")
    ] = MAX_CHANGE,
    server_optimizer: Annotated[
        ServerOptimizer, _strategy(help="What the server does with the mean update.")
    ] = "average",
    server_learning_rate: Annotated[
        float | None, _strategy(show_default=f"1, or {SERVER_LEARNING_RATE['adam']} for adam")
    ] = None,
    server_momentum: Annotated[
        float | None,
        _strategy(help="For momentum and adam.", show_default=str(SERVER_MOMENTUM["momentum"])),
    ] = None,
    noise_multiplier: Annotated[
        float | None, _privacy(help="Add noise of this many --clip-norm to each sum.")
    ] = None,
    delta: Annotated[
        float | None,
        _privacy(help="The delta at which epsilon is reported.", show_default=str(DELTA)),
    ] = None,
) -> Federation:
    return Federation(**locals())
