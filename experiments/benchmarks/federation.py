"""A federated round, against its clients' bare training steps."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import psutil

from benchmarks.inputs import Bench
from benchmarks.measuring import Cost, Meter, median, time_call
from benchmarks.steps import watching_steps
from benchmarks.table import Row
from shr_tf.data import find_pairs
from shr_tf.startup import start_keras_quietly

# The quick preset of fed_attgan.py.
OPTIONS = {"width": 8, "discriminator_width": 4}
SIDE, BATCH_SIZE = 128, 2
MEMBERS = ["a", "b", "c"]


def simulate(bench: Bench) -> Iterator[Row]:
    start_keras_quietly()
    for count in bench.counts(80, 800):
        yield _simulated(bench, count, clients=min(count // 8 + 1, 10))


def _simulated(bench: Bench, count: int, clients: int) -> Row:
    """A round runs from one checkpoint to the next, so it includes reading and saving."""
    from federated import simulation
    from shr_tf.training.recipe import Recipe
    from shr_tf.training.run_folder import RunFolder

    meters, commit = [Meter()], RunFolder.commit
    costs: list[Cost] = []
    resident: list[float] = []

    def commit_and_measure(*arguments: Any) -> None:
        commit(*arguments)
        costs.append(meters.pop().read())
        resident.append(psutil.Process().memory_info().rss / 1e6)
        if len(costs) < bench.rounds:
            steps.forget()
        meters.append(Meter())

    recipe = Recipe("attgan", OPTIONS, batch_size=BATCH_SIZE)
    federation = simulation.Federation(bench.rounds, clients, local_epochs=1)
    with watching_steps() as steps, mock.patch.object(RunFolder, "commit", commit_and_measure):
        simulation.simulate(bench.pairs(count, SIDE), recipe, federation, bench.folder / f"{count}")
    note = f"{resident[0]:,.0f} MB after round 1, {resident[-1]:,.0f} after round {bench.rounds}"
    share = f"{count} images, {clients} clients"
    return Row("a simulated round", share, median(costs[1:]), steps.bare_seconds(), note)


def deploy(bench: Bench) -> Iterator[Row]:
    """With TLS and secure aggregation. The coordinator and the members share this machine."""
    from loopback import Loopback, wait_until

    def finish(number: int) -> None:
        wait_until(lambda: f"Round {number}:" in network.log() or coordinator.poll() is not None)
        if coordinator.returncode:
            raise RuntimeError(network.log())

    options = [f"--set={name}={value}" for name, value in OPTIONS.items()]
    options += ["--model=attgan", f"--size={SIDE}", f"--batch-size={BATCH_SIZE}"]
    [count] = bench.counts(40)
    share = bench.pairs(count, SIDE)
    with Loopback(bench.folder / "deployed", MEMBERS) as network:
        # One round more than is timed, so that no process has left when it is read.
        coordinator = network.coordinate(*options, "--local-epochs=1", "--rounds", bench.rounds + 1)
        for name in MEMBERS:
            network.join(name, share)
        finish(1)
        costs = []
        for number in range(2, bench.rounds + 1):
            meter = Meter([process.pid for process in network.processes])
            finish(number)
            costs.append(meter.read())
    floor = len(MEMBERS) * count / BATCH_SIZE * _step_seconds(share)
    images = f"{len(MEMBERS) * count} images, {len(MEMBERS)} members"
    yield Row("a deployed round", images, median(costs), floor, "all processes together")


def _step_seconds(data: Path) -> float:
    start_keras_quietly()
    from shr_tf.training.recipe import Recipe

    recipe = Recipe("attgan", OPTIONS, SIDE, BATCH_SIZE)
    return time_call(recipe.build().train_on_batch, *recipe.batches(find_pairs(data))[0]).seconds
