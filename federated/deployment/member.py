"""A member, which runs the shr-tf that is installed on its machine and no other code."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
from flwr.app import Message

from federated.client import LocalTrainer
from federated.deployment import protocol
from federated.deployment.connection import Connection
from federated.deployment.packing import to_vector
from federated.deployment.protocol import DropOutError, Fault
from federated.deployment.secure_mean import Masker
from federated.plan import Plan
from shr_tf.data import Pair
from shr_tf.errors import EXPECTED, ShrError, reason_for
from shr_tf.files import atomic
from shr_tf.terminal import progress_bar, say
from shr_tf.training.epochs import DivergedError
from shr_tf.training.hardware import ORDINARY, Hardware


class Member:
    """`fewest_members` is the smallest sum that this member will let its update be part of."""

    def __init__(
        self, pairs: Sequence[Pair], fewest_members: int, hardware: Hardware = ORDINARY
    ) -> None:
        self._pairs = pairs
        self._hardware = hardware
        self._masker = Masker(self._train, fewest_members)
        self._trainer: LocalTrainer | None = None

    def take_part(self, connection: Connection, output: Path | None) -> None:
        """Until the run ends. Its model is then saved as `output`."""
        for message in connection.messages():
            if message.metadata.message_type == protocol.FAREWELL:
                connection.send(Message(protocol.pack(), reply_to=message))
                _keep(cast(bytes, protocol.unpack(message)["model"]), output)
                return
            reply = self.answer(message)
            connection.send(reply)
            if reply.has_error() and Fault.of(reply) is Fault.INCOMPATIBLE:
                raise ShrError("cannot take part in this run")

    def answer(self, message: Message) -> Message:
        """An error's text can name a file or quote its contents, so it stays in our own log."""
        try:
            if message.metadata.message_type == protocol.ROLL_CALL:
                return self._answer_roll_call(message)
            if message.metadata.message_type == protocol.TRAIN:
                return self._masker.answer(message)
            raise DropOutError(Fault.INCOMPATIBLE, "the coordinator sent an unknown message")
        except DropOutError as error:
            fault, cause = error.fault, str(error)
        except DivergedError as error:
            fault, cause = Fault.DIVERGED, f"training diverged: {error.cause}"
        except EXPECTED as error:
            fault, cause = Fault.FAILED, reason_for(error)
        except Exception as error:
            fault, cause = Fault.FAILED, f"{type(error).__name__}: {error}"
        say(f"Dropping out of this round: {cause}.")
        return fault.reply_to(message)

    def _answer_roll_call(self, message: Message) -> Message:
        fields = protocol.unpack(message)
        if fields["version"] != protocol.VERSION:
            versions = f"the coordinator has {fields['version']!s}, and we {protocol.VERSION}"
            raise DropOutError(Fault.INCOMPATIBLE, versions)
        try:
            plan = Plan.from_json(cast(str, fields["plan"]))
            if self._trainer is None or self._trainer.plan != plan:
                self._trainer = LocalTrainer(plan, self._hardware)
                privacy = f"{'with' if plan.private else 'without'} differential privacy"
                say(f"Training {plan.recipe.model} on {len(self._pairs)} pairs, {privacy}.")
        except ShrError as error:
            raise DropOutError(Fault.INCOMPATIBLE, str(error)) from error
        weight = 1 if plan.private else len(self._pairs)
        return Message(protocol.pack(weight=weight), reply_to=message)

    def _train(self, weights: np.ndarray, order: Mapping[str, Any]) -> tuple[np.ndarray, int]:
        assert self._trainer, "there was no roll call"
        plan, title = self._trainer.plan, f"Round {order['round'] + 1}"
        steps = plan.local_epochs * len(plan.recipe.batches(self._pairs))
        with progress_bar(title, steps) as advance:
            update = self._trainer.train(
                weights, self._pairs, order["client"], order["round"], advance
            )
        say(f"{title}: trained" + (f", loss {update.logs[0]:.3f}" if update.logs.size else ""))
        return to_vector(update, plan), int(update.weight)


def _keep(model: bytes, output: Path | None) -> None:
    if output:
        with atomic(output) as partial:
            partial.write_bytes(model)
    say(f"The run is finished. Its model is {output}." if output else "The run is finished.")
