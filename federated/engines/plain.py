"""FedAvg as a loop, for machines that TensorFlow Federated does not run on."""

from collections.abc import Sequence

import numpy as np

from federated.engines import ClientStep
from federated.server import server_step


class PlainEngine:
    name = "plain"

    def __init__(self, client_step: ClientStep) -> None:
        self.client_step = client_step

    def run_round(
        self, weights: np.ndarray, clients: Sequence[int], round_index: int
    ) -> tuple[np.ndarray, np.ndarray]:
        change = logs = examples = np.zeros((), np.float32)
        for client in clients:
            update = self.client_step(weights, client, round_index)
            change = change + update.change * update.examples
            logs = logs + update.logs * update.examples
            examples = examples + update.examples
        return server_step(weights, change / examples), logs / examples
