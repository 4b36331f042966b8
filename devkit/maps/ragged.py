"""Lists of unequal length, kept in one array."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from devkit.geometry.arrays import Array, Ints, Mask, ranges


@dataclass(frozen=True, eq=False, repr=False)
class Ragged:
    """N lists, end to end. `ragged[i]` is one of them, as an array.

    Attributes:
        values: (P, ...) the items of every list in turn.
        starts: (N + 1,) where each list begins, and where the last one ends.
    """

    values: Array
    starts: Ints

    @classmethod
    def from_counts(cls, values: Array, counts: ArrayLike) -> Self:
        """From the items, and (N,) how many of them each list has."""
        return cls(values, np.append(0, np.cumsum(counts, dtype=np.int64)))

    @classmethod
    def of(cls, lists: Sequence[Array]) -> Self:
        """From one or more arrays."""
        return cls.from_counts(np.concatenate(lists), [len(items) for items in lists])

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """The lists of one or more in turn."""
        counts = np.concatenate([part.counts for part in parts])
        return cls.from_counts(np.concatenate([part.values for part in parts]), counts)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int) -> Array:
        row = range(len(self))[row]
        return self.values[self.starts[row] : self.starts[row + 1]]

    def __iter__(self) -> Iterator[Array]:
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({len(self)} lists, values of shape {self.values.shape})"

    @property
    def counts(self) -> Ints:
        """(N,) the length of each list."""
        return np.diff(self.starts)

    @property
    def owner(self) -> Ints:
        """(P,) the list that each item is in."""
        return np.repeat(np.arange(len(self)), self.counts)

    def take(self, rows: ArrayLike) -> Self:
        """Some of the lists, by index, in the order given."""
        chosen = np.asarray(rows, np.int64).ravel()
        firsts = self.starts[:-1][chosen]
        counts = self.starts[1:][chosen] - firsts
        return self.from_counts(self.values[ranges(firsts, counts)[1]], counts)

    def where(self, keep: Mask) -> Self:
        """The same lists with only some of the (P,) items."""
        return type(self)(self.values[keep], np.append(0, keep.cumsum())[self.starts])

    def tolist(self) -> list[list[int]]:
        """Lists of whole numbers as Python's own."""
        items = self.values.tolist()
        return [items[start:stop] for start, stop in itertools.pairwise(self.starts.tolist())]
