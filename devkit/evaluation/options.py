"""Reading the options that every benchmark has."""

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, TypeVar, cast

from devkit.errors import InputError, NotAvailableError

_Protocol = TypeVar("_Protocol")


def one_of(value: str, choices: Iterable[str], what: str) -> str:
    """The value, if it is among the choices."""
    if value not in choices:
        raise InputError(f"{what} must be one of {', '.join(choices)}, not {value!r}")
    return value


def listed(names: str | Iterable[object]) -> list[str]:
    """One name or several."""
    return [names] if isinstance(names, str) else list(map(str, names))


def some_of(names: Collection[object], most: int = 5) -> str:
    """The first few, for a message."""
    return ", ".join(map(str, list(names)[:most])) + ", ..." * (len(names) > most)


def check_options(options: Mapping[str, Any], function: Callable[..., object], name: str) -> None:
    """Refuse an option that belongs to another benchmark."""
    if unknown := sorted(options.keys() - inspect.signature(function).parameters.keys()):
        raise InputError(f"{name} has no option {unknown[0]}; leave it out")


def choose_protocols(
    given: str | _Protocol | Iterable[str | _Protocol], known: Mapping[str, _Protocol]
) -> list[_Protocol]:
    """Distinct protocols, from names or records. Without any, the corrected one."""
    several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    chosen = (known[one_of(p, known, "protocol")] if isinstance(p, str) else p for p in several)
    return list(dict.fromkeys(chosen)) or [known["corrected"]]


def select(split_of: Mapping[str, str | None], splits: list[str], names: list[str]) -> list[str]:
    """The sequences of the truth that are in these splits and have these names; none means all."""
    if not split_of:
        raise InputError("the truth has no sequences")
    if absent := [split for split in splits if split not in split_of.values()]:
        known = ", ".join(sorted(set(filter(None, split_of.values())))) or "none"
        raise NotAvailableError(f"the truth has no {absent[0]!r} split; its known splits: {known}")
    within = [name for name, split in split_of.items() if not splits or split in splits]
    if absent := sorted((wanted := set(names)).difference(within)):
        scope = f" in {' or '.join(splits)}" if splits else ""
        raise NotAvailableError(
            f"the truth has no sequence {absent[0]!r}{scope}; it has {some_of(within, 3)}"
        )
    return [name for name in within if not wanted or name in wanted]


def by_sequence(given: object, default: str) -> Mapping[str, Any]:
    """Tables by sequence name, whether or not they came with names."""
    is_named = isinstance(given, Mapping) and all(isinstance(key, str) for key in given)
    return cast(Mapping[str, Any], given if is_named else {default: given})
