"""Writing one file, whole or not at all. Jobs with many files use the journal."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from devkit.errors import DevkitError


@contextlib.contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A hidden neighbour of `path` that replaces it once the block has succeeded."""
    partial = path.with_name(f".{path.name}.partial")
    partial.unlink(missing_ok=True)  # What a killed run left, or a link to somewhere else.
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        raise DevkitError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        partial.unlink(missing_ok=True)


@contextlib.contextmanager
def open_atomic(path: Path) -> Iterator[BinaryIO]:
    """Open for writing, so that `path` is either whole or as it was."""
    with staged(path) as partial, partial.open("wb") as file:
        yield file


def write_atomic(path: Path, data: bytes) -> None:
    """Write a file, so that it is either whole or as it was."""
    with open_atomic(path) as file:
        file.write(data)
