"""Each architecture's training step, and the pipeline that feeds it."""

import time
from collections.abc import Iterator
from typing import Any

from benchmarks.floors import multiply_add_rate
from benchmarks.inputs import Bench
from benchmarks.measuring import (
    SHR,
    Cost,
    Meter,
    has_enough,
    in_new_process,
    median,
    time_call,
    time_command,
)
from benchmarks.steps import watching_steps
from benchmarks.table import Row, duration
from shr_tf.data import Pair, find_pairs
from shr_tf.startup import start_keras_quietly

STEP_SIDE = 96  # Small enough for a step of the widest model to take seconds.


def pipeline(bench: Bench) -> Iterator[Row]:
    """Epochs of `shr train --model compact`, against their steps on a batch in memory."""
    start_keras_quietly()
    from shr_tf.training.epochs import train_epoch
    from shr_tf.training.recipe import Recipe

    [count] = bench.counts(80)
    small = find_pairs(bench.pairs(count, 256))
    recipe = Recipe("compact", {"working_size": 512}, 32 if bench.tiny else 256, batch_size=8)
    model, batch = recipe.build(), recipe.batches(small)[0]
    bare_step = time_call(model.train_on_batch, *batch).seconds

    def epoch(what: str, files: str, pairs: list[Pair]) -> Row:
        batches = recipe.batches(pairs)
        with watching_steps() as steps:
            meter = Meter()
            train_epoch(model, batches, 0)
            cost = meter.read()
        note = f"the step is {steps.seconds / cost.seconds:.0%} busy"
        return Row(what, f"{len(pairs)} pairs of {files}", cost, len(batches) * bare_step, note)

    yield epoch("any epoch", "256x256 PNGs", small)
    for suffix, kind, number in ((".jpg", "JPEGs", count), (".png", "PNGs", max(count // 5, 8))):
        for name, scene in bench.photos(12, suffix=suffix).items():
            # Under names of their own, they are decoded as if they differed.
            pairs = [Pair(str(index), scene.glare(), scene.clean()) for index in range(number)]
            yield epoch("the first epoch", f"{name} {kind}", pairs)
            if suffix == ".jpg":
                yield epoch("a later epoch", f"{name} {kind}", pairs)


def train(bench: Bench) -> Iterator[Row]:
    """The whole command for one epoch, against its steps on a batch in memory."""
    start_keras_quietly()
    from shr_tf.training.recipe import Recipe

    for count in bench.counts(80, 800):
        data = bench.pairs(count, 256)
        pairs = find_pairs(data)
        recipe = Recipe("compact").fitted_to(pairs)
        batches = recipe.batches(pairs)
        floor = len(batches) * time_call(recipe.build().train_on_batch, *batches[0]).seconds
        options = ["--model", "compact", "--epochs", 1, "-o", bench.folder / f"train-{count}"]
        cost = time_command(SHR, "train", data, *options)
        yield Row("`shr train`", f"{count} pairs of 256x256", cost, floor)


def step(bench: Bench) -> Iterator[Row]:
    start_keras_quietly()
    from shr_tf.models import ARCHITECTURES

    rate = multiply_add_rate()
    for name in bench.architectures or ARCHITECTURES:
        yield from in_new_process(_steps_of, bench, name, rate)


def _steps_of(bench: Bench, name: str, rate: float) -> Iterator[Row]:
    start_keras_quietly()
    import tensorflow as tf

    from shr_tf.training.recipe import Recipe

    side = 32 if bench.tiny else STEP_SIDE
    recipe = Recipe(name, size=side, batch_size=10)
    model = recipe.build()
    ten = recipe.batches(find_pairs(bench.pairs(20, 256)))[0]
    images = tf.data.Dataset.from_tensor_slices(ten).repeat()
    firsts, costs = {}, {}
    for count in (1, 10):
        start = time.perf_counter()  # Each size of batch is traced anew.
        model.fit(images.batch(count), steps_per_epoch=1, shuffle=False, verbose=0)
        firsts[count] = time.perf_counter() - start
        costs[count] = _time_fit(model, images.batch(count))
    each = _multiply_adds(model, *next(iter(images.batch(1))))
    for count, cost in costs.items():
        floor = count * each / rate
        share = f"{floor / cost.seconds:.0%} of {rate / 1e9:.0f} G multiply-adds a second"
        note = f"{share}; the first step takes {duration(firsts[count])}"
        yield Row(f"`{name}`", f"{count} x {side}x{side}", cost, floor, note)


def _time_fit(model: Any, batches: Any) -> Cost:
    import keras

    meters: list[Meter] = []
    costs: list[Cost] = []

    def after(*_: Any, **__: Any) -> None:
        costs.append(meters.pop().read())
        model.stop_training = has_enough(costs)

    timer = keras.callbacks.LambdaCallback(
        on_train_batch_begin=lambda *_, **__: meters.append(Meter()), on_train_batch_end=after
    )
    model.fit(batches, callbacks=[timer], shuffle=False, verbose=0)
    return median(costs)


def _multiply_adds(model: Any, glare: Any, target: Any) -> int:
    """Of the loss and its gradients, with any discriminator and any recomputation."""
    import tensorflow as tf

    from shr_tf.evaluation.costs import count_multiply_adds, multiply_adds_of
    from shr_tf.models import AttGAN

    def gradients() -> None:
        with tf.GradientTape() as tape:
            loss = model.compute_loss(glare, target, None)
        tape.gradient(loss, model.trainable_weights)

    # Run eagerly, AttGAN's discriminator judges the result twice, and finds the gradient of frozen
    # kernels. The compiled step does neither.
    judging = isinstance(model, AttGAN) and count_multiply_adds(model.discriminator, glare.shape[1])
    return multiply_adds_of(gradients) - 2 * judging
