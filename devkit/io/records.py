"""Decoded JSON records, taken apart into columns."""

import itertools
import struct
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np
from numpy.typing import DTypeLike

from devkit.geometry.arrays import Array, Ints
from devkit.io.documents import Record


@dataclass(frozen=True)
class Records:
    """Decoded records, to be taken apart into columns, and (N,) the frame of each."""

    items: list[Record]
    frame: Ints

    def values(self, field: str) -> list[Any]:
        """One field of every record; a dot reaches into a nested record."""
        return list(map(attrgetter(field), self.items))

    def column(self, field: str, dtype: DTypeLike) -> Array:
        """`values` as an (N,) array, in which a null is NaN or False."""
        return np.fromiter(map(attrgetter(field), self.items), dtype, len(self.items))

    def matrix(self, field: str, width: int) -> Array:
        """(N, width) floats from a field that is a record of that many numbers."""
        rows = map(msgspec.structs.astuple, map(attrgetter(field), self.items))
        packed = itertools.starmap(struct.Struct(f"{width}d").pack, rows)  # Faster than fromiter.
        return np.frombuffer(b"".join(packed)).reshape(-1, width)
