"""The small JSON files that a coordinator and its members keep and exchange."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

from shr_tf.errors import ShrError
from shr_tf.files import write_json

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Document:
    """A dataclass of JSON values, whose file says what it is and which format it has."""

    kind: ClassVar[str]

    def write(self, path: Path) -> None:
        write_json(path, {"format_version": FORMAT_VERSION, "kind": self.kind, **asdict(self)})

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            fields: dict[str, Any] = json.loads(path.read_bytes())
            if fields["format_version"] > FORMAT_VERSION:
                raise ShrError(f"its format, {fields['format_version']}, needs a newer shr-tf")
            if fields["kind"] != cls.kind:
                raise ShrError(f"it is of the kind {fields['kind']!r}")
            return cls(**{k: v for k, v in fields.items() if k not in ("format_version", "kind")})
        except ShrError as error:
            raise ShrError(f"{path} is no usable {cls.kind}: {error}") from None
        except AttributeError, KeyError, TypeError, ValueError:
            raise ShrError(f"{path} is no usable {cls.kind}: it is damaged") from None
