"""JRDB's files of records by frame: `{"labels": {"000000.jpg": [record, ...], ...}}`."""

import itertools
from collections.abc import Callable
from operator import attrgetter
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import msgspec
import numpy as np
from numpy.typing import DTypeLike

from devkit.datasets.jrdb.layout import frame_number
from devkit.datasets.parts import Annotated
from devkit.errors import InputError
from devkit.geometry.arrays import Array, Ints
from devkit.geometry.table import Annotations, RowError
from devkit.io.documents import Record, blame, line_of, read_json

_Record = TypeVar("_Record")
_Table = TypeVar("_Table", bound=Annotations)


class _File(Record, frozen=True):
    labels: dict[str, msgspec.Raw] | None = None
    detections: dict[str, msgspec.Raw] | None = None


def _split_by_frame(path: Path) -> dict[int, tuple[str, msgspec.Raw]]:
    """Each frame's key and undecoded records, in order of frame.

    The key gives the frame. A record's own `file_id` does not: it is two higher in 2022's files.
    """
    file = read_json(path, _File)
    with blame(path):
        if (by_key := file.detections if file.labels is None else file.labels) is None:
            raise InputError('has neither "labels" nor "detections"; is it the right kind of file?')
        frames: dict[int, tuple[str, msgspec.Raw]] = {}
        for key, records in by_key.items():
            if (other := frames.setdefault(frame_number(key), (key, records))[0]) != key:
                raise InputError(f"{other!r} and {key!r} are the same frame; remove one")
    return dict(sorted(frames.items()))


def listed_frames(path: Path) -> Ints:
    """The frames that a file covers."""
    return np.fromiter(_split_by_frame(path), np.int64)


class Records(Generic[_Record]):
    """A file's records in order of frame, to be taken apart into columns.

    Attributes:
        frame: (N,) the frame of each record.
    """

    def __init__(self, path: Path, schema: type[list[_Record]]) -> None:
        self._path, self._keys = path, {}
        decode, by_frame = msgspec.json.Decoder(schema, strict=False).decode, []
        for number, (key, records) in _split_by_frame(path).items():
            self._keys[number] = key
            try:
                by_frame.append(decode(records))
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                raise self._error(number, str(error)) from None
        self._records = list(itertools.chain.from_iterable(by_frame))
        self._frames = np.fromiter(self._keys, np.int64)
        self._frames.flags.writeable = False
        self.frame = np.repeat(self._frames, list(map(len, by_frame)))

    def values(self, field: str) -> list[Any]:
        """One field of every record; a dot reaches into a nested record."""
        return list(map(attrgetter(field), self._records))

    def column(self, field: str, dtype: DTypeLike) -> Array:
        """`values` as an (N,) array, in which a null is NaN or False."""
        return np.fromiter(map(attrgetter(field), self._records), dtype, len(self._records))

    def matrix(self, field: str, width: int) -> Array:
        """(N, width) floats from a field that is a record of that many numbers."""
        rows = map(msgspec.structs.astuple, map(attrgetter(field), self._records))
        numbers = itertools.chain.from_iterable(rows)
        return np.fromiter(numbers, np.float64, width * len(self._records)).reshape(-1, width)

    def tabulate(self, build: Callable[[Self], _Table]) -> Annotated[_Table]:
        """The table that `build` makes, or an error that points to the impossible record."""
        try:
            return Annotated(build(self), self._frames)
        except RowError as error:
            number = int(self.frame[error.row])
            place = error.row - np.searchsorted(self.frame, number)
            raise self._error(number, f"{error.problem} - at `$[{place}]`") from None
        except (InputError, OverflowError) as error:
            raise InputError(f"{self._path}: {error}; mend or remove that record") from None

    def _error(self, number: int, problem: str) -> InputError:
        key = self._keys[number]
        return InputError(
            f"{self._path}, frame {key} from line {line_of(self._path, key)}: {problem}; "
            "mend or remove that record"
        )
