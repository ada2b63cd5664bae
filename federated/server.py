"""The server's step, the same under every engine."""

import numpy as np


def server_step(weights: np.ndarray, mean_change: np.ndarray) -> np.ndarray:
    """FedAvg (McMahan et al., 2017): move to the mean of the clients' weights.

    Non-trainable state takes the same step. A mean of batch statistics estimates the pooled
    ones, and a spectral vector is normalised when it is next used.
    """
    return weights + mean_change
