"""Architectures by name. Adding one is one file and one line here."""

from typing import Any

from shr_tf.errors import ShrError
from shr_tf.models.attgan import AttGAN
from shr_tf.models.compact import Compact
from shr_tf.models.restorer import Restorer

ARCHITECTURES: dict[str, type[Restorer]] = {
    "attgan": AttGAN,
    "compact": Compact,
}


def architecture(name: str) -> type[Restorer]:
    if name not in ARCHITECTURES:
        raise ShrError(f"unknown architecture {name!r}; choose from {', '.join(ARCHITECTURES)}")
    return ARCHITECTURES[name]


def create_model(name: str, **options: Any) -> Restorer:
    return architecture(name)(**options)
