"""The Argoverse paper's forecasters that need no network: each turns scenarios into forecasts."""

import math
from collections.abc import Mapping

import numpy as np
from scipy.spatial import KDTree

from devkit._compiled import compiled, inner
from devkit.datasets.argoverse.features import AgentFrames, map_features
from devkit.datasets.argoverse.scenarios import FUTURE_STEPS, OBSERVED_STEPS, Scenarios
from devkit.errors import InputError
from devkit.geometry.arrays import Array, Floats, Ints, Mask
from devkit.maps.city import CityMap
from devkit.metrics.forecasting import Forecasts, top_guesses

_NEIGHBOURS = 32  # Looked up for each track, or for each of its routes.
_COMPARED_STEPS = [0, 7, 13, 16]
_SCALE = 1.0  # Metres between two pasts at which a neighbour's weight is halved.
_MOST_FUTURES = 640  # Weighed against each other, however many routes an agent has.
_BATCH = 256  # Scenarios whose neighbours are in memory at once.


def constant_velocity(scenarios: Scenarios) -> Forecasts:
    """One guess for each agent, which repeats its mean observed step."""
    return Forecasts(_carried_on(_observed(scenarios)), scenarios.id)


class NearestNeighbours:
    """Gives an agent the futures of the training tracks whose past is most like its own.

    Pasts are compared in each track's own axes. A neighbour lends the way that it strayed from
    constant velocity, and weighs more the nearer it is. The guesses are those of the lent futures
    that best stand for them all, and a guess's probability is the weight that it stands for.

    Args:
        train: Scenarios with their futures.
        guesses: The most to make for one scenario.
        lanes: Maps by city. With them, tracks are compared and continued along each of their
            candidate centerlines instead.
        driveable: Maps by city. With them, a future that leaves the driveable area is dropped,
            unless all of the agent's do.
    """

    def __init__(
        self,
        train: Scenarios,
        *,
        guesses: int = 6,
        lanes: Mapping[str, CityMap] | None = None,
        driveable: Mapping[str, CityMap] | None = None,
    ) -> None:
        if guesses < 1:
            raise InputError(f"guesses must be at least 1, not {guesses}")
        if (steps := train.future.shape[1]) != FUTURE_STEPS:
            raise InputError(
                f"the training scenarios have {steps} future steps, not {FUTURE_STEPS}; "
                "learn from the train split, since the test split has no futures"
            )
        self._guesses, self._lanes, self._driveable = guesses, lanes, driveable
        tracks = np.concatenate([self._in_own_axes(batch) for batch in _batches(train)])
        pasts, futures = np.split(tracks, [OBSERVED_STEPS], axis=1)
        self._pasts, self._strays = KDTree(_described(pasts)), futures - _carried_on(pasts)

    def __call__(self, scenarios: Scenarios) -> Forecasts:
        """Guesses with probabilities, which sum to 1 in each scenario."""
        return Forecasts.concatenate(map(self._forecast, _batches(scenarios)))

    def _in_own_axes(self, train: Scenarios) -> Floats:
        if self._lanes is None:
            return AgentFrames.of(train.observed).normalise(train.agent)
        routes = map_features(train, self._lanes, oracle=True)
        return routes.centerlines.to_curvilinear(train.agent, extend=True)

    def _forecast(self, scenarios: Scenarios) -> Forecasts:
        observed = _observed(scenarios)
        owner: Ints = np.arange(len(scenarios))
        if self._lanes is None:
            frames = AgentFrames.of(observed)
            futures, weight = self._borrow(frames.normalise(observed))
            futures = frames.restore(futures)
        else:
            owner, lines, _ = map_features(scenarios, self._lanes)
            futures, weight = self._borrow(lines.to_curvilinear(observed[owner], extend=True))
            futures = lines.from_curvilinear(futures)
        owner = np.repeat(owner, weight.shape[1])
        futures, weight = futures.reshape(-1, FUTURE_STEPS, 2), weight.ravel()
        is_allowed = np.ones(len(owner), bool)
        if self._driveable is not None:
            is_allowed = _stays_on_road(futures, scenarios.city[owner], self._driveable)
            is_allowed |= np.bincount(owner, is_allowed)[owner] == 0
        rows = top_guesses(np.where(is_allowed, owner, -1), weight, _MOST_FUTURES)
        starts = np.searchsorted(owner[rows], np.arange(len(scenarios) + 1))
        share = _summarise(futures[rows, -1], weight[rows], starts, self._guesses)
        chosen = top_guesses(np.where(share > 0, owner[rows], -1), share, self._guesses)
        return Forecasts(futures[rows[chosen]], scenarios.id[owner[rows[chosen]]], share[chosen])

    def _borrow(self, pasts: Floats) -> tuple[Floats, Floats]:
        """(R, N, 30, 2) futures for (R, 20, 2) pasts, and their (R, N) weights."""
        ranks = np.arange(min(max(_NEIGHBOURS, self._guesses), len(self._strays))) + 1
        distance, neighbour = self._pasts.query(_described(pasts), ranks.tolist())
        futures = _carried_on(pasts)[:, np.newaxis] + self._strays[neighbour]
        return futures, np.asarray(1 / (1 + (distance / _SCALE) ** 2))


def _observed(scenarios: Scenarios) -> Floats:
    if (steps := scenarios.observed.shape[1]) < OBSERVED_STEPS:
        raise InputError(
            f"scenario {scenarios.id[0]} has {steps} steps, but a forecast starts from "
            f"{OBSERVED_STEPS}; download it again"
        )
    return scenarios.observed


def _batches(scenarios: Scenarios) -> list[Scenarios]:
    rows = range(len(scenarios))
    return [Scenarios.of(scenarios[row] for row in rows[at : at + _BATCH]) for at in rows[::_BATCH]]


def _carried_on(pasts: Floats) -> Floats:
    """(N, 30, 2) from (N, 20, 2), at the mean velocity."""
    first, last = pasts[:, :1], pasts[:, -1:]
    steps = np.arange(1, FUTURE_STEPS + 1)[:, np.newaxis]
    return np.asarray(last + (last - first) / (OBSERVED_STEPS - 1) * steps)


def _described(pasts: Floats) -> Floats:
    """(N, 9) where each track was, seen from its end, and the end's first coordinate."""
    last = pasts[:, -1:]
    return np.hstack([(pasts[:, _COMPARED_STEPS] - last).reshape(len(pasts), -1), last[..., 0]])


def _stays_on_road(futures: Floats, city: Array, maps: Mapping[str, CityMap]) -> Mask:
    stays = np.empty(len(futures), bool)
    for name in set(city):
        stays[city == name] = maps[name].is_driveable(futures[city == name]).all(axis=1)
    return stays


@compiled
def _summarise(ends: Floats, weight: Floats, starts: Ints, count: int) -> Floats:
    """(P,) the share of its scenario's weight that each future stands for; 0 unless chosen.

    Each choice is the future that most lowers the expected distance to the nearest chosen end.
    """
    share = np.zeros(len(ends))
    for scenario in range(len(starts) - 1):
        first, size = starts[scenario], starts[scenario + 1] - starts[scenario]
        rows = slice(first, first + size)
        apart, weights = _distances(ends[rows]), weight[rows]
        error, nearest = np.full(size, np.inf), np.zeros(size, np.int64)
        for _ in range(count):
            expected = np.zeros(size)
            for other in range(size):
                for row in range(size):
                    expected[row] += weights[other] * min(error[other], apart[other, row])
            best = expected.argmin()
            for other in range(size):
                if apart[best, other] < error[other]:
                    error[other], nearest[other] = apart[best, other], best
        total = weights.sum()
        for other in range(size):
            share[first + nearest[other]] += weights[other] / total
    return share


@inner
def _distances(xy: Floats) -> Floats:
    apart = np.empty((len(xy), len(xy)))
    for one in range(len(xy)):
        for other in range(len(xy)):
            dx, dy = xy[one, 0] - xy[other, 0], xy[one, 1] - xy[other, 1]
            apart[one, other] = math.sqrt(dx * dx + dy * dy)
    return apart
