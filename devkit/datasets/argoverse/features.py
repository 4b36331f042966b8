"""What the Argoverse paper's forecasters are given: normalised tracks, social and map features."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from devkit._compiled import compiled
from devkit.datasets.argoverse.scenarios import OBSERVED_STEPS, Scenarios
from devkit.errors import InputError
from devkit.geometry.arrays import Floats, Ints, coordinates
from devkit.maps.city import CityMap
from devkit.maps.polylines import Polylines

_NEIGHBOURHOOD = 50.0
_CORRIDOR = 5.0  # Metres to either side of the line of travel.
_NOBODY = 100.0  # The distance given where nobody is ahead or behind.


class AgentFrames(NamedTuple):
    """For each track, axes in which it starts at the origin and is last observed on +x.

    Attributes:
        origin: (..., 2) metres in the world frame.
        heading: (...,) radians of the x axis; 0 for a track that ends where it began.
    """

    origin: Floats
    heading: Floats

    @classmethod
    def of(cls, observed: ArrayLike) -> "AgentFrames":
        """From the observed part of (..., T, 2) tracks."""
        xy = coordinates(observed, 2, "tracks")
        x, y = np.moveaxis(xy[..., -1, :] - xy[..., 0, :], -1, 0)
        return cls(xy[..., 0, :], np.arctan2(y, x))

    def normalise(self, xy: ArrayLike) -> Floats:
        """World points in these axes. Each track may have any number: (S, K, T, 2), say."""
        points, origin, turn = self._as_complex(xy)
        return _as_pairs((points - origin) / turn)

    def restore(self, xy: ArrayLike) -> Floats:
        """The inverse of `normalise`."""
        points, origin, turn = self._as_complex(xy)
        return _as_pairs(points * turn + origin)

    def _as_complex(self, xy: ArrayLike) -> tuple[Floats, Floats, Floats]:
        points, tracks = coordinates(xy, 2, "points") @ [1, 1j], np.shape(self.heading)
        if points.shape[: len(tracks)] != tracks:
            raise InputError(f"points must start with the shape {tracks}, not {np.shape(xy)}")
        shape = tracks + (1,) * (points.ndim - len(tracks))
        origin, turn = self.origin @ [1, 1j], np.exp(1j * self.heading)
        return points, np.reshape(origin, shape), np.reshape(turn, shape)


def _as_pairs(points: Floats) -> Floats:
    return np.stack([points.real, points.imag], axis=-1)


def social_features(scenarios: Scenarios) -> Floats:
    """(S, 20, 3) at each observed step: metres to a neighbour ahead and behind, and their count.

    A neighbour is any track seen within 50 m of the agent. The distances are to the nearest within
    5 m of the line of the agent's latest movement; with nobody there, they are 100 m.
    """
    if not scenarios.is_whole:
        raise InputError("social features need the other tracks; read them with others=True")
    observed = np.ascontiguousarray(scenarios.observed)
    features = np.full((*observed.shape[:2], 3), (_NOBODY, _NOBODY, 0))
    av = np.ascontiguousarray(scenarios.av)
    _add_neighbours(observed, av, np.arange(len(av) + 1), features)
    _add_neighbours(observed, scenarios.others.values, scenarios.others.starts, features)
    return features


@compiled
def _add_neighbours(agents: Floats, tracks: Floats, starts: Ints, features: Floats) -> None:
    for scenario, agent in enumerate(agents):
        dx = dy = math.nan  # An agent that has not moved has nobody ahead or behind.
        for step in range(len(agent)):
            later = min(max(step, 1), len(agent) - 1)
            east, north = agent[later] - agent[later - 1]
            if east or north:
                dx, dy = east / math.hypot(east, north), north / math.hypot(east, north)
            found = features[scenario, step]
            for track in range(starts[scenario], starts[scenario + 1]):
                x = tracks[track, step, 0] - agent[step, 0]
                y = tracks[track, step, 1] - agent[step, 1]
                distance = math.sqrt(x * x + y * y)
                if distance < _NEIGHBOURHOOD:
                    found[2] += 1
                    if abs(y * dx - x * dy) < _CORRIDOR:
                        side = 0 if x * dx + y * dy > 0 else 1
                        found[side] = min(found[side], distance)


class MapFeatures(NamedTuple):
    """R centerlines, and the agents' tracks as seen from them.

    Attributes:
        scenario: (R,) sorted; the row of the scenario that each centerline is for.
        centerlines: Their `from_curvilinear` turns forecasts back into world points.
        offset_along: (R, T, 2) metres to the left of each centerline, and along it.
    """

    scenario: Ints
    centerlines: Polylines
    offset_along: Floats


def map_features(
    scenarios: Scenarios, maps: Mapping[str, CityMap], *, oracle: bool = False
) -> MapFeatures:
    """Each agent's observed track on every candidate centerline.

    With `oracle`, it is the whole track on the one candidate that fits it best. That looks at the
    future, so it is for training.
    """
    tracks = scenarios.agent if oracle else scenarios.observed
    owners, lines = [], []
    for name in dict.fromkeys(scenarios.city):
        city, rows = maps[name], np.flatnonzero(scenarios.city == name)
        if oracle:
            routes = city.oracle_routes(tracks[rows], OBSERVED_STEPS)
        else:
            routes = city.candidate_routes(tracks[rows])
        owners.append(rows[routes.track])
        lines.append(routes.centerlines)
    owner = np.concatenate(owners)
    order = np.argsort(owner, kind="stable")
    centerlines = Polylines.concatenate(lines).take(order)
    return MapFeatures(owner[order], centerlines, centerlines.to_curvilinear(tracks[owner[order]]))
