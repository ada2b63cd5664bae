"""What every entry point shares: its Typer settings, and one line for each failure."""

import sys
from collections.abc import Callable

import typer

from shr_tf.errors import ShrError
from shr_tf.terminal import say


def make_app(summary: str, commands: dict[str, Callable[..., None]]) -> typer.Typer:
    app = typer.Typer(
        help=summary, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
    )
    app.callback()(lambda: None)  # Keeps a lone command a subcommand.
    for name, command in commands.items():
        app.command(name)(command)
    return app


def run(app: Callable[[], object]) -> None:
    try:
        app()
    except (ShrError, OSError) as error:
        say(f"error: {error}")
        sys.exit(1)
