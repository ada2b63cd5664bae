"""The options that every training command shares."""

import contextlib
import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from shr_tf.errors import ShrError
from shr_tf.startup import start_keras_quietly

if TYPE_CHECKING:
    from shr_tf.training.recipe import Recipe

# The registry's names, repeated because it imports Keras. A test holds the two together.
ARCHITECTURE_NAMES = ("attgan", "compact", "compact2", "cyclegan", "dhan", "hqgnet", "unet")

Data = Annotated[Path, Argument(help="A folder of image pairs, in any known layout.")]
Run = Annotated[Path, Option("--output", "-o", help="The run's folder. The same command resumes.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1)]
Gpus = Annotated[int, Option(min=1, help="Share each batch among this many GPUs.")]
MixedPrecision = Annotated[
    bool, Option("--mixed-precision", help="Compute in bfloat16. The saved model is float32.")
]


def recipe_options(
    model: Annotated[
        str,
        Option(
            help=f"An architecture ({', '.join(ARCHITECTURE_NAMES)}) to train from scratch, "
            "or default or a .keras file to go on from."
        ),
    ],
    size: Annotated[
        int | None, Option(help="The side of a training crop.", show_default="the model's")
    ] = None,
    batch_size: Annotated[int | None, Option(min=1, show_default="the model's")] = None,
    learning_rate: Annotated[float | None, Option(show_default="the model's")] = None,
    seed: Seed = 0,
    assignments: Annotated[
        list[str] | None,
        Option(
            "--set", metavar="NAME=VALUE", help="An option of the model, such as attention=false."
        ),
    ] = None,
) -> Recipe:
    """Starts Keras."""
    options = _model_options(assignments)
    start_keras_quietly()
    from shr_tf.training.recipe import Recipe

    return Recipe(model, options, size, batch_size, learning_rate, seed)


def _model_options(assignments: list[str] | None) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for assignment in assignments or []:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise ShrError(f"--set takes NAME=VALUE, not {assignment!r}")
        options[name] = value
        with contextlib.suppress(ValueError):  # What is no number or truth value stays a word.
            options[name] = json.loads(value.lower())
    return options
