"""The client's step, the same under every engine."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from shr_tf.data import Pair
from shr_tf.models import Restorer
from shr_tf.training.epochs import DivergedError, train_epoch
from shr_tf.training.flat_variables import FlatVariables
from shr_tf.training.recipe import Recipe


class Update(NamedTuple):
    """All that leaves a client, in float32."""

    change: np.ndarray
    logs: np.ndarray  # In the order of `LocalTrainer.log_names`.
    examples: np.float32


class LocalTrainer:
    """Trains the broadcast weights on one client's pairs.

    Clients keep nothing between rounds: the optimiser starts afresh, and randomness derives from
    the seed, the round and the client. One trainer can therefore play every client in turn.
    """

    def __init__(self, model: Restorer, recipe: Recipe, local_epochs: int) -> None:
        self.model = model
        self.recipe = recipe
        self.local_epochs = local_epochs
        self.log_names = ["loss", *model.trackers]
        # Every network, and with them the state that gradients do not train.
        self.weights = FlatVariables(model.weights)
        self._optimizer = FlatVariables(model.optimizer.variables)
        self._fresh_optimizer = self._optimizer.read()

    def train(
        self,
        weights: np.ndarray,
        pairs: Sequence[Pair],
        client: int,
        round_index: int,
        after_step: Callable[[], None] = lambda: None,
    ) -> Update:
        self.weights.write(weights)
        self._optimizer.write(self._fresh_optimizer)
        batches = self.recipe.batches(pairs, stream=client)
        first_epoch = round_index * self.local_epochs
        for epoch in range(first_epoch, first_epoch + self.local_epochs):
            logs = train_epoch(self.model, batches, epoch, after_step)
        change = self.weights.read() - weights
        if not np.isfinite(change).all():
            raise DivergedError(f"client {client + 1}'s weights are not finite")
        last_logs = np.array([logs[name] for name in self.log_names], np.float32)
        return Update(change, last_logs, np.float32(len(pairs)))
