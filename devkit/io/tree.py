"""A folder on disk or inside a zip, read in the same way."""

import os
import threading
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from typing_extensions import override

from devkit.errors import InputError
from devkit.io.documents import MAX_FILE_BYTES, is_litter, read_bytes

MAX_UNPACKED_BYTES = 16 * 1024**3
MAX_EXPANSION = 200
_MAX_DEPTH = 32

_Found = TypeVar("_Found")


class Folder(ABC):
    """Names of what a folder holds, without litter, and the bytes of its files."""

    path: Path
    """For messages; inside a zip, it continues the zip's own path."""

    @staticmethod
    def open(path: str | os.PathLike[str]) -> "Folder":
        """A folder, or the top of a zip."""
        place = Path(path).expanduser()
        if place.is_dir():
            return _DiskFolder(place)
        if not place.exists():
            raise InputError(f"{place} does not exist; check the path")
        if place.suffix.lower() != ".zip" and not zipfile.is_zipfile(place):
            raise InputError(
                f"{place} is neither a folder nor a zip; name the folder that holds it"
            )
        return _ZipFolder(_Archive(place), ())

    @property
    def files(self) -> list[str]:
        """Sorted names of the files."""
        return self._entries[0]

    @property
    def folders(self) -> list[str]:
        """Sorted names of the folders."""
        return self._entries[1]

    def spelling(self, name: str) -> str:
        """A name in the letter case that it has here; as given if it is not here."""
        others = self._spellings.get(name.lower(), [name])
        return name if name in others else others[0]

    def search(
        self, look: Callable[["Folder"], _Found], depth: int = 4
    ) -> Iterator[tuple["Folder", _Found]]:
        """The uppermost folders and zips, here or below, in which `look` finds something."""
        if found := look(self):
            yield self, found
        elif depth:
            for folder in self._below():
                yield from folder.search(look, depth - 1)

    def _below(self) -> Iterator["Folder"]:
        return (self / name for name in self.folders)

    @cached_property
    def _entries(self) -> tuple[list[str], list[str]]:
        entries = sorted(entry for entry in self._list() if not is_litter(entry[0]))
        files = [name for name, is_folder in entries if not is_folder]
        return files, [name for name, is_folder in entries if is_folder]

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for name in (*self.files, *self.folders):
            found[name.lower()].append(name)
        return found

    @abstractmethod
    def __truediv__(self, name: str) -> "Folder": ...

    @abstractmethod
    def read(self, name: str) -> bytes:
        """One of `files`."""

    @abstractmethod
    def _list(self) -> Iterable[tuple[str, bool]]:
        """Each name, and whether it is a folder."""


class _DiskFolder(Folder):
    def __init__(self, path: Path) -> None:
        self.path = path

    @override
    def __truediv__(self, name: str) -> Folder:
        return _DiskFolder(self.path / name)

    @override
    def read(self, name: str) -> bytes:
        return read_bytes(f"{self.path}{os.sep}{name}")  # A Path would cost as much as the read.

    @override
    def _below(self) -> Iterator[Folder]:
        yield from super()._below()
        yield from (Folder.open(self.path / n) for n in self.files if n.lower().endswith(".zip"))

    @override
    def _list(self) -> Iterable[tuple[str, bool]]:
        with os.scandir(self.path) as entries:
            return [(entry.name, entry.is_dir()) for entry in entries]


class _Archive:
    """An open zip, with the members of each folder; None stands for a folder."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.lock = threading.Lock()  # Some releases of Python 3.12 mix up threads' reads.
        try:
            self.zip = zipfile.ZipFile(path)
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise InputError(f"{path} is not a whole zip ({error}); pack it again") from None
        sizes = [member.file_size for member in self.zip.infolist()]
        limit = min(MAX_UNPACKED_BYTES, MAX_EXPANSION * path.stat().st_size + 10**8)
        if sum(sizes) > limit or max(sizes, default=0) > MAX_FILE_BYTES:
            raise InputError(f"{path} unpacks to {sum(sizes):,} bytes, which is over the limit")
        self.members: dict[tuple[str, ...], dict[str, zipfile.ZipInfo | None]] = defaultdict(dict)
        for member in self.zip.infolist():
            parts = PurePosixPath(member.filename.replace("\\", "/").lstrip("/")).parts
            if member.is_dir() or not 0 < len(parts) <= _MAX_DEPTH:
                continue
            if self.members[parts[:-1]].setdefault(parts[-1], member) is not member:
                raise InputError(f"{path} holds {member.filename} twice; pack it again")
            for depth in range(len(parts) - 1):
                self.members[parts[:depth]][parts[depth]] = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Archive, (self.path,)


class _ZipFolder(Folder):
    def __init__(self, archive: _Archive, parts: tuple[str, ...]) -> None:
        self._archive, self._parts, self.path = archive, parts, archive.path.joinpath(*parts)

    @override
    def __truediv__(self, name: str) -> Folder:
        return _ZipFolder(self._archive, (*self._parts, name))

    @override
    def read(self, name: str) -> bytes:
        try:
            with self._archive.lock:
                return self._archive.zip.read(self._archive.members[self._parts][name] or name)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise InputError(f"{self.path / name}: cannot be unpacked ({error})") from None

    @override
    def _list(self) -> Iterable[tuple[str, bool]]:
        members = self._archive.members[self._parts]
        return [(name, member is None) for name, member in members.items()]
