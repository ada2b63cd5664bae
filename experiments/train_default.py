"""Train the bundled model: `compact`, on pairs that are synthesised while it trains.

    KERAS_BACKEND=jax python experiments/train_default.py --photos PHOTOS --scans SCANS \
        --lighting HDR -o stage1.keras --minutes 8 --mixed-precision

docs/model-card.md gives the stages, the data, the time and the scores to expect.
"""

import multiprocessing
import os
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer
from default_data import SIZES, find_assets, produce_chunks

from shr_tf.cli.running import run
from shr_tf.errors import ShrError
from shr_tf.files import atomic
from shr_tf.startup import start_keras_quietly
from shr_tf.synth import Assets

STEPS_PER_EPOCH = 100
WARM_UP_EPOCHS = 4


class ReplayPool:
    """The newest chunks of each size, kept on the device.

    A GPU uses pairs several times faster than its host can render them, so each chunk is drawn
    a few times, in other company and turned another way.
    """

    def __init__(self, assets: Assets, seed: int, capacity: int) -> None:
        self.chunks: dict[int, list[Any]] = {size: [] for size in SIZES}
        self.capacity = capacity
        self.rendered = 0
        self.rng = np.random.default_rng(seed)
        context = multiprocessing.get_context("spawn")
        self.queue = context.Queue(maxsize=64)
        for worker in range(max((os.cpu_count() or 1) - 1, 1)):
            arguments = (self.queue, assets, seed, worker)
            context.Process(target=produce_chunks, args=arguments, daemon=True).start()

    def batches(self, chunks_per_batch: int) -> Iterator[tuple[Any, dict[str, Any]]]:
        from keras import ops

        while min(map(len, self.chunks.values())) < chunks_per_batch:
            self._receive()
        threading.Thread(target=self._keep_receiving, daemon=True).start()
        while True:
            for chunks in self.chunks.values():
                drawn = self.rng.integers(len(chunks), size=chunks_per_batch)
                pairs = ops.concatenate([self._turn(chunks[index]) for index in drawn])
                glare = ops.cast(pairs[..., :3], "float32") / 255
                clean = ops.cast(pairs[..., 3:], "float32") / 255
                # A soft mask that reaches into the faint rim, where a hard edge would show.
                rise = ops.mean(glare - clean, axis=-1, keepdims=True) * 255
                yield glare, {"image": clean, "mask": ops.clip((rise - 1) / 5, 0.0, 1.0)}

    def _turn(self, chunk: Any) -> Any:
        from keras import ops

        flip, transpose = self.rng.random(2) < 0.5
        chunk = ops.flip(chunk, int(self.rng.integers(1, 3))) if flip else chunk
        return ops.swapaxes(chunk, 1, 2) if transpose else chunk

    def _receive(self) -> None:
        from keras import ops

        chunk = self.queue.get(timeout=300)
        chunks = self.chunks[chunk.shape[1]]
        self.rendered += len(chunk)
        chunks.append(ops.convert_to_tensor(chunk))
        if len(chunks) > self.capacity:
            chunks[:] = chunks[1:]

    def _keep_receiving(self) -> None:
        while True:
            self._receive()


def train(
    photos: Annotated[list[Path], typer.Option(help="A folder; repeat one to weight it.")],
    scans: Annotated[list[Path], typer.Option(help="A folder of clean documents.")],
    output: Annotated[Path, typer.Option("--output", "-o")],
    minutes: Annotated[float, typer.Option(help="The learning rate reaches zero by then.")],
    lighting: Path | None = None,
    start_from: Path | None = None,
    learning_rate: float = 1e-3,
    megapixels_per_batch: int = 4,
    pool_megapixels: Annotated[int, typer.Option(help="Six bytes a pixel, on the device.")] = 600,
    mixed_precision: bool = False,
    seed: int = 0,
) -> None:
    deadline = time.monotonic() + minutes * 60
    pool = ReplayPool(find_assets(photos, scans, lighting), seed, pool_megapixels // len(SIZES))
    start_keras_quietly()
    import keras

    from shr_tf.models import Compact
    from shr_tf.models.loading import load_model

    saved = load_model(start_from) if start_from else Compact()  # In float32, with no optimiser.
    if mixed_precision:
        keras.config.set_dtype_policy("mixed_bfloat16")
    model = Compact()
    model.set_weights(saved.get_weights())
    model.compile()

    def schedule(epoch: int) -> float:
        left = max(deadline - time.monotonic(), 0) / (minutes * 60)
        return learning_rate * min((epoch + 1) / WARM_UP_EPOCHS, 1) ** 2 * min(left / 0.7, 1)

    def end_epoch(epoch: int, logs: dict[str, float]) -> None:
        if not np.isfinite(logs["loss"]):
            raise ShrError(f"the loss is {logs['loss']} in epoch {epoch + 1}")
        model.stop_training = time.monotonic() > deadline
        if model.stop_training or epoch % 30 == 0:
            saved.set_weights(model.get_weights())
            with atomic(output) as partial:
                saved.save(partial)
            scores = " ".join(f"{name} {value:.3f}" for name, value in logs.items())
            print(f"{(epoch + 1) * STEPS_PER_EPOCH} steps, {pool.rendered} pairs: {scores}")

    model.fit(
        pool.batches(megapixels_per_batch),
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
