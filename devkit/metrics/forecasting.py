"""Errors of trajectory forecasts that make several guesses."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from devkit.errors import InputError
from devkit.geometry.arrays import Floats, Ints
from devkit.geometry.table import Column, RowError, Table, refuse_rows

_LEAST_PROBABILITY = 0.05  # The p- figures charge no more for a guess than for one this likely.


@dataclass(frozen=True, eq=False, repr=False)
class Forecasts(Table):
    """A row for each guess. Scenarios may differ in their number of guesses.

    Attributes:
        xy: (G, T, 2) metres, at each future step.
        scenario: (G,) id of the scenario.
        probability: (G,) on any scale; they are rescaled within each scenario.
    """

    xy: Floats
    scenario: Ints
    probability: Floats | None = None

    _schema: ClassVar[Mapping[str, Column]] = {
        "xy": Column(np.float64, (-1, 2)),
        "scenario": Column(np.int64),
        "probability": Column(np.float64),
    }

    def _check(self) -> None:
        if self.probability is not None:
            refuse_rows(self.probability < 0, "the probability is negative; is it a logarithm?")

    @classmethod
    def from_arrays(
        cls, ids: ArrayLike, guesses: ArrayLike, probabilities: ArrayLike | None = None
    ) -> Self:
        """From (S,) ids, (S, K, T, 2) guesses and (S, K) probabilities."""
        xy = np.asarray(guesses)
        if xy.ndim != 4 or np.shape(ids) != xy.shape[:1]:
            raise InputError(
                f"guesses must have shape ({np.size(ids)}, K, T, 2) for these ids, not {xy.shape}"
            )
        if probabilities is not None and np.shape(probabilities) != xy.shape[:2]:
            raise InputError(
                f"probabilities must have shape {xy.shape[:2]}, not {np.shape(probabilities)}"
            )
        flat = None if probabilities is None else np.ravel(probabilities)
        return cls.checked(xy.reshape(-1, *xy.shape[2:]), np.repeat(ids, xy.shape[1]), flat)

    @classmethod
    def from_mapping(
        cls, guesses: Mapping[int, ArrayLike], probabilities: Mapping[int, ArrayLike] | None = None
    ) -> Self:
        """From (K, T, 2) guesses and (K,) probabilities by scenario id."""
        arrays = [_as_guesses(number, xy) for number, xy in guesses.items()]
        if not arrays:
            raise InputError("there are no forecasts")
        steps, chances = max(xy.shape[1] for xy in arrays), []
        for number, xy in zip(guesses, arrays, strict=True):
            if xy.shape[1] < steps:
                raise InputError(
                    f"scenario {number}: its guesses have {xy.shape[1]} steps, but others have "
                    f"{steps}; predict every step"
                )
            if probabilities is not None:
                chances.append(np.asarray(probabilities.get(number, ())))
                if chances[-1].shape != xy.shape[:1]:
                    raise InputError(f"scenario {number}: give one probability for each guess")
        scenario = np.repeat(list(guesses), list(map(len, arrays)))
        flat = np.concatenate(chances) if chances else None
        return cls.checked(np.concatenate(arrays), scenario, flat)

    @classmethod
    def checked(cls, xy: Floats, scenario: Ints, probability: Floats | None) -> Self:
        """As the constructor, but a complaint names the scenario and not the row."""
        try:
            return cls(xy, scenario, probability)
        except RowError as error:
            raise InputError(f"scenario {scenario[error.row]}: {error.problem}") from None


def _as_guesses(scenario: int, guesses: ArrayLike) -> Floats:
    try:
        xy = np.asarray(guesses, np.float64)
    except ValueError:
        raise InputError(f"scenario {scenario}: its guesses must be of equal length") from None
    if xy.ndim != 3 or xy.shape[2] != 2 or not len(xy):
        raise InputError(f"scenario {scenario}: guesses must have shape (K, T, 2), not {xy.shape}")
    return xy


def top_guesses(owner: Ints, probability: Floats | None, count: int) -> Ints:
    """Rows of each scenario's likeliest guesses, by scenario and then by falling probability.

    Args:
        owner: (G,) the scenario of each guess; negative to leave one out.
        probability: (G,) of each. Without them, and in a tie, the earlier guess comes first.
        count: The most to keep for one scenario.
    """
    order = np.lexsort((owner,) if probability is None else (-probability, owner))
    owners = owner[order]
    return order[(owners >= 0) & (np.arange(len(order)) - np.searchsorted(owners, owners) < count)]


def displacement_errors(
    forecasts: Forecasts, rows: Ints, owner: Ints, truth: Floats, miss_threshold: float
) -> dict[str, Floats]:
    """(S,) each figure for each scenario, all from the guess that ends nearest the truth.

    So minADE is that guess's mean error, which need not be the least mean error.

    Args:
        forecasts: With guesses at least as long as the truth.
        rows: The guesses that count, from `top_guesses`; at least one for each scenario.
        owner: (G,) the row of `truth` that each of `forecasts` is for.
        truth: (S, T, 2) metres, up to the horizon.
        miss_threshold: Metres of final error above which a scenario is missed.
    """
    scenario, horizon = owner[rows], truth.shape[1]
    starts = np.searchsorted(scenario, np.arange(len(truth)))
    finals = _distance(forecasts.xy[rows, horizon - 1], truth[scenario, -1])
    final = np.minimum.reduceat(finals, starts)
    winners = np.flatnonzero(finals == final[scenario])
    best = rows[winners[np.searchsorted(winners, starts)]]
    mean = _distance(forecasts.xy[best, :horizon], truth).mean(axis=1)
    missed = final > miss_threshold
    figures = {"minADE": mean, "minFDE": final, "MR": missed.astype(np.float64)}
    if forecasts.probability is None:
        return figures

    total = np.add.reduceat(forecasts.probability[rows], starts)
    if len(hopeless := forecasts.scenario[best[total == 0]]):
        raise InputError(f"scenario {hopeless[0]}: its probabilities are all 0; one must be more")
    chance = forecasts.probability[best] / total
    surprise, brier = -np.log(np.maximum(chance, _LEAST_PROBABILITY)), (1 - chance) ** 2
    return figures | {
        "p-minADE": mean + surprise,
        "p-minFDE": final + surprise,
        "p-MR": np.where(missed, 1, 1 - chance),
        "brier-minADE": mean + brier,
        "brier-minFDE": final + brier,
    }


def _distance(first: Floats, second: Floats) -> Floats:
    apart = first - second
    return np.sqrt(apart[..., 0] ** 2 + apart[..., 1] ** 2)
