"""Writing one file, whole or not at all. Jobs with many files use the journal."""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from devkit.errors import DevkitError, InputError
from devkit.io.journal import Output


def named_file(out: str | os.PathLike[str], name: str, protected: Iterable[Path]) -> Path:
    """`out` if it has the suffix of `name`, or else that name in the folder `out`.

    It may not lie in any of the `protected` folders.
    """
    path = Path(out).expanduser()
    path = path if path.suffix.lower() == Path(name).suffix else path / name
    Output.at(path.parent, name, protected)
    return path


def replaceable(path: str | os.PathLike[str], what: str, is_ours: Callable[[Path], bool]) -> Path:
    """The path, if writing there destroys nothing but `what`, a file that `is_ours` knows."""
    file = Path(path).expanduser()
    if above := next((parent for parent in file.absolute().parents if parent.is_file()), None):
        raise InputError(f"{file} cannot be written, as {above} is a file; choose another name")
    is_plain = file.is_file() and not file.is_symlink()
    if os.path.lexists(file) and not (is_plain and (not file.stat().st_size or is_ours(file))):
        raise InputError(f"{file} exists and is not {what}; choose another name")
    return file


def head(file: Path) -> bytes:
    """The first kilobyte, in which our files bear their marks."""
    with file.open("rb") as opened:
        return opened.read(1024)


@contextlib.contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A hidden neighbour of `path` that replaces it once the block has succeeded."""
    partial = path.with_name(f".{path.name}.partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial.unlink(missing_ok=True)  # What a killed run left, or a link to somewhere else.
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        raise DevkitError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        partial.unlink(missing_ok=True)


def write_atomic(path: Path, data: bytes) -> None:
    """Write a file, so that it is either whole or as it was."""
    with staged(path) as partial:
        partial.write_bytes(data)
