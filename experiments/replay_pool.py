"""Batches of pairs for `train_default.py`, rendered by other processes and drawn several times."""

import multiprocessing
import os
import time
from collections import deque
from collections.abc import Iterator
from multiprocessing.queues import Queue
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Semaphore
from typing import Any

import numpy as np
from curriculum.library import Library
from curriculum.mix import LARGEST, ROTA, chunks

from shr_tf.errors import ShrError

REUSE = 5
HEAD_START = 300  # Chunks that each worker renders while the step compiles.


class ReplayPool:
    """The newest chunks of each kind, kept on the device.

    Rendering a pair costs about as much as training on it does on a CPU, and far more than on a
    GPU. So each chunk is drawn `REUSE` times or more, in other company and turned another way.
    """

    def __init__(self, assets: Library, megapixels: int, seed: int) -> None:
        capacity = megapixels * 2**20 // LARGEST**2
        self.chunks: dict[str, deque[Any]] = {
            kind: deque(maxlen=capacity * ROTA.count(kind) // len(ROTA)) for kind in ROTA
        }
        self.rendered = 0
        self.rng = np.random.default_rng(seed)
        context = multiprocessing.get_context("spawn")
        self.queue = context.Queue(maxsize=64)
        self.folder = TemporaryDirectory(ignore_cleanup_errors=True)
        shared = self.queue, Path(self.folder.name), assets, seed
        self.workers = [
            context.Process(target=_render, args=(*shared, worker), daemon=True)
            for worker in range(max((os.process_cpu_count() or 1) - 2, 1))
        ]
        self.credit = Semaphore(HEAD_START * len(self.workers) * REUSE)
        for worker in self.workers:
            worker.start()

    def batches(self, chunks_per_batch: int) -> Iterator[tuple[Any, dict[str, Any]]]:
        from keras import ops

        while any(worker.is_alive() for worker in self.workers):
            if min(map(len, self.chunks.values())) < chunks_per_batch:
                time.sleep(0.1)
                continue
            for kind in ROTA:
                kept = self.chunks[kind]
                drawn = self.rng.integers(len(kept), size=chunks_per_batch)
                self.credit.release(chunks_per_batch)
                pairs = self._turn(ops.concatenate([kept[index] for index in drawn]), kind)
                glare = ops.cast(pairs[..., :3], "float32") / 255
                clean = ops.cast(pairs[..., 3:], "float32") / 255
                # A soft mask that reaches into the faint rim, where a hard edge would show.
                rise = ops.mean(glare - clean, axis=-1, keepdims=True) * 255
                yield glare, {"image": clean, "mask": ops.clip((rise - 2) / 8, 0.0, 1.0)}
        raise ShrError("the synthesis workers have stopped")

    def _turn(self, pairs: Any, kind: str) -> Any:
        from keras import ops

        mirror, upend, transpose = self.rng.random(3) < (0.5, 0.15, 0.25)  # Skies are mostly up.
        if kind == "print":  # Letters are turned, but never seen in a mirror.
            mirror = upend != transpose
        pairs = ops.flip(pairs, 2) if mirror else pairs
        pairs = ops.flip(pairs, 1) if upend else pairs
        return ops.swapaxes(pairs, 1, 2) if transpose else pairs

    def keep_receiving(self) -> None:
        from keras import ops

        while True:
            for _ in range(REUSE):
                self.credit.acquire()
            kind, path = self.queue.get()
            chunk = np.load(path)
            path.unlink()
            self.rendered += len(chunk)
            self.chunks[kind].append(ops.convert_to_tensor(chunk))


def _render(queue: Queue, folder: Path, assets: Library, seed: int, worker: int) -> None:
    """Chunks travel as files. Through the pipe, each would wait for the GIL two dozen times."""
    for index, (kind, chunk) in enumerate(chunks(assets, seed, worker)):
        path = folder / f"{worker}-{index}.npy"
        np.save(path, chunk)
        queue.put((kind, path))
