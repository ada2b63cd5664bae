"""The time and memory of a command, of a call, or of running processes."""

import multiprocessing
import os
import re
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import psutil

SHR, SHR_FED = (Path(sysconfig.get_path("scripts"), name) for name in ("shr", "shr-fed"))
MOST_REPEATS = 11
ENOUGH_SECONDS = 1.5


class Cost(NamedTuple):
    seconds: float
    cores: float
    """CPU time over wall time."""
    megabytes: float
    """The peak resident size."""


class Meter:
    """What the processes with these ids, by default this one, cost from now on."""

    def __init__(self, ids: Sequence[int] = ()) -> None:
        self._ids = ids or [os.getpid()]
        for process in self._ids:
            Path(f"/proc/{process}/clear_refs").write_text("5")  # Resets the peak.
        self._start, self._start_cpu = time.perf_counter(), self._cpu_seconds()

    def read(self) -> Cost:
        seconds, cpu = time.perf_counter() - self._start, self._cpu_seconds() - self._start_cpu
        status = "".join(Path(f"/proc/{process}/status").read_text() for process in self._ids)
        return _cost(seconds, cpu, sum(map(int, re.findall(r"VmHWM:\s*(\d+)", status))))

    def _cpu_seconds(self) -> float:
        if self._ids == [os.getpid()]:  # Finer than the 10 ms in which others' are counted.
            return time.process_time()
        return sum(sum(psutil.Process(process).cpu_times()[:4]) for process in self._ids)


def time_call(function: Callable[..., object], *arguments: object, ids: Sequence[int] = ()) -> Cost:
    """Of `function(*arguments)` once it is warm. `ids` are the processes that do its work."""

    def once() -> Cost:
        meter = Meter(ids)
        function(*arguments)
        return meter.read()

    function(*arguments)
    return _repeated(once)


def time_command(*words: object) -> Cost:
    """Of a whole process, with its start-up."""

    def once() -> Cost:
        command = [sys.executable, "-IS", Path(__file__).with_name("stopwatch.py"), *words]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return _cost(*map(float, done.stdout.split()))

    return _repeated(once)


def has_enough(costs: Sequence[Cost]) -> bool:
    return len(costs) >= MOST_REPEATS or sum(cost.seconds for cost in costs) >= ENOUGH_SECONDS


def median(costs: Sequence[Cost]) -> Cost:
    """The run of median time; of two, the slower."""
    return sorted(costs)[len(costs) // 2]


def in_new_process[Item](function: Callable[..., Iterable[Item]], *arguments: object) -> list[Item]:
    """So that no case's memory holds another's libraries."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_listed, function, *arguments).result()


def _listed[Item](function: Callable[..., Iterable[Item]], *arguments: object) -> list[Item]:
    return list(function(*arguments))


def _repeated(measure: Callable[[], Cost]) -> Cost:
    costs: list[Cost] = []
    while not has_enough(costs):
        costs.append(measure())
    return median(costs)


def _cost(seconds: float, cpu_seconds: float, kilobytes: float) -> Cost:
    return Cost(seconds, cpu_seconds / seconds, kilobytes * 1024 / 1e6)
