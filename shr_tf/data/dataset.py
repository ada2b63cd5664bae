"""The one input pipeline: seeded batches, read from disk as they are needed."""

import math
import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import keras
import numpy as np

from shr_tf.data.augmentation import Augmentation, Source, centre_crop
from shr_tf.data.finding import find_pairs
from shr_tf.data.pair import Pair
from shr_tf.data.shrinking import shrunken
from shr_tf.errors import ShrError

# Threads that decode: half of the cores, and the rest are left to the model. One alone would
# fall behind on large photos.
WORKERS = min(max(2, (os.process_cpu_count() or 1) // 2), 8)


class PairDataset(keras.utils.PyDataset):
    """Batches `(glare, {"image": clean, "mask": mask})` of square crops, as float32 in 0..1.

    Batch `i` depends on `seed`, `epoch` and `i` alone, so a run can resume anywhere, and the
    number of workers changes nothing. The last batch may be short.

    Args:
        pairs: from `find_pairs` or `find_splits`.
        size: the side of a crop. A smaller image is scaled up.
        batch_size: pairs in a batch.
        seed: decides the order and the augmentation.
        augment: True for shuffled random crops, an `Augmentation` for more, or False for
            centre crops in a fixed order.
        working_size: the model's. A larger pair is shrunk to it first, as `shr remove` will shrink
            a photo. With None, or with resized crops, pairs keep their own scale.
        **pydataset_kwargs: `workers`, `use_multiprocessing` and `max_queue_size`.
    """

    def __init__(
        self,
        pairs: Sequence[Pair],
        size: int = 256,
        batch_size: int = 4,
        seed: int = 0,
        augment: bool | Augmentation = True,
        working_size: int | None = None,
        **pydataset_kwargs: Any,
    ) -> None:
        super().__init__(**pydataset_kwargs)
        if size < 1 or batch_size < 1:
            raise ShrError(f"size and batch size must be at least 1, got {size} and {batch_size}")
        if seed < 0:
            raise ShrError(f"the seed must be 0 or more, got {seed}")
        self.pairs = pairs
        self.size = size
        self.batch_size = batch_size
        self.seed = seed
        self.augmentation = Augmentation() if augment is True else augment or None
        self.working_size = working_size
        self.epoch = 0

    def __len__(self) -> int:
        return math.ceil(len(self.pairs) / self.batch_size)

    def __getitem__(self, index: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        index = range(len(self))[index]
        batch = slice(index * self.batch_size, (index + 1) * self.batch_size)
        if self.augmentation is None:
            sources = map(self._source, self.pairs[batch])
            glare, clean, mask = _stack([centre_crop(source, self.size) for source in sources])
            return glare, {"image": clean, "mask": mask}
        epoch, augmentation = self.epoch, self.augmentation
        rng = np.random.default_rng([self.seed, epoch, index + 1])
        order = _order(len(self.pairs), self.seed, epoch)

        def draw(chosen: np.ndarray) -> list[np.ndarray]:
            sources = (self._source(self.pairs[i]) for i in chosen)
            crops = [augmentation.random_crop(source, self.size, rng) for source in sources]
            return augmentation.mix(_stack(crops), rng)

        glare, clean, mask = draw(order[batch])
        targets = {"image": clean, "mask": mask}
        if augmentation.unpaired and len(order) > 1:
            # Half an epoch away, so outside this batch wherever there are two batches' worth.
            targets["unpaired"] = draw(np.roll(order, len(order) // 2)[batch])[1]
        return glare, targets

    def on_epoch_end(self) -> None:
        self.epoch += 1

    def _source(self, pair: Pair) -> Source:
        if not self.working_size or (self.augmentation and self.augmentation.resized_crops):
            return pair
        return shrunken(pair, self.working_size, self.size)


def load_pairs(
    root: str | Path,
    split: str | None = "train",
    size: int = 256,
    batch_size: int = 4,
    seed: int = 0,
    augment: bool | Augmentation | None = None,
    working_size: int | None = None,
    **pydataset_kwargs: Any,
) -> PairDataset:
    """One split of the data set in `root`, ready for `model.fit`.

    `split` is "train", "val", "test", or None for everything. Unless `augment` says otherwise,
    "val" and "test" are not augmented. The other arguments are those of `PairDataset`, with
    `workers` set to half of the cores, from 2 to 8.

    >>> model.fit(load_pairs("SD1"), validation_data=load_pairs("SD1", "val"))
    """
    pairs = find_pairs(root, split)
    if not pairs:
        raise ShrError(f"{root} has no pairs in its {split} split")
    if augment is None:
        augment = split not in ("val", "test")
    pydataset_kwargs.setdefault("workers", WORKERS)
    return PairDataset(pairs, size, batch_size, seed, augment, working_size, **pydataset_kwargs)


@lru_cache(maxsize=4)
def _order(count: int, seed: int, epoch: int) -> np.ndarray:
    return np.random.default_rng([seed, epoch, 0]).permutation(count)


def _stack(crops: list[list[np.ndarray]]) -> list[np.ndarray]:
    batches = [np.stack(kind, dtype=np.float32) for kind in zip(*crops, strict=True)]
    return [np.divide(batch, 255, out=batch) for batch in batches]
