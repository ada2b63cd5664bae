"""A coordinator: the shared round loop, with members on other machines for its clients."""

from dataclasses import replace
from ipaddress import ip_address
from pathlib import Path
from typing import Any

import filelock

from federated.deployment.attendance import Attendance
from federated.deployment.engine import FlowerEngine
from federated.deployment.enrolment import CoordinatorFolder, split_address
from federated.deployment.link import Link
from federated.deployment.rules import Rules
from federated.federation import Federation
from federated.plan import Plan
from federated.rounds import run_rounds
from shr_tf.data import find_test_pairs
from shr_tf.errors import ShrError
from shr_tf.terminal import say
from shr_tf.training.recipe import Recipe


def coordinate(
    folder: CoordinatorFolder,
    recipe: Recipe,
    federation: Federation,
    rules: Rules,
    output: Path,
    validation: Path | None = None,
    listen: str = "127.0.0.1",
) -> dict[str, Any]:
    """Train, or go on training, until the run in `output` has its rounds. Returns its report.

    `federation.clients` is how many members are expected, by default those now enrolled.
    """
    host, port = split_address(folder.invitation().address)
    expected = federation.clients or len(folder.roster().enrolled)
    _check_numbers(federation, rules, expected)
    # Only privacy needs the number to stay as it is. Otherwise members may come and go.
    federation = replace(federation, clients=expected if federation.private else None)
    pairs = find_test_pairs(validation) if validation else []
    recipe = recipe.fitted_to(pairs, output)
    try:
        running = folder.running_lock().acquire(timeout=1)  # `status` holds it for a moment.
    except filelock.Timeout:
        raise ShrError(f"another coordinator is running in {folder.path}") from None
    with running:
        link = Link()
        attendance = Attendance(folder, link, output, federation.rounds, federation.private)
        engine = FlowerEngine(link, attendance, Plan.of(recipe, federation), rules, expected)
        with (
            attendance.kept(),
            link.serving(listen, port, folder.certificate_file, folder.key_file),
        ):
            say(f"Listening on {listen}, port {port}.")
            if _is_loopback(listen) and not _is_loopback(host):
                say(f"Only this machine can connect. To be reached as {host}, add --listen.")
            splits = {"train": [], "val": pairs, "test": []}
            report = run_rounds(recipe, federation, engine, output, splits, facts=attendance.facts)
            sent, received = link.traffic()
            say(f"Sent {sent:,} bytes to members, and received {received:,}.")
            engine.bid_farewell((output / "model.keras").read_bytes())
    return report


def _check_numbers(federation: Federation, rules: Rules, expected: int) -> None:
    needed = f"--min-members is {rules.min_members}"
    if expected < rules.min_members:
        raise ShrError(f"{needed}, and the federation has {expected}; `shr-fed enrol` adds one")
    drawn = replace(federation, clients=expected).clients_per_round  # Checks it against them.
    if drawn and drawn < rules.min_members:
        raise ShrError(f"{needed}, so --clients-per-round cannot be {drawn}")


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
