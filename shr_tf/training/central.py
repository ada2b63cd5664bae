"""Training on one data set in one place."""

from pathlib import Path
from typing import Any

from shr_tf.data import find_splits
from shr_tf.errors import ShrError
from shr_tf.terminal import progress_bar
from shr_tf.training.epochs import train_epoch, validate
from shr_tf.training.flat_variables import TrainingState
from shr_tf.training.hardware import ORDINARY, Hardware
from shr_tf.training.recipe import Recipe
from shr_tf.training.report import write_report
from shr_tf.training.run_folder import fingerprint, open_run


def train(
    data: Path, recipe: Recipe, epochs: int, output: Path, hardware: Hardware = ORDINARY
) -> dict[str, Any]:
    """Train, or go on training, until the run in `output` has `epochs`. Returns its report."""
    splits = find_splits(data)
    if not splits["train"]:
        raise ShrError(f"{data} has no training split")
    recipe = recipe.fitted_to(splits["train"], output)
    # What is validated and saved is always an ordinary model, in float32 on one device.
    model = recipe.build()
    learner = model if hardware == ORDINARY else hardware.build(recipe)
    batches = recipe.batches(splits["train"])
    saved = TrainingState(model)
    trained = saved if learner is model else TrainingState(learner)
    settings = {**recipe.settings(), "data": fingerprint(splits["train"])}
    with open_run(output, "epoch", settings) as run:
        trained.write(run.state)
        saved.write(run.state)
        remaining = run.remaining(epochs)
        with progress_bar("Training", len(remaining) * len(batches)) as advance:
            for epoch in remaining:
                logs = train_epoch(learner, batches, epoch, advance)
                state = trained.read()
                if saved is not trained:
                    saved.write(state)
                run.commit(model, state, logs | validate(model, recipe, splits["val"]))
        return write_report(run, recipe.model, model, splits)
