"""The engine whose clients are members on other machines."""

import math
import time
from collections.abc import Iterable, Sequence

import numpy as np
from flwr.app import Message

from federated.deployment import protocol
from federated.deployment.attendance import Attendance
from federated.deployment.link import Link
from federated.deployment.packing import to_total
from federated.deployment.protocol import Fault
from federated.deployment.rules import Rules
from federated.deployment.secure_mean import levels, secure_mean
from federated.engines import Total
from federated.plan import Plan
from shr_tf.errors import ShrError
from shr_tf.terminal import say

ATTEMPTS = 3


class FlowerEngine:
    """A client's number is its member's place on the roster. `expected` is how many there are."""

    name = "flower"
    reveals_cohort = True

    def __init__(
        self, link: Link, attendance: Attendance, plan: Plan, rules: Rules, expected: int
    ) -> None:
        self._link = link
        self._attendance = attendance
        self._plan = plan
        self._rules = rules
        self._expected = expected
        self._wait = rules.wait
        self._weights: dict[int, int] = {}  # Of the nodes at the last roll call.
        self._faults: set[Fault] = set()  # Of the last exchange.
        step = 2 * plan.value_bound / levels(expected)
        self.rounding = step * math.sqrt(plan.recipe.build().count_params())

    def clients(self) -> Sequence[int]:
        """Those that answer a roll call. Waits until there are enough, unless they keep failing."""
        failures = 0
        while failures < ATTEMPTS:
            self._await_members()
            call = protocol.pack(version=protocol.VERSION, plan=self._plan.to_json())
            present = self._link.present()
            replies = self._exchange(Message(call, node, protocol.ROLL_CALL) for node in present)
            self._weights = {r.metadata.src_node_id: w for r in replies if (w := _weight_in(r))}
            if len(self._weights) >= self._rules.min_members:
                places = sorted(map(self._attendance.place_of, self._weights))
                # The privacy bounds are for that many, whoever has been enrolled since.
                return places[: self._expected] if self._plan.private else places
            failures += Fault.FAILED in self._faults  # Those that left or hang may yet come back.
            time.sleep(1)
        raise ShrError(
            f"members failed {ATTEMPTS} roll calls, and their own logs say why; "
            "the same command resumes"
        )

    def collect(self, weights: np.ndarray, cohort: Sequence[int], round_index: int) -> Total:
        """A round that loses too many is tried again. One of a drawn few is left to a new draw."""
        drawn = len(cohort) < len(self._weights) and not self._plan.private
        for attempt in range(ATTEMPTS):
            cohort = self.clients() if attempt else cohort
            if total := self._try_round(weights, cohort, round_index):
                return total
            say(f"Round {round_index + 1} has no sum: too few members finished it.")
            if drawn:
                return Total(np.zeros_like(weights), np.zeros(0), 0.0)
        raise ShrError(
            f"round {round_index + 1} failed {ATTEMPTS} times for too few members; "
            "the same command resumes"
        )

    def bid_farewell(self, model: bytes) -> None:
        """Members leave as they answer, which is no fault."""
        content = protocol.pack(model=model)
        farewells = [Message(content, node, protocol.FAREWELL) for node in self._link.present()]
        self._link.exchange(farewells, self._rules.timeout)

    def _try_round(
        self, weights: np.ndarray, cohort: Sequence[int], round_index: int
    ) -> Total | None:
        self._attendance.note_round(round_index)
        places = {node: self._attendance.place_of(node) for node in self._weights}
        orders = {
            node: {"client": place, "round": round_index}
            for node, place in places.items()
            if place in cohort
        }
        heaviest = max(self._weights[node] for node in orders)
        threshold = self._rules.threshold(len(orders))
        if not (outcome := secure_mean(self._exchange, weights, orders, heaviest, threshold)):
            return None
        mean, nodes = outcome
        self._attendance.note_sum({node: self._weights[node] for node in nodes})
        return to_total(mean, sum(self._weights[node] for node in nodes), weights.size, self._plan)

    def _await_members(self) -> None:
        needed, told = self._rules.min_members, None
        while (present := len(self._link.present())) < needed:
            if present != told:
                say(f"Waiting for members: {present} present, {needed} needed.")
            told = present
            time.sleep(0.1)
        deadline, self._wait = time.monotonic() + self._wait, 0
        if present < self._expected and time.monotonic() < deadline:
            say(f"Waiting up to {self._rules.wait:g} s for all {self._expected} members.")
        while len(self._link.present()) < self._expected and time.monotonic() < deadline:
            time.sleep(0.1)

    def _exchange(self, messages: Iterable[Message]) -> list[Message]:
        replies, self._faults = [], set()
        for node, result in self._link.exchange(messages, self._rules.timeout).items():
            if isinstance(result, Fault):
                self._attendance.note_fault(node, result)
                self._faults.add(result)
            else:
                replies.append(result)
        return replies


def _weight_in(reply: Message) -> int | None:
    record = reply.content.config_records.get(protocol.RECORD)
    weight = record.get("weight") if record else None
    return weight if isinstance(weight, int) and weight > 0 else None
