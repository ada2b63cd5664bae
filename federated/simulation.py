"""A whole federation in one process."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from federated.client import LocalTrainer, Update
from federated.engines import make_engine
from federated.federation import Federation
from federated.partition import deal_out
from federated.plan import Plan
from federated.rounds import run_rounds
from shr_tf.terminal import progress_bar, say
from shr_tf.training.epochs import DivergedError
from shr_tf.training.hardware import ORDINARY, Hardware
from shr_tf.training.recipe import Recipe
from shr_tf.training.run_folder import fingerprint

__all__ = ["Federation", "simulate"]


def simulate(
    data: Path,
    recipe: Recipe,
    federation: Federation,
    output: Path,
    engine: str | None = None,
    hardware: Hardware = ORDINARY,
) -> dict[str, Any]:
    """Train, or go on training, until the run in `output` has its rounds. Returns its report."""
    everything, shares, public = deal_out(data, federation.clients, recipe.seed)
    federation = replace(federation, clients=len(shares))
    if federation.private:  # Nothing in the folder may derive from a client's pairs but by noise.
        splits, settings, facts = public, {}, {}
        recipe = recipe.fitted_to(public["val"] + public["test"], output)
    else:
        splits, settings = everything, {"data": fingerprint(everything["train"])}
        facts = {"clients": [len(share) for share in shares]}
        recipe = recipe.fitted_to(everything["train"], output)
    trainer = LocalTrainer(Plan.of(recipe, federation), hardware)

    def client_step(weights: np.ndarray, client: int, round_index: int) -> Update:
        steps = federation.local_epochs * len(recipe.batches(shares[client]))
        try:
            with progress_bar(f"Round {round_index + 1}, client {client + 1}", steps) as advance:
                return trainer.train(weights, shares[client], client, round_index, advance)
        except DivergedError as error:
            say(f"Client {client + 1} drops out of round {round_index + 1}: {error.cause}.")
            no_logs = np.zeros(len(trainer.log_names), np.float32)
            return Update(np.zeros_like(weights), no_logs, np.float32(0))

    sizes = trainer.weights.size, len(trainer.log_names)
    carrier = make_engine(engine, client_step, len(shares), *sizes)
    return run_rounds(recipe, federation, carrier, output, splits, settings, lambda: facts)
