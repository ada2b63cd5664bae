"""`shr app`."""

from typing import Annotated

import typer

from shr_tf.errors import ShrError


def app(
    model: Annotated[
        str, typer.Option(metavar="MODEL", help="A .keras file, or a bundled model's name.")
    ] = "default",
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port on 127.0.0.1; 0 takes a free one.")
    ] = 7860,
) -> None:
    """Remove glare on a web page that only this computer can open."""
    from shr_tf.inference.cleaner import load_cleaner

    load_cleaner(model)  # A bad model is refused now, and the first photo does not wait.
    try:
        from shr_tf.web.server import serve
    except ModuleNotFoundError as error:
        raise ShrError(f"shr app needs pip install 'shr-tf[app]': {error}") from error
    serve(model, port)
