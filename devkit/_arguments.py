"""Checking the arguments that users give."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from devkit.errors import InputError


def one_of(value: str, choices: Iterable[str], what: str) -> str:
    """The value, if it is among the choices."""
    if value not in choices:
        raise InputError(f"{what} must be one of {', '.join(choices)}, not {value!r}")
    return value


def listed(names: str | Iterable[object]) -> list[str]:
    """One name or several."""
    return [names] if isinstance(names, str) else list(map(str, names))


def check_options(options: Mapping[str, Any], function: Callable[..., object], name: str) -> None:
    """Refuse an option that belongs to another benchmark."""
    if unknown := sorted(options.keys() - inspect.signature(function).parameters.keys()):
        raise InputError(f"{name} has no option {unknown[0]}; leave it out")
