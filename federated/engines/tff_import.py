"""TensorFlow Federated 0.87, imported beside a TensorFlow far newer than the one it pins.

The parts that we use work unchanged. Some that we do not use fail on import, so they are
replaced by empty modules first.
"""

import importlib
import sys
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import Any

_PRIVACY_QUERIES = (
    "dp_query",
    "gaussian_query",
    "no_privacy_query",
    "normalized_query",
    "quantile_adaptive_clip_sum_query",
    "quantile_estimator_query",
)


def _placeholder(name: str, *attributes: str) -> None:
    sys.modules[name] = ModuleType(name)
    vars(sys.modules[name]).update(dict.fromkeys(attributes))


def _without_init(name: str) -> ModuleType:
    """A package whose submodules can be imported, but whose `__init__` has not run."""
    spec = find_spec(name)
    assert spec, f"{name} is not installed"
    sys.modules[name] = module_from_spec(spec)
    return sys.modules[name]


def _import_tff() -> Any:
    _placeholder("tensorflow_federated.python.core.environments.jax")
    _placeholder(
        "tensorflow_federated.python.learning.programs.vizier_program_logic",
        "train_model_with_vizier",
    )
    # These two would import Keras 2. TFF needs their tensor encoders and their privacy queries.
    _without_init("tensorflow_model_optimization")
    privacy = _without_init("tensorflow_privacy")
    if find_spec("tensorflow_probability") is None:
        _placeholder("tensorflow_probability")
    for name in _PRIVACY_QUERIES:
        queries = importlib.import_module(f"tensorflow_privacy.privacy.dp_query.{name}")
        vars(privacy).update({k: v for k, v in vars(queries).items() if k.endswith("Query")})
    return importlib.import_module("tensorflow_federated")


tff = _import_tff()
