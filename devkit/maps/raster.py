"""A value for every square metre."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from devkit._compiled import compiled
from devkit.geometry.arrays import Array, Floats


@dataclass(frozen=True, eq=False)
class Raster:
    """Cells of 1 m, centred on whole metres. A point halfway between two goes to the even one.

    Attributes:
        values: (rows, columns) floats or booleans; y grows with the row and x with the column.
        origin: The x and y of the first cell.
    """

    values: Array
    origin: tuple[int, int]

    def at(self, xy: Floats) -> Array:
        """(...,) the value under (..., 2) points; NaN or False off the raster."""
        outside = False if self.values.dtype == bool else np.nan
        found = np.full(xy.shape[:-1], outside, self.values.dtype)
        _look_up(self.values, *self.origin, xy.reshape(-1, 2), found.reshape(-1))
        return found

    def grown(self, metres: int) -> Self:
        """A boolean raster that is also True within this distance of its True cells."""
        import cv2

        disc = np.hypot(*np.mgrid[-metres : metres + 1, -metres : metres + 1]) <= metres
        grown = cv2.dilate(self.values.view(np.uint8), disc.view(np.uint8))
        return replace(self, values=grown.view(bool))


@compiled
def _look_up(values: Array, left: int, bottom: int, xy: Floats, out: Array) -> None:
    for at in range(len(xy)):
        column, row = np.rint(xy[at, 0]) - left, np.rint(xy[at, 1]) - bottom
        if 0 <= row < values.shape[0] and 0 <= column < values.shape[1]:
            out[at] = values[int(row), int(column)]
