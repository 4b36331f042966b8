"""Lines in the plane, and coordinates that follow them."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from devkit._compiled import compiled
from devkit.errors import InputError
from devkit.geometry.arrays import Floats, Ints, Mask, coordinates
from devkit.maps.ragged import Ragged


@dataclass(frozen=True, eq=False, repr=False)
class Polylines(Ragged):
    """N lines, each (n, 2) metres and of some length. A point may be repeated.

    Curvilinear coordinates are (offset, along): metres to the left of a line, and metres along it
    from its start. Methods take (N, ..., 2) points, those of each line in turn, or any (..., 2)
    points if there is only one line.
    """

    @cached_property
    def lengths(self) -> Floats:
        """(N,) metres."""
        return np.bincount(self.owner, self._steps, len(self)).astype(np.float64)

    def to_curvilinear(self, xy: ArrayLike, *, extend: bool = False) -> Floats:
        """(offset, along) of points, by the nearest place on their line.

        Past an end, the overshoot counts as offset. With `extend` the line goes straight on
        instead, so that `from_curvilinear` gives such a point back.
        """
        lines, points = self._without_repeats, self._by_line(xy)
        found = np.full(points.shape, np.nan)
        _project(lines.values, lines.starts, lines._steps, points, extend, found)
        return found.reshape(np.shape(xy))

    def from_curvilinear(self, offset_along: ArrayLike) -> Floats:
        """The points at (offset, along). A line goes straight on past its ends."""
        lines, places = self._without_repeats, self._by_line(offset_along)
        found = np.empty(places.shape)
        _place(lines.values, lines.starts, lines._steps, places, found)
        return found.reshape(np.shape(offset_along))

    def resampled(self, count: int) -> Floats:
        """(N, count, 2) points evenly spaced along each line, from end to end."""
        places = np.zeros((len(self), count, 2))
        places[..., 1] = np.outer(self.lengths, np.linspace(0, 1, count))
        return self.from_curvilinear(places)

    def widened(self, width: float) -> "Polylines":
        """A closed outline round each line: up its left side and back down its right."""
        lines = self._without_repeats
        at, owner = np.arange(len(lines.values)), lines.owner
        first, last = lines.starts[owner], lines.starts[owner + 1] - 1
        ahead = lines.values[np.minimum(at + 1, last)] - lines.values[np.maximum(at - 1, first)]
        heading = np.arctan2(ahead[:, 1], ahead[:, 0])
        left = width / 2 * np.column_stack([-np.sin(heading), np.cos(heading)])
        outlines = Polylines.from_counts(
            np.empty((2 * len(at) + len(self), 2)), 2 * lines.counts + 1
        )
        outlines.values[outlines.starts[owner] + at - first] = lines.values + left
        outlines.values[outlines.starts[owner + 1] - 2 - (at - first)] = lines.values - left
        outlines.values[outlines.starts[1:] - 1] = outlines.values[outlines.starts[:-1]]
        return outlines

    def encloses(self, lines: Ints, xy: Floats) -> Mask:
        """(M,) whether each of (M, 2) points is inside the closed line that `lines` gives it."""
        return _enclosed(self.values, self.starts, lines, xy)

    @cached_property
    def _steps(self) -> Floats:
        """(P,) metres to each point from the one before; 0 for the first of a line."""
        steps = np.hypot(*np.diff(self.values, axis=0, prepend=self.values[:1]).T)
        steps[self.starts[:-1][self.counts > 0]] = 0
        return np.asarray(steps)

    @cached_property
    def _without_repeats(self) -> "Polylines":
        if self.values.shape[1:] != (2,) or not np.all(self.lengths > 0):
            raise InputError("a line needs two or more distinct points (x, y), and no NaN")
        moves = self._steps > 0
        moves[self.starts[:-1]] = True
        return Polylines(self.values.astype(np.float64), self.starts).where(moves)

    def _by_line(self, points: ArrayLike) -> Floats:
        """(N, M, 2)."""
        array = np.ascontiguousarray(coordinates(points, 2, "points"), np.float64)
        if len(self) != 1 and array.shape[:-1][:1] != (len(self),):
            raise InputError(
                f"{len(self)} lines need points of shape ({len(self)}, ..., 2), not {array.shape}"
            )
        return array.reshape(len(self), array.size // (2 * len(self) or 1), 2)


@compiled
def _project(
    vertices: Floats, starts: Ints, steps: Floats, points: Floats, extend: bool, out: Floats
) -> None:
    for line in range(len(points)):
        first, last = starts[line] + 1, starts[line + 1] - 1
        for at in range(points.shape[1]):
            nearest, behind = math.inf, 0.0
            for end in range(first, last + 1):
                dx = (vertices[end, 0] - vertices[end - 1, 0]) / steps[end]
                dy = (vertices[end, 1] - vertices[end - 1, 1]) / steps[end]
                x = points[line, at, 0] - vertices[end - 1, 0]
                y = points[line, at, 1] - vertices[end - 1, 1]
                ahead, left = x * dx + y * dy, y * dx - x * dy
                foot = min(max(ahead, 0.0), steps[end])
                squared = (ahead - foot) * (ahead - foot) + left * left
                if squared < nearest:
                    nearest, offset = squared, math.copysign(math.sqrt(squared), left)
                    if extend and (end == first if ahead < 0 else end == last):
                        offset, foot = left, ahead
                    out[line, at, 0], out[line, at, 1] = offset, behind + foot
                behind += steps[end]


@compiled
def _place(vertices: Floats, starts: Ints, steps: Floats, places: Floats, out: Floats) -> None:
    for line in range(len(places)):
        for at in range(places.shape[1]):
            left, ahead, end = places[line, at, 0], places[line, at, 1], starts[line] + 1
            while ahead > steps[end] and end < starts[line + 1] - 1:
                ahead, end = ahead - steps[end], end + 1
            dx = (vertices[end, 0] - vertices[end - 1, 0]) / steps[end]
            dy = (vertices[end, 1] - vertices[end - 1, 1]) / steps[end]
            out[line, at, 0] = vertices[end - 1, 0] + ahead * dx - left * dy
            out[line, at, 1] = vertices[end - 1, 1] + ahead * dy + left * dx


@compiled
def _enclosed(vertices: Floats, starts: Ints, lines: Ints, points: Floats) -> Mask:
    """A point is inside if a ray from it along +x crosses an odd number of edges."""
    inside = np.zeros(len(lines), np.bool_)
    for at, line in enumerate(lines):
        for end in range(starts[line] + 1, starts[line + 1]):
            x0, y0 = vertices[end - 1, 0] - points[at, 0], vertices[end - 1, 1] - points[at, 1]
            x1, y1 = vertices[end, 0] - points[at, 0], vertices[end, 1] - points[at, 1]
            if (y0 > 0) != (y1 > 0) and (x0 * y1 - x1 * y0) / (y1 - y0) > 0:
                inside[at] = not inside[at]
    return inside
