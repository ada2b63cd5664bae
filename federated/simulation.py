"""A whole federation in one process."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from federated.client import LocalTrainer, Update
from federated.engines import make_engine
from federated.partition import client_pairs
from shr_tf.data import find_splits
from shr_tf.terminal import progress_bar
from shr_tf.training.epochs import validate
from shr_tf.training.recipe import Recipe
from shr_tf.training.report import write_report
from shr_tf.training.run_folder import fingerprint, open_run


@dataclass(frozen=True)
class Federation:
    """`clients` defaults to the data's client folders, or else to the paper's ten."""

    rounds: int
    clients: int | None = None
    local_epochs: int = 3


def simulate(
    data: Path, recipe: Recipe, federation: Federation, output: Path, engine: str | None = None
) -> dict[str, Any]:
    """Train, or go on training, until the run in `output` has its rounds. Returns its report."""
    splits = find_splits(data)
    shares = client_pairs(data, splits["train"], federation.clients, recipe.seed)
    sizes = [len(share) for share in shares]
    recipe = recipe.fitted_to(splits["train"])
    model = recipe.build()
    trainer = LocalTrainer(model, recipe, federation.local_epochs)
    settings = {
        **asdict(recipe),
        "data": fingerprint(splits["train"]),
        "clients": len(shares),
        "local_epochs": federation.local_epochs,
    }
    with open_run(output, "round", settings) as run:
        weights = run.state.get("weights", trainer.weights.read())
        trainer.weights.write(weights)
        remaining = run.remaining(federation.rounds)
        steps = federation.local_epochs * sum(len(recipe.batches(share)) for share in shares)
        with progress_bar(f"Training {len(shares)} clients", len(remaining) * steps) as advance:

            def client_step(weights: np.ndarray, client: int, round_index: int) -> Update:
                return trainer.train(weights, shares[client], client, round_index, advance)

            carrier = make_engine(engine, client_step, weights, len(trainer.log_names))
            for round_index in remaining:
                weights, means = carrier.run_round(weights, range(len(shares)), round_index)
                trainer.weights.write(weights)
                logs = dict(zip(trainer.log_names, means.tolist(), strict=True))
                logs |= validate(model, recipe, splits["val"])
                run.commit(model, {"weights": weights}, logs)
        return write_report(run, recipe.model, model, splits, engine=carrier.name, clients=sizes)
