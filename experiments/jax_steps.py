"""Training steps for a GPU on Keras's JAX backend, compiled side by side."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import jax.numpy as jnp
import keras

from shr_tf.models import Restorer

Arrays = list[jax.Array]
Terms = dict[str, jax.Array]
Batch = tuple[jax.Array, dict[str, jax.Array]]
LOGGED_BATCHES = 300  # The logs are a running mean over about so many.


class CompiledSteps:
    """Stands in for `model.train_step`, and updates the weights once in `batches_per_update`.

    Keras would compile the optimiser anew for each shape of batch, one shape after another.
    """

    def __init__(self, model: Restorer, batches_per_update: int, examples: Iterable[Batch]) -> None:
        self.model, self.batches_per_update = model, batches_per_update
        weights = [variable.value for variable in model.trainable_variables]
        moments = [variable.value for variable in model.optimizer.variables]
        self.sums = jax.tree.map(jnp.zeros_like, weights)
        self.logs = {name: jnp.zeros(()) for name in model.trackers if name != "psnr"}
        self.summed = 0
        with ThreadPoolExecutor() as threads:
            additions = {
                batch[0].shape: threads.submit(
                    jax.jit(self._add).lower(self.sums, self.logs, weights, batch).compile
                )
                for batch in examples
            }
            self.update = jax.jit(self._update).lower(self.sums, weights, moments).compile()
        self.add = {shape: addition.result() for shape, addition in additions.items()}

    def __call__(self, state: tuple[Arrays, ...], batch: Batch) -> tuple[Terms, Any]:
        weights, frozen, moments, metrics = state
        self.sums, self.logs = self.add[batch[0].shape](self.sums, self.logs, weights, batch)
        self.summed += 1
        if self.summed % self.batches_per_update == 0:
            self.sums, weights, moments = self.update(self.sums, weights, moments)
        return self.logs, (weights, frozen, moments, metrics)

    def _loss(self, weights: Arrays, batch: Batch) -> tuple[jax.Array, Terms]:
        glare, target = batch
        with keras.StatelessScope(list(zip(self.model.trainable_variables, weights, strict=True))):
            outputs = self.model.separate(glare, training=True)
        terms = self.model.loss_terms(glare, target, outputs, True)
        return sum(terms.values()), terms

    def _add(
        self, sums: Arrays, logs: Terms, weights: Arrays, batch: Batch
    ) -> tuple[Arrays, Terms]:
        gradients, terms = jax.grad(self._loss, has_aux=True)(weights, batch)
        logs = {name: mean + (terms[name] - mean) / LOGGED_BATCHES for name, mean in logs.items()}
        return jax.tree.map(jnp.add, sums, gradients), logs

    def _update(self, sums: Arrays, weights: Arrays, moments: Arrays) -> tuple[Arrays, ...]:
        gradients = [total / self.batches_per_update for total in sums]
        weights, moments = self.model.optimizer.stateless_apply(moments, gradients, weights)
        return jax.tree.map(jnp.zeros_like, sums), weights, moments
