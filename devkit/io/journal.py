"""Output that can be resumed: each step of a job records what it wrote, and from what.

The records are in the output's `.devkit` folder. They also tell our files from anyone else's.
"""

import contextlib
import io
import os
import pickle
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal, NamedTuple, TypeAlias

import msgspec
from xxhash import xxh3_64, xxh3_64_hexdigest, xxh3_64_intdigest

from devkit import __version__
from devkit.errors import DevkitError, InputError
from devkit.io.documents import Document, Record
from devkit.io.runner import Runner

JOURNAL = ".devkit"

_Hashes: TypeAlias = dict[str, int]
"""Of each file's content, by its path below the output folder."""


class Outcome(msgspec.Struct, frozen=True):
    """What a step reports. A later run that finds the step done gets it back.

    Attributes:
        written: Counts by what was counted.
        left_out: Counts by what was left out and why.
        facts: Anything else that the job needs, as plain JSON values.
        was_done: Whether an earlier run did the work.
    """

    written: dict[str, int] = {}
    left_out: dict[str, int] = {}
    facts: Any = None
    was_done: bool = False


class Step(NamedTuple):
    """A piece of a job, done whole or not at all.

    Attributes:
        key: Its name, in which "/" makes groups. A file belongs to one key in every run.
        work: Writes the files. It must pickle, to run in another process.
        inputs: Files that it reads. It is done again if their size or time changes,
        options: or if the `repr` of this does.
        size: Its share of the progress bar.
    """

    key: str
    work: Callable[["Files"], Outcome]
    inputs: Collection[Path] = ()
    options: object = None
    size: int = 1

    def stamp(self) -> str:
        """A digest of all that the step's files depend on."""
        inputs = [(os.fspath(path), _size_and_time(path)) for path in self.inputs]
        return digest((__version__, self.options, inputs))


class _Record(Record, frozen=True, kw_only=True):
    """`former` are the step's files from before, which an interrupted run may have left."""

    version: Literal[1] = 1
    stamp: str = ""
    outcome: Outcome = Outcome()
    files: _Hashes = {}  # noqa: RUF012
    former: _Hashes = {}  # noqa: RUF012


def digest(value: object) -> str:
    """A short name for a value with a faithful `repr`."""
    return xxh3_64_hexdigest(ascii(value).encode())


def fingerprint(tables: object) -> int:
    """A hash of data in memory, for the `options` of a step that works on it."""
    return xxh3_64_intdigest(pickle.dumps(tables))


@dataclass(frozen=True)
class Output:
    """The folder that a job writes to. Nothing is made until there is a file to write.

    Attributes:
        path: The folder, with links resolved. It may hold other things.
        job: Name of the job.
        protected: Folders that are never written to, with links resolved.
    """

    path: Path
    job: str
    protected: frozenset[Path]

    @classmethod
    def at(cls, path: str | os.PathLike[str], job: str, protected: Iterable[Path] = ()) -> "Output":
        """Check that a folder lies outside the `protected` ones of the input."""
        folders = frozenset(folder.resolve() for folder in protected)
        output = cls(Path(path).expanduser().resolve(), job, folders)
        output.check_folder(JOURNAL)
        return output

    def run(
        self,
        steps: Iterable[Step],
        runner: Runner | None,
        *,
        title: str,
        total: int,
        unit: str = "frame",
    ) -> Iterator[Outcome]:
        """`do` each step, in parallel. `total` is the sum of their sizes."""
        return (runner or Runner()).map(
            self.do, steps, title=title, total=total, unit=unit, size=lambda step: step.size
        )

    def do(self, step: Step) -> Outcome:
        """Do a step, unless its files are there and up to date."""
        path, stamp = self.check_folder(f"{JOURNAL}/{self.job}") / f"{step.key}.json", step.stamp()
        record, owned = self._recall(path)
        if record.stamp == stamp and record.files.items() <= owned.items():
            return msgspec.structs.replace(record.outcome, was_done=True)
        with self._staging(step.key) as staging:
            files = Files(self, staging, owned)
            outcome = step.work(files)
            # The record comes first, so that no crash leaves a file of ours unaccounted for.
            record = _Record(stamp=stamp, outcome=outcome, files=files.hashes, former=owned)
            (staging / "record").write_bytes(msgspec.json.encode(record))
            os.utime(staging / "record", (0, 0))
            self.make_folder(str(path.parent.relative_to(self.path)))
            (staging / "record").replace(path)
            files.publish()
            path.touch()
        return outcome

    def prune(self, group: str, keep: Collection[str]) -> int:
        """Remove, and count, the files of a group's earlier steps, except those with these keys."""
        records, removed = self.check_folder(f"{JOURNAL}/{self.job}"), 0
        for path in list((records / group).rglob("*.json")):
            if path.relative_to(records).with_suffix("").as_posix() not in keep:
                files = [self.path / name for name in self._recall(path)[1]]
                folders = {file.parent.relative_to(self.path) for file in files}
                checked = [self.check_folder(str(folder)) for folder in folders]
                for file in (*files, path):
                    file.unlink()
                for folder in checked:
                    with contextlib.suppress(OSError):  # It holds something else.
                        os.removedirs(folder)
                removed += len(files)
        return removed

    def check_folder(self, name: str) -> Path:
        """A folder below this one, if it is safe to write there."""
        folder = self.path / name
        real = folder.resolve()
        if inside := self.protected.intersection([real, *real.parents]):
            raise InputError(
                f"{folder} lies inside the dataset ({min(inside)}), which is never written to; "
                "choose an output folder outside it"
            )
        if real != folder or not real.is_relative_to(self.path):
            raise InputError(
                f"{folder} leads to {real}, and nothing is written through a link or outside "
                "the output folder; choose another output folder"
            )
        return folder

    def make_folder(self, name: str) -> Path:
        """`check_folder`, and make it."""
        (folder := self.check_folder(name)).mkdir(parents=True, exist_ok=True)
        return folder

    def _recall(self, path: Path) -> tuple[_Record, _Hashes]:
        """A step's record, and those of its files that are still as it wrote them."""
        if not path.exists():
            return _Record(), {}
        record, finished, owned = Document.read(path).json(_Record), path.stat().st_mtime_ns, {}
        for name in record.former | record.files:
            file = f"{self.path}/{name}"
            with contextlib.suppress(FileNotFoundError, IsADirectoryError):
                # As in git, only a file that was touched since is read.
                is_untouched = name in record.files and os.lstat(file).st_ctime_ns < finished
                found = record.files[name] if is_untouched else _hash_file(Path(file))
                if found in (record.files.get(name), record.former.get(name)):
                    owned[name] = found
        return record, owned

    @contextlib.contextmanager
    def _staging(self, key: str) -> Iterator[Path]:
        prefix = digest((self.job, key))
        try:
            parent = self.make_folder(f"{JOURNAL}/partial")
            for abandoned in parent.glob(f"{prefix}*"):
                shutil.rmtree(abandoned, ignore_errors=True)
            with tempfile.TemporaryDirectory(prefix=prefix, dir=parent) as staging:
                yield Path(staging)
        except OSError as error:
            raise DevkitError(
                f"cannot write to {self.path}: {error.strerror or error}. Mend that and run "
                "again; what is finished is kept"
            ) from error


class Files:
    """Where a step writes. Names are paths below the output folder, with "/" between parts.

    The files appear when the step has succeeded.
    """

    def __init__(self, output: Output, staging: Path, owned: _Hashes) -> None:
        self.hashes: _Hashes = {}
        self._output, self._staging, self._owned = output, staging, owned
        self._moves: dict[str, str] = {}
        self._discarded: list[str] = []
        self._folders: set[str] = set()

    def write(self, name: str, data: bytes) -> None:
        """Write a file."""
        with io.FileIO(self._stage(name), "x") as file:  # Twice as fast as Path.write_bytes.
            written = file.write(data)
            while written < len(data):  # The next write reports a full disk.
                written += file.write(data[written:])
        self.hashes[name] = xxh3_64_intdigest(data)

    @contextlib.contextmanager
    def open(self, name: str) -> Iterator[BinaryIO]:
        """Write a file that is too large to hold in memory."""
        with (staged := Path(self._stage(name))).open("xb") as file:
            yield file
        self.hashes[name] = _hash_file(staged)

    def link(self, name: str, target: str | Path) -> None:
        """Make a symbolic link. A relative target is seen from the link's own folder."""
        os.symlink(target, self._stage(name))  # noqa: PTH211
        self.hashes[name] = _hash_link(target)

    def discard(self, name: str) -> None:
        """Remove a file that this step wrote in an earlier run, if there is one."""
        self._discarded += [name] if name in self._owned else []

    def discard_others(self) -> None:
        """Remove every file that this step wrote in an earlier run but has not in this one."""
        self._discarded = [name for name in self._owned if name not in self.hashes]

    def publish(self) -> None:
        """Put the files in their places."""
        for folder in self._folders:
            self._output.make_folder(folder)
        for name in self._discarded:
            (self._output.path / name).unlink()
        for target, staged in self._moves.items():
            os.replace(staged, target)  # noqa: PTH105

    def _stage(self, name: str) -> str:
        if (folder := name.rpartition("/")[0]) not in self._folders:
            self._output.check_folder(folder)
            self._folders.add(folder)
        target = f"{self._output.path}/{name}"
        if name not in self._owned and os.access(target, os.F_OK, follow_symlinks=False):
            raise InputError(
                f"{target} was not made by {self._output.job}, or was changed since, so it is "
                "left as it is; remove it, or choose another output folder"
            )
        return self._moves.setdefault(target, f"{self._staging}/{len(self._moves)}")


def _size_and_time(path: Path) -> tuple[int, int] | None:
    with contextlib.suppress(OSError):  # The step's reader will say what is wrong.
        status = path.stat()
        return status.st_size, status.st_mtime_ns
    return None


def _hash_link(target: str | Path) -> int:
    return xxh3_64_intdigest(os.fsencode(target), seed=1)


def _hash_file(path: Path) -> int:
    if path.is_symlink():
        return _hash_link(path.readlink())
    hashed = xxh3_64()
    with path.open("rb") as file:
        while block := file.read(2**20):
            hashed.update(block)
    return hashed.intdigest()
