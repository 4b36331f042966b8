"""The lanes of a city, and which of them are at a point."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from devkit._compiled import compiled
from devkit.errors import NotAvailableError
from devkit.geometry.arrays import Array, Floats, Ints, Mask, find, ratio
from devkit.maps.polylines import Polylines
from devkit.maps.ragged import Ragged

if TYPE_CHECKING:
    from scipy.spatial import KDTree

_SAMPLES = 50  # On each centerline, for finding the nearest.
_CONFIDENT_RANGE = 5.0


class Nearest(NamedTuple):
    """The nearest centerline to each of some points.

    Attributes:
        lane: (...,) its row in `Lanes`; −1 for a point that is NaN.
        distance: (...,) metres to the nearest of 50 points evenly spaced along it.
        direction: (..., 2) unit vector of travel there.
    """

    lane: Ints
    distance: Floats
    direction: Floats

    @property
    def confidence(self) -> Floats:
        """(...,) 1 on the centerline, falling to 0 at 5 m from it."""
        return np.asarray(np.fmax(1 - self.distance / _CONFIDENT_RANGE, 0))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Lanes:
    """Parallel arrays with a row for each lane. Links and queries name lanes by their rows.

    Attributes:
        id: (L,) the map's own ids.
        centerlines: In driving order.
        bounds: (L, 4) least x and y, then greatest x and y, of each centerline.
        successors: The lanes that each leads into.
        predecessors: The lanes that lead into each.
        left: (L,) the neighbour on that side, or −1. It may run the other way.
        right: (L,) likewise.
        turn: (L,) "left", "right" or "none".
        is_intersection: (L,) whether it lies in one.
        has_traffic_control: (L,) whether a light or sign governs it.
        width: Metres taken for every lane.
    """

    id: Ints
    centerlines: Polylines
    bounds: Floats
    successors: Ragged
    predecessors: Ragged
    left: Ints
    right: Ints
    turn: Array
    is_intersection: Mask
    has_traffic_control: Mask
    width: float

    def __len__(self) -> int:
        return len(self.id)

    def __repr__(self) -> str:
        return f"Lanes({len(self)} rows)"

    def rows(self, ids: ArrayLike) -> Ints:
        """The rows of the lanes with these ids."""
        rows = find(self.id, np.asarray(ids))
        if len(unknown := np.asarray(ids)[rows < 0]):
            raise NotAvailableError(f"the map has no lane {unknown[0]}; is it of another city?")
        return rows

    @cached_property
    def polygons(self) -> Polylines:
        """Closed outlines. They are estimates: each centerline, widened to `width`."""
        return self.centerlines.widened(self.width)

    def run_alike(self, lanes: ArrayLike, others: ArrayLike) -> Mask:
        """Whether each of `lanes` heads within 90° of its match in `others`; False for a −1."""
        points, starts = self.centerlines.values, self.centerlines.starts
        chords = np.vstack([points[starts[1:] - 1] - points[starts[:-1]], (0, 0)])
        return np.asarray((chords[np.asarray(lanes)] * chords[np.asarray(others)]).sum(-1) > 0)

    def joined(self, routes: Ragged) -> Polylines:
        """One centerline for each list of lanes. The point at which two meet comes twice."""
        pieces = self.centerlines.take(routes.values)
        return Polylines(pieces.values, pieces.starts[routes.starts])

    def near(self, xy: Floats, radius: ArrayLike) -> Ragged:
        """For each of (N, 2) points, the lanes whose `bounds` are within `radius` in x and y."""
        order, bounds = self._from_west
        reach = np.full(len(xy), radius, np.float64)
        widest = np.max(bounds[:, 2] - bounds[:, 0])
        firsts = np.searchsorted(bounds[:, 0], xy[:, 0] - reach - widest - 1)
        return Ragged(*_touching(bounds, order, firsts, xy, reach))

    def containing(self, xy: Floats) -> Ragged:
        """For each of (N, 2) points, the lanes whose polygon it is in."""
        near = self.near(xy, self.width)
        return near.where(self.polygons.encloses(near.values, xy[near.owner]))

    def nearest(self, xy: Floats) -> Nearest:
        """The nearest centerline to (..., 2) points, whichever way it runs."""
        known = np.isfinite(xy).all(axis=-1)
        points, samples = xy[known], self._samples.data
        distance, at = self._samples.query(points)
        lane, place = np.divmod(at, _SAMPLES)
        before, after = samples[at - (place > 0)], samples[at + (place < _SAMPLES - 1)]
        is_past = np.hypot(*(after - points).T) < np.hypot(*(before - points).T)
        start = at - np.where(place % (_SAMPLES - 1), ~is_past, place > 0)
        step = samples[start + 1] - samples[start]
        found = Nearest(
            np.full(known.shape, -1), np.full(known.shape, np.nan), np.full(xy.shape, np.nan)
        )
        found.lane[known], found.distance[known] = lane, distance
        found.direction[known] = ratio(step, np.hypot(*step.T)[:, np.newaxis])
        return found

    @cached_property
    def _from_west(self) -> tuple[Ints, Floats]:
        order = np.argsort(self.bounds[:, 0])
        return order, self.bounds[order]

    @cached_property
    def _samples(self) -> "KDTree":
        from scipy.spatial import KDTree

        points = self.centerlines.resampled(_SAMPLES).reshape(-1, 2)
        return KDTree(points, leafsize=32, balanced_tree=False)


@compiled
def _touching(
    bounds: Floats, lanes: Ints, firsts: Ints, xy: Floats, reach: Floats
) -> tuple[Ints, Ints]:
    """The values and starts of a `Ragged`. `bounds` are sorted by their least x."""
    found, starts = [np.int64(0) for _ in range(0)], np.zeros(len(xy) + 1, np.int64)
    for point in range(len(xy)):
        west, east = xy[point, 0] - reach[point], xy[point, 0] + reach[point]
        south, north = xy[point, 1] - reach[point], xy[point, 1] + reach[point]
        for at in range(firsts[point], len(bounds)):
            if bounds[at, 0] > east:
                break
            if (bounds[at, 2] >= west) & (bounds[at, 1] <= north) & (bounds[at, 3] >= south):
                found.append(lanes[at])
        starts[point + 1] = len(found)
    values = np.array(found)
    for point in range(len(xy)):
        values[starts[point] : starts[point + 1]].sort()
    return values, starts
