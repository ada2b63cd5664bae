"""Engines carry weights out to the clients and a weighted mean back, and do nothing else."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Protocol

import numpy as np

from federated.client import Update
from shr_tf.errors import ShrError
from shr_tf.terminal import say

# From the weights, the client's number and the round's.
ClientStep = Callable[[np.ndarray, int, int], Update]

_NO_TFF = "TensorFlow Federated is not installed (it needs uv, and Linux on x86-64)"


class Engine(Protocol):
    name: str

    def run_round(
        self, weights: np.ndarray, clients: Sequence[int], round_index: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The new weights, and the weighted mean of the clients' logs."""


def make_engine(
    name: str | None, client_step: ClientStep, weights: np.ndarray, log_count: int
) -> Engine:
    """The engine called `name`, or by default TFF wherever it is installed."""
    has_tff = find_spec("tensorflow_federated") is not None
    if name == "tff" and not has_tff:
        raise ShrError(_NO_TFF)
    if name != "plain" and has_tff:
        from federated.engines.tff_process import TffEngine

        return TffEngine(client_step, weights, log_count)
    if name is None:
        say(f"{_NO_TFF}: running plain FedAvg, which gives the same numbers.")
    from federated.engines.plain import PlainEngine

    return PlainEngine(client_step)
