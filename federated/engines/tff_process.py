"""A round as a TensorFlow Federated `IterativeProcess`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from federated.engines import ClientStep, InProcess, Total
from federated.engines.tff_context import InProcessContext
from federated.engines.tff_import import tff


class TffEngine(InProcess):
    """`process.next(state, weights, cohort, round)` broadcasts, trains and aggregates."""

    name = "tff"

    def __init__(
        self, client_step: ClientStep, client_count: int, weight_count: int, log_count: int
    ) -> None:
        super().__init__(client_step, client_count)
        tff.framework.set_default_context(InProcessContext())
        self._graphs: list[tf.Graph] = []
        self._failure: BaseException | None = None
        shapes: tuple[list[int], ...] = [weight_count], [log_count], []
        vector = tff.TensorType(np.float32, [weight_count])

        @tff.tensorflow.computation(vector, np.int32, np.int32)
        def train_locally(weights: Any, client: Any, round_index: Any) -> Any:
            # Python inside a TensorFlow block is how a client gets to use ordinary Keras.
            self._graphs.append(tf.compat.v1.get_default_graph())  # It owns the callback.
            inputs = [weights, client, round_index]
            update = tf.numpy_function(self._train, inputs, [tf.float32] * len(shapes))
            change, logs, weight = map(tf.ensure_shape, update, shapes, strict=True)
            return change * weight, logs * weight, weight

        aggregator = tff.aggregators.SumFactory().create(train_locally.type_signature.result)

        @tff.federated_computation(
            aggregator.initialize.type_signature.result,
            tff.FederatedType(vector, tff.SERVER),
            tff.FederatedType(np.int32, tff.CLIENTS),
            tff.FederatedType(np.int32, tff.SERVER),
        )
        def one_round(state: Any, weights: Any, cohort: Any, round_index: Any) -> Any:
            sent = (tff.federated_broadcast(weights), cohort, tff.federated_broadcast(round_index))
            output = aggregator.next(state, tff.federated_map(train_locally, sent))
            return output.state, output.result

        self.process = tff.templates.IterativeProcess(aggregator.initialize, one_round)
        self._state = self.process.initialize()

    def collect(self, weights: np.ndarray, cohort: Sequence[int], round_index: int) -> Total:
        self._failure = None
        try:
            self._state, sums = self.process.next(self._state, weights, list(cohort), round_index)
        except tf.errors.OpError as wrapped:
            raise self._failure or wrapped from None
        change, logs, weight = sums
        return Total(change, logs, float(weight))

    def _train(self, weights: np.ndarray, client: np.int32, round_index: np.int32) -> list[Any]:
        try:
            return list(self.client_step(weights, int(client), int(round_index)))
        except BaseException as failure:  # TensorFlow would keep only its text.
            self._failure = failure
            raise
