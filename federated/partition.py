"""Who holds which images."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from shr_tf.data import Pair, find_clients, find_pairs
from shr_tf.errors import ShrError

PAPER_CLIENTS = 10


def client_pairs(
    data: Path, training: Sequence[Pair], clients: int | None, seed: int
) -> list[list[Pair]]:
    """Each client's training pairs: its own folder's if `data` has those, else a random share."""
    folders = find_clients(data)
    if not folders:
        return partition(training, clients or PAPER_CLIENTS, seed)
    if clients not in (None, len(folders)):
        raise ShrError(f"{data} holds {len(folders)} client folders, not {clients}")
    shares = {name: find_pairs(folder, "train") for name, folder in folders.items()}
    if empty := [name for name, pairs in shares.items() if not pairs]:
        raise ShrError(f"no training pairs for client {', '.join(empty)}")
    return list(shares.values())


def partition(pairs: Sequence[Pair], clients: int, seed: int) -> list[list[Pair]]:
    order = np.random.default_rng(seed).permutation(len(pairs))
    shares = np.split(order, np.cumsum(unequal_sizes(len(pairs), clients))[:-1])
    return [[pairs[index] for index in sorted(share)] for share in shares]


def unequal_sizes(total: int, clients: int) -> list[int]:
    """Rising sizes that sum to `total`, and all differ if `total` allows it.

    Given plenty of images, the largest client has about three times as many as the smallest.
    """
    if clients > total:
        raise ShrError(f"more clients ({clients}) than training images ({total})")
    staircase = np.arange(1, clients + 1)
    sizes = staircase if staircase.sum() <= total else np.ones(clients, int)
    shares = np.linspace(1, 3, clients)
    sizes = sizes + ((total - sizes.sum()) * shares / shares.sum()).astype(int)
    sizes[clients - (total - sizes.sum()) :] += 1
    return sizes.tolist()
