"""Writing results: whole files only, never into a dataset, never over someone else's work."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from devkit.errors import InputError

_CLAIMS = ".devkit"


@contextlib.contextmanager
def _staged(path: Path) -> Iterator[Path]:
    """A hidden neighbour of `path` that replaces it once the block has succeeded."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        yield partial
        partial.replace(path)
    except BaseException:
        partial.unlink(missing_ok=True)
        raise


@contextlib.contextmanager
def open_atomic(path: Path) -> Iterator[BinaryIO]:
    """Open for writing, so that `path` is either whole or as it was."""
    with _staged(path) as partial, partial.open("wb") as file:
        yield file


def write_atomic(path: Path, data: bytes) -> None:
    """Write a file, so that it is either whole or as it was."""
    with open_atomic(path) as file:
        file.write(data)


def link_atomic(path: Path, target: Path) -> None:
    """Make `path` a symbolic link to `target`, in place of whatever it was."""
    with _staged(path) as partial:
        partial.unlink(missing_ok=True)
        partial.symlink_to(target)


@dataclass(frozen=True)
class OutputFolder:
    """Where a job writes.

    Attributes:
        path: The folder, with links resolved.
        protected: Folders that must never be written to, with links resolved.
    """

    path: Path
    protected: frozenset[Path] = frozenset()

    @classmethod
    def claim(
        cls,
        path: str | os.PathLike[str],
        job: str,
        entries: Iterable[str],
        *,
        protected: Iterable[Path] = (),
        plan: str = "",
    ) -> "OutputFolder":
        """Take `entries` below `path` for a job, if they are free or that job made them.

        Args:
            path: The folder. It may be missing, or hold other things.
            job: Name of the job.
            entries: The files and folders that the job writes, relative to `path`.
            protected: Folders of the input.
            plan: Runs with different plans cannot share a folder.
        """
        output = cls(Path(path).resolve(), frozenset(folder.resolve() for folder in protected))
        claims, renewed = output.path / _CLAIMS, {}
        for entry in entries:
            target, key = output.path / entry, entry.replace("/", "+")
            output._check(target)
            claim, earlier = claims / f"{key}@{job}@{plan}", {*claims.glob(f"{key}@*")}
            if claim not in earlier and target.exists() and not _is_empty_folder(target):
                is_ours = any(claims.glob(f"{key}@{job}@*"))
                origin = f"a different {job} run" if is_ours else f"something other than {job}"
                raise InputError(
                    f"{target} was made by {origin} and is left as it is; "
                    "choose another output folder, or remove it"
                )
            renewed[claim] = earlier - {claim}
        output.folder(_CLAIMS)
        for claim, outdated in renewed.items():
            for other in outdated:
                other.unlink()
            claim.touch()
        return output

    def folder(self, *parts: str) -> Path:
        """Make a folder below this one, and return it."""
        folder = self.path.joinpath(*parts)
        self._check(folder)
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def _check(self, target: Path) -> None:
        real = target.resolve()
        for folder in self.protected.intersection([real, *real.parents]):
            raise InputError(
                f"{target} lies inside the dataset ({folder}), which is never written to; "
                "choose an output folder outside it"
            )
        if not real.is_relative_to(self.path):
            raise InputError(
                f"{target} leads out of the output folder, to {real}; choose another folder"
            )


def is_claimed(folder: Path, entry: str) -> bool:
    """Whether one of our jobs wrote this entry of a folder, or something below it."""
    return any((folder / _CLAIMS).glob(f"{entry}[@+]*"))


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not any(path.iterdir())
