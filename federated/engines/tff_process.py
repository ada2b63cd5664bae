"""A round of federated averaging as a TensorFlow Federated `IterativeProcess`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from federated.engines import ClientStep
from federated.engines.tff_context import InProcessContext
from federated.engines.tff_import import tff
from federated.server import server_step


class TffEngine:
    """`process.next(weights, clients, round)` broadcasts, trains, aggregates and steps."""

    name = "tff"

    def __init__(self, client_step: ClientStep, weights: np.ndarray, log_count: int) -> None:
        tff.framework.set_default_context(InProcessContext())
        self._graphs: list[tf.Graph] = []
        self._failure: BaseException | None = None

        vector = tff.TensorType(np.float32, weights.shape)
        logs = tff.TensorType(np.float32, [log_count])
        count = tff.TensorType(np.float32)
        mean = tff.aggregators.MeanFactory().create(tff.to_type((vector, logs)), count)

        @tff.tensorflow.computation(vector, np.int32, np.int32)
        def train_locally(weights: Any, client: Any, round_index: Any) -> Any:
            def step(weights: np.ndarray, client: np.int32, round_index: np.int32) -> Any:
                return list(client_step(weights, int(client), int(round_index)))

            inputs = [weights, client, round_index]
            change, log_values, examples = self._call(step, inputs, [vector, logs, count])
            return (change, log_values), examples

        @tff.tensorflow.computation(vector, vector)
        def update_server(weights: Any, mean_change: Any) -> Any:
            return self._call(server_step, [weights, mean_change], [vector])[0]

        @tff.tensorflow.computation
        def first_weights() -> Any:
            return self._call(lambda: weights, [], [vector])[0]

        @tff.federated_computation
        def initialize() -> Any:
            return tff.federated_eval(first_weights, tff.SERVER)

        @tff.federated_computation(
            tff.FederatedType(vector, tff.SERVER),
            tff.FederatedType(np.int32, tff.CLIENTS),
            tff.FederatedType(np.int32, tff.SERVER),
        )
        def one_round(weights: Any, clients: Any, round_index: Any) -> Any:
            sent = (tff.federated_broadcast(weights), clients, tff.federated_broadcast(round_index))
            updates = tff.federated_map(train_locally, sent)
            means = mean.next(mean.initialize(), updates[0], updates[1]).result
            return tff.federated_map(update_server, (weights, means[0])), means[1]

        self.process = tff.templates.IterativeProcess(initialize, one_round)

    def run_round(
        self, weights: np.ndarray, clients: Sequence[int], round_index: int
    ) -> tuple[np.ndarray, np.ndarray]:
        self._failure = None
        try:
            return self.process.next(weights, list(clients), round_index)
        except tf.errors.OpError as wrapped:
            raise self._failure or wrapped from None

    def _call(self, function: Callable[..., Any], inputs: list[Any], types: list[Any]) -> list[Any]:
        """Python inside a TensorFlow block, which is how a client gets to use ordinary Keras."""

        def remember_failure(*arguments: Any) -> Any:
            try:
                return function(*arguments)
            except BaseException as failure:  # TensorFlow would keep only its text.
                self._failure = failure
                raise

        self._graphs.append(tf.compat.v1.get_default_graph())  # It owns the callback.
        results = tf.numpy_function(remember_failure, inputs, [tf.float32] * len(types))
        return [tf.ensure_shape(r, kind.shape) for r, kind in zip(results, types, strict=True)]
