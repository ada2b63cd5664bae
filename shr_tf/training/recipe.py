"""What to train and how, for central and federated runs alike."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import keras
import numpy as np

from shr_tf.data import Pair, PairDataset
from shr_tf.errors import ShrError
from shr_tf.models import Restorer
from shr_tf.models.registry import architecture, create_model, default_options

SMALLEST_SIZE = 16


@dataclass(frozen=True)
class Recipe:
    """An architecture by name, with its options. What is left as `None` is the model's own."""

    model: str
    options: dict[str, Any] = field(default_factory=dict)
    size: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        architecture(self.model)
        if self.learning_rate is not None and not 0 < self.learning_rate < math.inf:
            raise ShrError(f"the learning rate must be above 0, not {self.learning_rate}")
        if self.size is not None and self.size < SMALLEST_SIZE:
            raise ShrError(f"the size must be at least {SMALLEST_SIZE}, not {self.size}")

    def fitted_to(self, pairs: Sequence[Pair]) -> "Recipe":
        """Fill in the defaults. On small images a model trains, and later works, at their size."""
        shapes = [sorted(pair.read()[2].shape) for pair in pairs[:: len(pairs) // 9 + 1]]
        shortest, longest = (max(int(side), SMALLEST_SIZE) for side in np.median(shapes, axis=0))
        kind, defaults = architecture(self.model), default_options(self.model)
        working_size = min(defaults["working_size"], longest)
        return replace(
            self,
            options={"working_size": working_size, **self.options},
            size=self.size or min(kind.training_size, shortest),
            batch_size=self.batch_size or kind.batch_size,
        )

    def build(self) -> Restorer:
        """A compiled model, whose first weights depend on the seed alone."""
        keras.utils.set_random_seed(self.seed)
        model = create_model(self.model, **self.options)
        optimizer = model.default_optimizer()
        if self.learning_rate is not None:
            config = {**optimizer.get_config(), "learning_rate": self.learning_rate}
            optimizer = type(optimizer).from_config(config)
        model.compile(optimizer)
        return model

    def batches(self, pairs: Sequence[Pair], stream: int = 0, training: bool = True) -> PairDataset:
        """`stream` tells apart the random orders and crops of one run's several data sets."""
        assert self.size and self.batch_size, "call fitted_to first"
        seed = int(np.random.SeedSequence([self.seed, stream]).generate_state(1)[0])
        augment = training and architecture(self.model).augmentation
        return PairDataset(pairs, self.size, self.batch_size, seed, augment)
