"""The `shr-fed` commands of a real federation. docs/deployment.md walks through them."""

import json
import signal
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from federated.cli_options import federation_options
from federated.deployment.rules import Rules
from federated.federation import Federation
from shr_tf.cli import recipe_options as shared
from shr_tf.cli.groups import with_groups
from shr_tf.errors import ShrError, needing_extra
from shr_tf.startup import start_keras_quietly
from shr_tf.terminal import printable, say

if TYPE_CHECKING:
    from shr_tf.training.recipe import Recipe

_MEMBERS = "Members"

Folder = Annotated[Path, Argument(help="The coordinator's folder.")]
OwnFolder = Annotated[Path, Argument(help="The member's folder, which holds its private key.")]


def init(
    folder: Folder,
    address: Annotated[
        str, Option(metavar="HOST:PORT", help="Where members will find the coordinator.")
    ] = "127.0.0.1:9092",
) -> None:
    """Coordinator: make a certificate, and an invitation to hand to members."""
    with _flower():
        from federated.deployment.enrolment import CoordinatorFolder
        from federated.deployment.keys import fingerprint

    own = CoordinatorFolder(folder)
    invitation = own.create(address)
    say(f"The coordinator at {address} has the fingerprint {fingerprint(invitation.certificate)}.")
    say(f"Give {own.invitation_file} to each member, for `shr-fed keygen`.")


def keygen(
    folder: OwnFolder,
    invitation: Annotated[Path, Argument(help="The coordinator's invitation.json.")],
    name: Annotated[
        str | None, Option(help="What the coordinator calls you.", show_default="the folder's")
    ] = None,
) -> None:
    """Member: make a private key, and a request to be enrolled."""
    with _flower():
        from federated.deployment.enrolment import Invitation, MemberFolder
        from federated.deployment.keys import fingerprint

    own, invited = MemberFolder(folder), Invitation.read(invitation)
    request = own.create(invited, name or folder.resolve().name)
    say(f"The coordinator at {invited.address} has the fingerprint {request.federation}.")
    say(f"{request.name}'s key has the fingerprint {fingerprint(request.public_key)}.")
    say(f"Give {own.request_file} to the coordinator. {own.key_file} stays here.")


def enrol(
    folder: Folder,
    requests: Annotated[list[Path], Argument(help="Members' request.json files.")],
) -> None:
    """Coordinator: let members in, before a run or during it."""
    with _flower():
        from federated.deployment.enrolment import CoordinatorFolder, Request
        from federated.deployment.keys import fingerprint

    for request in list(map(Request.read, requests)):
        CoordinatorFolder(folder).enrol(request)
        say(f"Enrolled {request.name}, with the key {fingerprint(request.public_key)}.")


def revoke(folder: Folder, name: Annotated[str, Argument(help="The member.")]) -> None:
    """Coordinator: shut a member out, at once."""
    with _flower():
        from federated.deployment.enrolment import CoordinatorFolder

    CoordinatorFolder(folder).revoke(name)
    say(f"Revoked {name}.")


def _rule_options(
    min_members: Annotated[
        int, Option(help="The fewest whose sum is unmasked.", rich_help_panel=_MEMBERS)
    ] = Rules.min_members,
    wait: Annotated[
        float, Option(help="Seconds the first round waits for the rest.", rich_help_panel=_MEMBERS)
    ] = Rules.wait,
    timeout: Annotated[
        float, Option(help="Seconds a member may train in a round.", rich_help_panel=_MEMBERS)
    ] = Rules.timeout,
) -> Rules:
    return Rules(min_members, wait, timeout)


@with_groups(rules=_rule_options, federation=federation_options, recipe=shared.recipe_options)
def coordinate(
    folder: Folder,
    recipe: Recipe,
    output: shared.Run,
    rules: Rules,
    federation: Federation,
    validation: Annotated[
        Path | None, Option(metavar="DATA", help="The coordinator's own pairs, to score on.")
    ] = None,
    listen: Annotated[
        str, Option(metavar="HOST", help="0.0.0.0 lets other machines connect.")
    ] = "127.0.0.1",
) -> None:
    """Coordinator: listen for members, and train with them. The same command resumes."""
    with _flower():
        from federated.deployment import coordinator
        from federated.deployment.enrolment import CoordinatorFolder

    _stop_cleanly_when_terminated()
    own = CoordinatorFolder(folder)
    coordinator.coordinate(own, recipe, federation, rules, output, validation, listen)


def join(
    folder: OwnFolder,
    data: shared.Data,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE.keras", help="For the trained model.")
    ] = None,
    min_members: Annotated[
        int, Option(min=2, help="Refuse to be in a sum of fewer.")
    ] = Rules.min_members,
    gpus: shared.Gpus = 1,
    mixed_precision: shared.MixedPrecision = False,
) -> None:
    """Member: train on DATA until the run ends. No image, name or text leaves this machine."""
    with _flower():
        from federated.deployment.connection import Connection
        from federated.deployment.enrolment import MemberFolder
    from shr_tf.data import find_pairs

    if output and output.suffix != ".keras":
        raise ShrError(f"{output} must end in .keras")
    if output and output.exists():
        raise ShrError(f"{output} exists; choose another name")
    connection = Connection(MemberFolder(folder))
    if not (pairs := find_pairs(data, "train")):
        raise ShrError(f"{data} has no pairs in its train split")
    _stop_cleanly_when_terminated()
    with connection:
        start_keras_quietly()
        from federated.deployment.member import Member
        from shr_tf.training.hardware import Hardware

        Member(pairs, min_members, Hardware.of(gpus, mixed_precision)).take_part(connection, output)


def status(
    folder: Folder,
    as_json: Annotated[bool, Option("--json", help="Print it as JSON.")] = False,
) -> None:
    """Coordinator: show the run and its members."""
    with _flower():
        from federated.deployment.enrolment import CoordinatorFolder
        from federated.deployment.status import as_lines, summarise

    summary = summarise(CoordinatorFolder(folder))
    print(
        json.dumps(summary, indent=2) if as_json else "\n".join(map(printable, as_lines(summary)))
    )


def _flower() -> AbstractContextManager[None]:
    return needing_extra("deploy", "a federation across machines")


def _stop_cleanly_when_terminated() -> None:
    """As for Ctrl-C: the other end hears of it now, and not when the heartbeat has run out."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)


COMMANDS: dict[str, Callable[..., None]] = {
    command.__name__: command for command in (init, keygen, enrol, revoke, coordinate, join, status)
}
