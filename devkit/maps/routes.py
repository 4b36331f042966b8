"""Routes through the lanes, and which of them a vehicle may be on.

The rules and their figures are those of the Argoverse API, so that its features are reproduced.
"""

import itertools
from collections import defaultdict
from typing import NamedTuple, TypeAlias

import numpy as np

from devkit.errors import InputError
from devkit.geometry.arrays import Floats, Ints
from devkit.maps.lanes import Lanes
from devkit.maps.polylines import Polylines
from devkit.maps.ragged import Ragged

Route: TypeAlias = tuple[int, ...]

MOST_ROUTES = 1_000_000

_SEED_RADII = 2.5, 5, 10, 20, 40, 80
_STANDSTILL = 2.0  # Metres of displacement below which any route will do.
_LENGTH_MARGIN = 2.0  # Metres by which progress along a route may differ from a track's length.
_PROGRESS_MARGIN = 1.0  # Metres within which two routes make the same progress.


class Routes(NamedTuple):
    """R routes for some tracks.

    Attributes:
        track: (R,) sorted; the track that each route is for.
        lanes: The lanes of each route, in driving order.
        centerlines: Their centerlines, joined.
    """

    track: Ints
    lanes: Ragged
    centerlines: Polylines

    def take(self, rows: Ints) -> "Routes":
        """Some of the routes."""
        return Routes(self.track[rows], self.lanes.take(rows), self.centerlines.take(rows))


class Graph:
    """The links between lanes, as plain lists, which are the quickest to follow one at a time."""

    def __init__(self, lanes: Lanes) -> None:
        self._links = lanes.successors.tolist(), lanes.predecessors.tolist()
        self._lengths = lanes.centerlines.lengths.tolist()

    def walk(self, lane: int, metres: float, backwards: bool) -> list[Route]:
        """Every route from a lane, depth first, until the lanes it adds are over `metres` long."""
        links, routes = self._links[backwards], list[Route]()
        waiting: list[tuple[Route, float]] = [((lane,), 0.0)]
        while waiting:
            route, covered = waiting.pop()
            if covered <= metres and (onward := links[route[-1]]):
                waiting += [((*route, to), covered + self._lengths[to]) for to in onward[::-1]]
            else:
                routes.append(route[::-1] if backwards else route)
                _check_count(len(routes), metres)
        return routes

    def through(self, seeds: list[int], metres: float) -> list[Route]:
        """The routes that reach so far either way from any of some lanes, without overlaps."""
        routes: list[Route] = []
        for seed in seeds:
            pasts, futures = self.walk(seed, metres, True), self.walk(seed, metres, False)
            _check_count(len(routes) + len(pasts) * len(futures), metres)
            routes += [past + future[1:] for past in pasts for future in futures]
        return _without_overlaps(routes)


def candidates(lanes: Lanes, graph: Graph, tracks: Floats) -> Routes:
    """The routes that each of (N, T, 2) tracks may be on; at least one each."""
    displacement = np.hypot(*(tracks[:, -1] - tracks[:, 0]).T)
    seeds, origins = _seeds(lanes, tracks[:, -1]), lanes.containing(tracks[:, 0])
    by_track = [
        [_starting_in(origin, route) for route in graph.through(seed, 2 * metres)]
        for seed, origin, metres in zip(
            seeds.tolist(), origins.tolist(), displacement.tolist(), strict=True
        )
    ]
    listed = list(itertools.chain.from_iterable(by_track))
    paths = Ragged.from_counts(
        np.fromiter(itertools.chain.from_iterable(listed), np.int64), list(map(len, listed))
    )
    rows = Ragged.from_counts(np.arange(len(listed)), list(map(len, by_track)))
    routes = Routes(rows.owner, paths, lanes.joined(paths))

    progress = _progress(routes.centerlines.to_curvilinear(tracks[:, [0, -1]][routes.track]))
    fits = np.abs(progress - _smoothed_length(tracks)[routes.track]) < _LENGTH_MARGIN
    fits |= displacement[routes.track] < _STANDSTILL
    for track in np.flatnonzero(rows.where(fits).counts == 0).tolist():
        fits[rows[track][_farthest(progress[rows[track]].tolist())]] = True
    return routes.take(np.flatnonzero(fits))


def oracle(routes: Routes, tracks: Floats) -> Routes:
    """For each track, the route that it keeps closest to, of those that it gets far along."""
    places = routes.centerlines.to_curvilinear(tracks[routes.track])
    strays, progress = np.abs(places[..., 0]).max(axis=1), _progress(places).tolist()
    bars: defaultdict[int, float] = defaultdict(lambda: -np.inf)
    for row, track in enumerate(routes.track.tolist()):
        if progress[row] > bars[track] - _PROGRESS_MARGIN:
            bars[track] = progress[row]
        else:
            strays[row] = np.inf
    order = np.lexsort((strays, routes.track))
    return routes.take(order[np.unique(routes.track, return_index=True)[1]])


def _seeds(lanes: Lanes, xy: Floats) -> Ragged:
    """The lanes round each point, within the least of the radii that finds any."""
    radius, lost = np.zeros(len(xy)), np.arange(len(xy))
    for metres in _SEED_RADII:
        radius[lost] = metres
        lost = lost[lanes.near(xy[lost], metres).counts == 0]
    if len(lost):
        raise InputError(
            f"no lane is within {_SEED_RADII[-1]} m of {xy[lost[0]].tolist()}, where a track ends"
        )
    return lanes.near(xy, radius)


def _check_count(routes: int, metres: float) -> None:
    if routes > MOST_ROUTES:
        raise InputError(f"over {MOST_ROUTES:,} routes reach {metres:.0f} m, which is the limit")


def _without_overlaps(routes: list[Route]) -> list[Route]:
    """In turn, each route that is left removes those inside it and those that carry it on."""
    starting_in = defaultdict(set)
    for row, route in enumerate(routes):
        starting_in[route[0]].add(row)
    for row, route in enumerate(routes):
        if row in starting_in[route[0]]:
            members = set(route)
            for lane in starting_in.keys() & members:
                is_later = lane in route[1:]
                starting_in[lane] -= {
                    other
                    for other in starting_in[lane] - {row}
                    if members.issuperset(routes[other])
                    or (is_later and route[-1] in routes[other][:-1])
                }
    return [route for row, route in enumerate(routes) if row in starting_in[route[0]]]


def _starting_in(lanes: list[int], route: Route) -> Route:
    """The route from the first of its lanes that is among `lanes`, or else all of it."""
    return next((route[at:] for at, lane in enumerate(route) if lane in lanes), route)


def _progress(places: Floats) -> Floats:
    return places[:, -1, 1] - places[:, 0, 1]


def _smoothed_length(tracks: Floats) -> Floats:
    """(N,) metres along each track, once its y is fitted by a parabola in its x."""
    x, y = np.moveaxis(tracks - tracks.mean(axis=1, keepdims=True), -1, 0)
    powers = x[..., np.newaxis] ** np.arange(3)
    fitted = (powers @ (np.linalg.pinv(powers) @ y[..., np.newaxis]))[..., 0]
    return np.asarray(np.hypot(np.diff(x), np.diff(fitted)).sum(axis=1))


def _farthest(progress: list[float]) -> list[int]:
    """The routes that get about as far as the best before them; a clearly better one restarts."""
    kept, best = list[int](), -np.inf
    for row, metres in enumerate(progress):
        if metres > best + _PROGRESS_MARGIN:
            kept = []
        if metres > best - _PROGRESS_MARGIN:
            kept, best = [*kept, row], max(best, metres)
    return kept
