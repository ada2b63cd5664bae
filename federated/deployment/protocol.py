"""What a coordinator and a member say to each other, besides SecAgg+.

A round is a roll call, which carries the plan, and then the four exchanges of SecAgg+.
"""

from enum import Enum
from importlib.metadata import version

from flwr.app import ConfigRecord, Error, Message, RecordDict

ROLL_CALL = "query.roll_call"
TRAIN = "train"
FAREWELL = "query.farewell"
RECORD = "shr-fed"

# Two versions may train differently from one plan, so both ends must have the same.
VERSION = f"shr-tf {version('shr-tf')}"


class Fault(Enum):
    """Why a member is not in a round. This number is all that it tells of any error."""

    GONE = 100, "lost its connection"
    LATE = 101, "did not answer in time"
    DIVERGED = 102, "diverged"
    FAILED = 103, "failed; its own log says why"
    INCOMPATIBLE = 104, "cannot follow the plan; it may have another version of shr-tf"
    UNSAFE = 105, "asks for more protection, such as a higher --min-members"

    def __init__(self, code: int, wording: str) -> None:
        self.code = code
        self.wording = wording

    @classmethod
    def of(cls, reply: Message) -> Fault:
        """An unknown code counts as a failure."""
        return next((fault for fault in cls if fault.code == reply.error.code), cls.FAILED)

    def reply_to(self, message: Message) -> Message:
        return Message(Error(self.code), reply_to=message)


class DropOutError(Exception):
    """A member leaves a round. The text is for its own log."""

    def __init__(self, fault: Fault, text: str) -> None:
        super().__init__(text)
        self.fault = fault


def pack(**fields: str | int | bytes) -> RecordDict:
    return RecordDict({RECORD: ConfigRecord(dict(fields))})


def unpack(message: Message) -> ConfigRecord:
    return message.content.config_records[RECORD]
