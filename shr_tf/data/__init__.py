"""Data sets as they are downloaded, turned into pairs and training batches."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from shr_tf.data.augmentation import Augmentation
from shr_tf.data.finding import find_clients, find_pairs, find_splits, find_test_pairs
from shr_tf.data.pair import Pair

if TYPE_CHECKING:
    from shr_tf.data.dataset import PairDataset, load_pairs

__all__ = [
    "Augmentation",
    "Pair",
    "PairDataset",
    "find_clients",
    "find_pairs",
    "find_splits",
    "find_test_pairs",
    "load_pairs",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that finding and reading pairs does not wait for Keras.
    if name in ("PairDataset", "load_pairs"):
        return getattr(import_module("shr_tf.data.dataset"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
