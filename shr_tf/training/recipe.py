"""What to train and how, for central and federated runs alike."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import keras
import numpy as np

from shr_tf import bundled
from shr_tf.data import Pair, PairDataset
from shr_tf.errors import ShrError
from shr_tf.models import ARCHITECTURES, Restorer, load_model
from shr_tf.models.registry import architecture, create_model, default_options
from shr_tf.training.run_settings import begun_settings

SMALLEST_SIZE = 16


@dataclass(frozen=True)
class Start:
    """The weights that a run begins with."""

    is_bundled: bool
    weights: list[np.ndarray]

    def name(self) -> str:
        if self.is_bundled:
            return bundled.NAME
        digest = hashlib.sha256(b"".join(weight.tobytes() for weight in self.weights))
        return f"weights {digest.hexdigest()[:12]}"


@dataclass(frozen=True)
class Recipe:
    """What is left as `None` is the model's own.

    `model` is an architecture's name, or else a trained model to go on from: `"default"` or a
    `.keras` file. `fitted_to` turns that into its architecture, its options and `start`.
    """

    model: str
    options: dict[str, Any] = field(default_factory=dict)
    size: int | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    seed: int = 0
    start: Start | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        if self.model != bundled.NAME and Path(self.model).suffix != ".keras":
            architecture(self.model)
        if self.learning_rate is not None and not 0 < self.learning_rate < math.inf:
            raise ShrError(f"the learning rate must be above 0, not {self.learning_rate}")
        if self.size is not None and self.size < SMALLEST_SIZE:
            raise ShrError(f"the size must be at least {SMALLEST_SIZE}, not {self.size}")

    def fitted_to(self, pairs: Sequence[Pair], run: Path | None = None) -> Recipe:
        """Fill in the defaults. On small images a new model trains, and later works, at their size.

        Without `pairs`, the images are taken to be large enough. A `run` that has begun from one
        release's `default` keeps that model, whichever is bundled now.
        """
        if self.model not in ARCHITECTURES:
            source: str | Path = self.model
            if run and source == bundled.NAME == begun_settings(run).get("start"):
                source = run / "model.keras"
            return self._opened(source).fitted_to(pairs)
        kind = architecture(self.model)
        size, working_size = kind.training_size, default_options(self.model)["working_size"]
        if pairs:
            shortest, longest = _typical_sides(pairs)
            size, working_size = min(size, shortest), min(working_size, longest)
        return replace(
            self,
            options={"working_size": working_size, **self.options},
            size=self.size or size,
            batch_size=self.batch_size or kind.batch_size,
        )

    def settings(self) -> dict[str, Any]:
        """What must not change when a run resumes."""
        return {**vars(self), "start": self.start and self.start.name()}

    def build(self) -> Restorer:
        """A compiled model, whose first weights are `start`, or depend on the seed alone."""
        keras.utils.set_random_seed(self.seed)
        model = create_model(self.model, **self.options)
        if self.start:
            model.set_weights(self.start.weights)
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
        working_size = self.options.get("working_size")
        return PairDataset(pairs, self.size, self.batch_size, seed, augment, working_size)

    def _opened(self, source: str | Path) -> Recipe:
        trained = load_model(source)
        names = [name for name, kind in ARCHITECTURES.items() if type(trained) is kind]
        if not names:
            raise ShrError(
                f"{self.model} holds a {type(trained).__name__}, which is not registered"
            )
        for option, value in self.options.items():
            if option != "working_size" and trained.options.get(option) != value:
                raise ShrError(f"cannot set {option} of {self.model}, which is already trained")
        options = {"working_size": trained.working_size, **trained.options, **self.options}
        start = Start(self.model == bundled.NAME, trained.get_weights())
        return replace(self, model=names[0], options=options, start=start)


def _typical_sides(pairs: Sequence[Pair]) -> list[int]:
    """The median shorter and longer side of a few of `pairs`, from their headers."""
    shapes = [sorted(pair.size()) for pair in pairs[:: len(pairs) // 9 + 1]]
    return [max(int(side), SMALLEST_SIZE) for side in np.median(shapes, axis=0)]
