"""Reading the options that every benchmark has."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar, cast

from devkit._arguments import one_of
from devkit.errors import InputError, NotAvailableError
from devkit.io.text import some_of

_Protocol = TypeVar("_Protocol")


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
