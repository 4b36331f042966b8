"""Immutable parallel arrays: what point clouds, boxes and poses have in common."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from devkit.errors import InputError
from devkit.geometry.arrays import Array, Ints, Mask, read_only

MOST_FRAMES, MOST_BOXES_PER_FRAME = 1_000_000, 10_000
LARGEST = 1e30
"""No column reaches this, so that no area or volume overflows."""


class RowError(InputError):
    """One row of a table is impossible. Readers catch this to name the line it came from."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(row, problem)
        self.row, self.problem = row, problem

    def __str__(self) -> str:
        return f"row {self.row}: {self.problem}"


def refuse_rows(bad: Mask, problem: str) -> None:
    """Raise `RowError` for the first row of (N, ...) `bad` that holds a True."""
    if bad.any():
        raise RowError(int(np.argwhere(bad)[0, 0]), problem)


class Column(NamedTuple):
    """What a column must be: its type (None for any) and the shape of one row (−1 for any)."""

    dtype: DTypeLike | None
    shape: tuple[int, ...] = ()

    def convert(self, name: str, values: ArrayLike, rows: int | None) -> Array:
        """A checked copy of `values`. One value stands for every row, once `rows` is known."""
        try:
            given = np.asarray(values)
            with np.errstate(invalid="ignore"):
                array = np.array(given, self.dtype)
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} is not a regular array of numbers: {error}") from None
        if array.shape == (0,):
            array = array.reshape(0, *np.maximum(self.shape, 0).astype(int))
        elif rows is not None and array.shape == self.shape:
            array = np.broadcast_to(array, (rows, *self.shape))
        elif self.shape and array.shape == self.shape:
            array = array[np.newaxis]
        expected = (-1 if rows is None else rows, *self.shape)
        if array.ndim != len(expected) or any(
            size not in (-1, found) for size, found in zip(expected, array.shape, strict=True)
        ):
            wanted = str(expected).replace("-1", "N")
            raise InputError(f"{name} must have shape {wanted}, not {given.shape}")
        if (
            array.dtype.kind == "f"
            and not -LARGEST < array.min(initial=0) <= array.max(initial=0) < LARGEST
        ):
            refuse_rows(~(np.abs(array) < LARGEST), f"{name} is NaN, or beyond ±{LARGEST:g}")
        if array.dtype.kind in "iu" and given.dtype.kind == "f":
            refuse_rows(array != given, f"{name} is not a whole number")
        return array


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Table:
    """Read-only arrays with one row for each item, sliced together by `table[rows]`.

    `rows` is a mask, a slice, an index or an array of indices. A column that the source does not
    have is None.

    Attributes:
        attributes: Further columns by name: whatever else the dataset knows of each row.
    """

    attributes: Mapping[str, Array] = field(default_factory=dict)

    _schema: ClassVar[Mapping[str, Column]]
    """The named columns. The first is required and gives the length."""

    def __post_init__(self) -> None:
        self._settle(dict(vars(self)), unchecked=vars(self).keys())

    def _settle(self, state: dict[str, Any], unchecked: Collection[str]) -> None:
        """Take on a state, after checking and copying the named parts of it."""
        rows = None
        for name, column in self._schema.items():
            if state[name] is None and self.__dataclass_fields__[name].default is not None:
                raise InputError(f"{type(self).__name__} needs {name}")
            if state[name] is not None and (
                name in unchecked or rows not in (None, len(state[name]))
            ):
                state[name] = column.convert(name, state[name], rows)
            rows = len(state[name]) if rows is None else rows
        if "attributes" in unchecked:
            state["attributes"] = {name: np.array(v) for name, v in state["attributes"].items()}
        for name, values in state["attributes"].items():
            if values.shape[:1] != (rows,):
                raise InputError(f"attribute {name!r} needs {rows} rows, not shape {values.shape}")
        self.__setstate__(state)
        self._check()

    def _check(self) -> None:
        """Refuse what this kind of table cannot hold."""

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "attributes": dict(self.attributes)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, attributes=MappingProxyType(state["attributes"]))
        for values in (*self._columns().values(), *self.attributes.values()):
            read_only(values)

    def __len__(self) -> int:
        return len(getattr(self, next(iter(self._schema))))

    def __getitem__(self, rows: int | slice | ArrayLike) -> Self:
        if not isinstance(rows, slice):
            rows = np.atleast_1d(rows)
            if rows.ndim != 1:
                raise InputError(f"a table is indexed by rows alone, not by shape {rows.shape}")
            rows = rows if rows.size else rows.astype(int)
        return self._rebuilt(
            **{name: values[rows] for name, values in self._columns().items()},
            attributes={name: values[rows] for name, values in self.attributes.items()},
        )

    def __iter__(self) -> Iterator[Self]:
        return (self[row : row + 1] for row in range(len(self)))

    def __repr__(self) -> str:
        settings = [f"{name}={value!r}" for name, value in self._settings().items()]
        attributes = f"; attributes: {', '.join(self.attributes)}" if self.attributes else ""
        heading = ", ".join([f"{len(self)} rows", *settings])
        return f"{type(self).__name__}({heading}; {', '.join(self._columns())}{attributes})"

    def require(self, column: str) -> Array:
        """An optional column, or an error if this table does not have it."""
        if (values := self._columns().get(column)) is None:
            raise InputError(f"{self} needs a {column} column here; add one with .replace()")
        return values

    def replace(self, **changes: Any) -> Self:
        """A copy with some columns or settings changed."""
        if unknown := changes.keys() - vars(self).keys():
            raise TypeError(f"{type(self).__name__} has no {', '.join(sorted(unknown))}")
        table = object.__new__(type(self))
        table._settle(self.__getstate__() | changes, unchecked=changes)
        return table

    def with_attributes(self, **attributes: ArrayLike) -> Self:
        """A copy with these attributes added or changed."""
        table, added = object.__new__(type(self)), {k: np.array(v) for k, v in attributes.items()}
        table._settle(self.__getstate__() | {"attributes": {**self.attributes, **added}}, ())
        return table

    @classmethod
    def concatenate(cls, tables: Iterable[Self]) -> Self:
        """The rows of one or more tables in turn, with the columns that every row has."""
        parts = list(tables)
        if not parts:
            raise InputError("there are no tables to concatenate")
        for part in parts:
            if type(part) is not type(parts[0]) or part._settings() != parts[0]._settings():
                raise InputError(f"cannot concatenate {parts[0]} and {part}; convert one first")
        parts = [part for part in parts if len(part)] or parts[:1]
        columns = _join_shared([part._columns() for part in parts])
        attributes = _join_shared([part.attributes for part in parts])
        return parts[0]._rebuilt(**dict.fromkeys(cls._schema) | columns, attributes=attributes)

    def _columns(self) -> dict[str, Array]:
        return {name: values for name in self._schema if (values := vars(self)[name]) is not None}

    def _settings(self) -> dict[str, object]:
        others = vars(self).keys() - self._schema.keys() - {"attributes"}
        return {name: vars(self)[name] for name in sorted(others)}

    def _rebuilt(self, **changes: Any) -> Self:
        """Like `replace`, but the changes are trusted: neither checked nor copied."""
        table = object.__new__(type(self))
        table.__setstate__(self.__getstate__() | changes)
        return table


def _join_shared(parts: Sequence[Mapping[str, Array]]) -> dict[str, Array]:
    shared = [name for name in parts[0] if all(name in part for part in parts)]
    return {name: np.concatenate([part[name] for part in parts]) for name in shared}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Annotations(Table):
    """A table of labelled or detected objects, for one frame or a whole sequence.

    Attributes:
        frame: (N,) number of the frame that each row belongs to.
        track_id: (N,) identity within the sequence; negative where there is none.
        category: (N,) lower-case class names, such as "pedestrian".
        score: (N,) a detector's confidence.
        ignore: (N,) True where the dataset asks that a label count neither way.
    """

    frame: Ints | None = None
    track_id: Ints | None = None
    category: Array | None = None
    score: Array | None = None
    ignore: Mask | None = None

    _schema: ClassVar[Mapping[str, Column]] = {
        "frame": Column(np.int64),
        "track_id": Column(np.int64),
        "category": Column(object),
        "score": Column(np.float64),
        "ignore": Column(np.bool_),
    }

    def sorted_by_frame(self) -> Self:
        """The same rows in order of frame, and within a frame as they were."""
        frame = self.require("frame")
        return self if np.all(frame[:-1] <= frame[1:]) else self[np.argsort(frame, kind="stable")]

    def identity(self, rows: Ints | slice = slice(None)) -> dict[str, Any]:
        """These five columns of some rows, for making a table of another shape."""
        columns = self._columns()
        return {name: columns[name][rows] for name in Annotations._schema if name in columns}
