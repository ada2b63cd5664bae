"""What a coordinator last wrote about its run and its members."""

from dataclasses import dataclass, field
from typing import Any

import filelock

from federated.deployment.documents import Document
from federated.deployment.enrolment import CoordinatorFolder
from federated.deployment.keys import fingerprint

COLUMNS = {"connected": False, "images": None, "rounds": 0, "last_fault": None}


@dataclass(frozen=True)
class Status(Document):
    """`round` is the latest that was begun. `members` has the `COLUMNS` of each name."""

    kind = "status"
    run: str | None = None
    rounds: int = 0
    round: int = 0
    finished: bool = False
    members: dict[str, dict[str, Any]] = field(default_factory=dict)


def last_status(folder: CoordinatorFolder) -> Status:
    return Status.read(folder.status_file) if folder.status_file.exists() else Status()


def summarise(folder: CoordinatorFolder) -> dict[str, Any]:
    """The last status, with today's roster, and nobody connected if the coordinator is not up."""
    invitation, status = folder.invitation(), last_status(folder)
    try:
        with folder.running_lock().acquire(blocking=False):
            running = False
    except filelock.Timeout:
        running = True
    members = {}
    for name, key in folder.roster().enrolled.items():
        row = COLUMNS | status.members.get(name, {})
        members[name] = row | {"connected": running and row["connected"], "key": fingerprint(key)}
    return {
        "address": invitation.address,
        "certificate": fingerprint(invitation.certificate),
        "running": running,
        **vars(status),
        "members": members,
    }


def as_lines(summary: dict[str, Any]) -> list[str]:
    state = "running" if summary["running"] else "not running"
    lines = [
        f"Coordinator: {summary['address']}, {state}",
        f"Certificate: {summary['certificate']}",
    ]
    if summary["run"]:
        progress = "finished after round" if summary["finished"] else "at round"
        lines.append(f"Run: {summary['run']}, {progress} {summary['round']} of {summary['rounds']}")
    rows = [("member", "state", "images", "rounds", "last fault")] + [
        (
            name,
            "connected" if row["connected"] else "absent",
            *(str(row[column] or "-") for column in ("images", "rounds", "last_fault")),
        )
        for name, row in summary["members"].items()
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return lines + ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows]
