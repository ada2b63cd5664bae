from typing import TYPE_CHECKING, Annotated

from typer import Option

from shr_tf.cli import recipe_options as shared
from shr_tf.cli.groups import with_groups

if TYPE_CHECKING:
    from shr_tf.training.recipe import Recipe


@with_groups(recipe=shared.recipe_options)
def train(
    data: shared.Data,
    recipe: Recipe,
    output: shared.Run,
    epochs: Annotated[int, Option(min=1, help="In all; raise it to train a run further.")] = 10,
    gpus: shared.Gpus = 1,
    mixed_precision: shared.MixedPrecision = False,
) -> None:
    """Train a model on pairs of images."""
    from shr_tf.training import central
    from shr_tf.training.hardware import Hardware

    central.train(data, recipe, epochs, output, Hardware.of(gpus, mixed_precision))
