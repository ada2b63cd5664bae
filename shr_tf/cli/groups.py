"""Options that several commands take, written once. Typer has no way to share them."""

from annotationlib import Format
from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any

Command = Callable[..., None]


def with_groups(**groups: Callable[..., object]) -> Callable[[Command], Command]:
    """Replace each named parameter of a command with the options of its group.

    A group is a function of those options. The command gets its result, and the groups run in
    the order given, so one that is slow to import should come last.
    """

    def decorate(command: Command) -> Command:
        @wraps(command)
        def expanded(**values: Any) -> None:
            for name, group in groups.items():
                values[name] = group(**{key: values.pop(key) for key in _parameters(group)})
            command(**values)

        options = [
            option.replace(kind=Parameter.KEYWORD_ONLY)
            for name, own in _parameters(command).items()
            for option in (_parameters(groups[name]).values() if name in groups else [own])
        ]
        annotations = {option.name: option.annotation for option in options}
        vars(expanded)["__signature__"], expanded.__annotations__ = Signature(options), annotations
        return expanded

    return decorate


def _parameters(function: Callable[..., object]) -> dict[str, Parameter]:
    # A group's result may be of a type that is too slow to import for its annotation.
    return dict(signature(function, annotation_format=Format.FORWARDREF).parameters)
