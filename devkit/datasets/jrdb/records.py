"""JRDB's files of records by frame: `{"labels": {"000000.jpg": [record, ...], ...}}`."""

import itertools
from collections.abc import Callable
from types import GenericAlias
from typing import TypeVar

import msgspec
import numpy as np

from devkit.datasets.jrdb.layout import frame_number
from devkit.datasets.parts import Annotated
from devkit.errors import InputError
from devkit.geometry.arrays import Ints, read_only
from devkit.geometry.table import Annotations, RowError
from devkit.io.documents import Document, Record, batches, blame
from devkit.io.records import Records

_Table = TypeVar("_Table", bound=Annotations)


class _File(Record, frozen=True):
    labels: dict[str, msgspec.Raw] | None = None
    detections: dict[str, msgspec.Raw] | None = None


def _split_by_frame(document: Document) -> dict[int, tuple[str, msgspec.Raw]]:
    """Each frame's key and undecoded records, in order of frame.

    The key gives the frame. A record's own `file_id` does not: it is two higher in 2022's files.
    """
    file = document.json(_File)
    with blame(document.path):
        if (by_key := file.detections if file.labels is None else file.labels) is None:
            raise InputError('has neither "labels" nor "detections"; is it the right kind of file?')
        frames: dict[int, tuple[str, msgspec.Raw]] = {}
        for key, records in by_key.items():
            if (other := frames.setdefault(frame_number(key), (key, records))[0]) != key:
                raise InputError(f"{other!r} and {key!r} are the same frame; remove one")
    return dict(sorted(frames.items()))


def listed_frames(document: Document) -> Ints:
    """The frames that a file covers."""
    return np.fromiter(_split_by_frame(document), np.int64)


def read_table(
    document: Document, schema: type[Record], build: Callable[[Records], _Table]
) -> Annotated[_Table]:
    """The table that `build` makes of a file's records, or an error that points to a bad one."""
    frames, tables = _split_by_frame(document), [build(Records([], np.empty(0, np.int64)))]

    def error(number: int, problem: object) -> InputError:
        key, _ = frames[number]
        place = f"{document.path}, frame {key} from line {document.line_of(key)}"
        return InputError(f"{place}: {problem}; mend or remove that record")

    decode = msgspec.json.Decoder(GenericAlias(list, schema), strict=False).decode
    for numbers in batches(frames, lambda number: len(frames[number][1])):
        by_frame = []
        for number in numbers:
            try:
                by_frame.append(decode(frames[number][1]))
            except (msgspec.DecodeError, UnicodeDecodeError) as problem:
                raise error(number, problem) from None
        frame = np.repeat(np.array(numbers, np.int64), list(map(len, by_frame)))
        try:
            tables.append(build(Records(list(itertools.chain.from_iterable(by_frame)), frame)))
        except RowError as bad:
            place = bad.row - np.searchsorted(frame, frame[bad.row])
            raise error(frame[bad.row], f"{bad.problem} - at `$[{place}]`") from None
    return Annotated(type(tables[0]).concatenate(tables), read_only(np.fromiter(frames, np.int64)))
