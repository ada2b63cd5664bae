"""The size, latency, memory and accuracy of one export, as in docs/serving.md.

    shr export default -o default.onnx
    python experiments/benchmark_export.py default default.onnx onnx

About 20 seconds for the bundled model. Every difference should be under 1e-4.
"""

import resource
import statistics
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import psutil
import typer

from shr_tf.cli.running import run
from shr_tf.startup import start_keras_quietly
from shr_tf.synth import make_sample

SIZES = [(512, 384), (1023, 767), (4000, 3000)]


def benchmark(model: str, export: Path, format: str, repeats: int = 5) -> None:
    """FORMAT is that of `shr export`, or `encoded` for a SavedModel's second signature."""
    start_keras_quietly()
    import tensorflow as tf

    from shr_tf.export.api import converter_for
    from shr_tf.export.checking import difference
    from shr_tf.models import load_model

    files = [path for path in [export, *export.rglob("*")] if path.is_file()]
    print(f"{export}: {sum(path.stat().st_size for path in files) / 1e6:.1f} MB")
    photo = make_sample(0, size=1024).glare
    photos = [cv2.resize(photo, size) for size in SIZES]
    if format == "encoded":
        loaded = tf.saved_model.load(export)
        jpegs = [tf.io.encode_jpeg(photo)[None] for photo in photos]
        measure(lambda jpeg: loaded.signatures["encoded"](image_bytes=jpeg), jpegs, repeats)
        return
    batches = [np.divide(photo[None], 255, dtype=np.float32) for photo in photos]
    exported = converter_for(format).load(export)
    measure(exported, batches, repeats)
    reference = load_model(model)
    for size, batch in zip(SIZES, batches, strict=True):
        change = np.abs(exported(batch)["image"] - batch).max()
        error = difference(exported, reference, batch)
        print(f"{size}: changes pixels by up to {change:.2f}, and differs by {error:.1e}")


def measure(function: Callable[..., object], inputs: list, repeats: int) -> None:
    resident = psutil.Process().memory_info().rss
    for size, argument in zip(SIZES, inputs, strict=True):
        _, *seconds = timeit.repeat(partial(function, argument), number=1, repeat=repeats + 1)
        print(f"{size}: {statistics.median(seconds) * 1000:.0f} ms")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(f"peak memory: {(peak - resident) / 1e9:.2f} GB more than before the first call")


if __name__ == "__main__":
    run(lambda: typer.run(benchmark))
