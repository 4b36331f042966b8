"""The file that goes to a leaderboard."""

import os
import zipfile
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TypeVar

import msgspec

from devkit.errors import InputError
from devkit.io.output import head, named_file, replaceable, staged

_Run = TypeVar("_Run")

MARK = b'{"made_by":"jrdb-devkit"'
"""How a package is known for one of ours."""


def package_path(out: str | os.PathLike[str], name: str, protected: Iterable[Path]) -> Path:
    """The `named_file`, if it would replace nothing but an earlier submission."""
    return replaceable(named_file(out, name, protected), "an earlier submission", _is_ours)


def pack(
    path: Path,
    members: Iterable[tuple[str, bytes]],
    facts: Mapping[str, str],
    verify: Callable[[Path], None],
) -> None:
    """Write a zip, which appears once `verify` has read it. The facts go in its comment."""
    with staged(path) as partial:
        with zipfile.ZipFile(partial, "x") as archive:
            archive.comment = msgspec.json.encode({"made_by": "jrdb-devkit", "version": 1, **facts})
            for name, data in members:  # With a fixed date, the same results give the same file.
                member = zipfile.ZipInfo(name)
                member.external_attr = 0o644 << 16
                archive.writestr(member, data, zipfile.ZIP_DEFLATED, compresslevel=1)
        verify(partial)


def only_run(runs: Mapping[str, _Run]) -> _Run:
    """The one that there should be."""
    if len(runs) > 1:
        raise InputError(f"there are several runs; name one of {', '.join(runs)}")
    return next(iter(runs.values()))


def _is_ours(path: Path) -> bool:
    if path.suffix.lower() == ".h5":
        return head(path).startswith(MARK)
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return archive.comment.startswith(MARK)
