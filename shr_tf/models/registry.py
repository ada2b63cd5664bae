"""Architectures by name. Adding one is one file and one line here."""

import inspect
from typing import Any

from shr_tf.errors import ShrError
from shr_tf.models.attgan import AttGAN
from shr_tf.models.compact import Compact
from shr_tf.models.compact_v2 import CompactV2
from shr_tf.models.cyclegan import CycleGAN
from shr_tf.models.dhan import DHAN
from shr_tf.models.hqgnet import HQGNet
from shr_tf.models.restorer import Restorer
from shr_tf.models.unet import UNet

ARCHITECTURES: dict[str, type[Restorer]] = {
    "attgan": AttGAN,
    "compact": Compact,
    "compact2": CompactV2,
    "cyclegan": CycleGAN,
    "dhan": DHAN,
    "hqgnet": HQGNet,
    "unet": UNet,
}


def architecture(name: str) -> type[Restorer]:
    if name not in ARCHITECTURES:
        raise ShrError(f"unknown architecture {name!r}; choose from {', '.join(ARCHITECTURES)}")
    return ARCHITECTURES[name]


def default_options(name: str) -> dict[str, Any]:
    parameters = inspect.signature(architecture(name).__init__).parameters.values()
    return {p.name: p.default for p in parameters if p.default is not p.empty}


def create_model(name: str, **options: Any) -> Restorer:
    """A new model, from options that a user may have typed."""
    defaults = default_options(name)
    for option, value in options.items():
        if option not in defaults:
            raise ShrError(f"{name} has no option {option!r}; it has {', '.join(defaults)}")
        if type(value) is not type(defaults[option]) or (type(value) is int and value < 1):
            raise ShrError(f"{option} cannot be {value!r}; its default is {defaults[option]!r}")
    return architecture(name)(**options)
