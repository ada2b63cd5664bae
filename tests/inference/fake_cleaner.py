"""A cleaner whose result is known: it halves every pixel that is nearly white."""

import numpy as np

from shr_tf.inference.cleaner import Cleaner


def _network(batch):
    mask = (batch.min(axis=-1, keepdims=True) > 0.9).astype(np.float32)
    return {"image": batch * (1 - mask / 2), "mask": mask}


HALVING = Cleaner(_network, size_multiple=1, working_size=512)
