"""Train the bundled model: `compact2`, on pairs that are synthesised while it trains.

    python experiments/train_default.py --photos PHOTOS --scans SCANS \
        --lighting HDR -o stage1.keras --minutes 60

docs/model-card.md gives the stages, the data, the time and the scores to expect. On a CPU, install
PyTorch and set KERAS_BACKEND=torch. On a GPU, use JAX or TensorFlow and raise `--chunks-per-batch`.
"""

import threading
import time
from itertools import islice
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from curriculum.library import Library
from curriculum.mix import ROTA
from replay_pool import ReplayPool

from shr_tf.cli.running import run
from shr_tf.errors import ShrError
from shr_tf.files import atomic
from shr_tf.images import find_images
from shr_tf.startup import start_keras_quietly
from shr_tf.synth.assets import find_environments

STEPS_PER_EPOCH = 100
WARM_UP_EPOCHS = 3
BATCHES_PER_UPDATE = 3
AVERAGED_EPOCHS = 8  # The saved weights are a running mean, which scores more steadily.


def train(
    photos: Annotated[list[Path], typer.Option(help="A folder; repeat one to weight it.")],
    scans: Annotated[list[Path], typer.Option(help="A folder of clean documents.")],
    output: Annotated[Path, typer.Option("--output", "-o")],
    minutes: Annotated[float, typer.Option(help="The learning rate reaches zero by then.")],
    lighting: Path | None = None,
    scenery: Annotated[Path | None, typer.Option(help="A folder of outdoor photos.")] = None,
    glossy: Annotated[Path | None, typer.Option(help="Pairs from lift_highlights.py.")] = None,
    start_from: Path | None = None,
    learning_rate: float = 1e-3,
    chunks_per_batch: Annotated[int, typer.Option(help="Of 512x512 pixels each.")] = 1,
    pool_megapixels: Annotated[int, typer.Option(help="Six bytes a pixel, on the device.")] = 400,
    mixed_precision: Annotated[bool, typer.Option(help="Slow without native bfloat16.")] = False,
    seed: int = 0,
) -> None:
    deadline = time.monotonic() + minutes * 60
    library = Library(
        scans=[path for folder in scans for path in find_images(folder)],
        photos=[path for folder in photos for path in find_images(folder)],
        environments=find_environments(lighting),
        scenery=find_images(scenery) if scenery else (),
        glossy=find_images(glossy / "input") if glossy else (),
    )
    pool = ReplayPool(library, pool_megapixels, seed)
    start_keras_quietly()
    import keras
    from conv_muon import ConvMuon
    from default_loss import EdgeMindedCompact

    from shr_tf.models.compact_v2 import CompactV2
    from shr_tf.models.loading import load_model

    threading.Thread(target=pool.keep_receiving, daemon=True).start()
    saved = load_model(start_from) if start_from else CompactV2()  # Float32, no optimiser.
    if mixed_precision:
        keras.config.set_dtype_policy("mixed_bfloat16")
    model = EdgeMindedCompact(**saved.options)
    model.set_weights(saved.get_weights())
    backend = keras.backend.backend()
    optimizer = ConvMuon(
        weight_decay=0.05,
        adam_beta_2=0.99,
        momentum=0.9,
        global_clipnorm=2.0,
        gradient_accumulation_steps=BATCHES_PER_UPDATE if backend == "tensorflow" else None,
    )
    model.compile(optimizer, jit_compile="auto" if backend == "tensorflow" else False)
    batches = pool.batches(chunks_per_batch)
    if backend == "torch":
        from torch_steps import FusedSteps

        model.train_step = FusedSteps(model, BATCHES_PER_UPDATE)
    if backend == "jax":
        from jax_steps import CompiledSteps

        one_of_each = {batch[0].shape: batch for batch in islice(batches, len(ROTA))}
        model.train_step = CompiledSteps(model, BATCHES_PER_UPDATE, one_of_each.values())

    next_save, means = 0.0, [weight.copy() for weight in saved.get_weights()]

    def schedule(epoch: int) -> float:
        left = max(deadline - time.monotonic(), 0) / (minutes * 60)
        return learning_rate * min((epoch + 1) / WARM_UP_EPOCHS, 1) ** 2 * min(left / 0.7, 1)

    def end_epoch(epoch: int, logs: dict[str, float]) -> None:
        if not np.isfinite(logs["pixel"]):
            raise ShrError(f"the loss is {logs['pixel']} in epoch {epoch + 1}")
        model.stop_training = time.monotonic() > deadline
        for mean, latest in zip(means, model.get_weights(), strict=True):
            mean += (latest - mean) / AVERAGED_EPOCHS
        nonlocal next_save
        if model.stop_training or time.monotonic() > next_save:
            next_save = time.monotonic() + 60
            saved.set_weights(means)
            with atomic(output) as partial:
                saved.save(partial)
            scores = " ".join(f"{name} {value:.3f}" for name, value in logs.items())
            print(f"{(epoch + 1) * STEPS_PER_EPOCH} steps, {pool.rendered} pairs: {scores}")

    model.fit(
        batches,
        epochs=10**6,
        steps_per_epoch=STEPS_PER_EPOCH,
        shuffle=False,
        verbose=0,
        callbacks=[
            keras.callbacks.LearningRateScheduler(schedule),
            keras.callbacks.LambdaCallback(on_epoch_end=end_epoch),
        ],
    )


if __name__ == "__main__":
    run(lambda: typer.run(train))
