"""The forecasting benchmark: displacement errors, miss rate and driveable area compliance."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from devkit.datasets.argoverse.scenarios import OBSERVED_STEPS, Scenarios
from devkit.errors import InputError, NotAvailableError
from devkit.evaluation.argoverse.logs import run_name
from devkit.evaluation.argoverse.protocols import Protocol
from devkit.evaluation.scores import Figures, Scores
from devkit.formats.argoverse_forecasts import SUFFIXES, decode_forecasts, read_forecasts
from devkit.geometry.arrays import Floats, Ints, Mask, factorize, find
from devkit.io.documents import Document
from devkit.io.text import some_of
from devkit.io.tree import Folder
from devkit.maps.city import CityMap
from devkit.metrics.forecasting import Forecasts, displacement_errors, top_guesses

Predictions: TypeAlias = str | os.PathLike[str] | Forecasts | Mapping[int, ArrayLike]


def find_forecasts(results: Predictions) -> dict[str, Forecasts]:
    """By name, the run in a file or in memory, or each run in a folder or zip."""
    if isinstance(results, Mapping):
        results = Forecasts.from_mapping(results)
    if isinstance(results, Forecasts):
        return {"results": results}
    if not isinstance(results, str | os.PathLike):
        raise InputError(f"give forecasts as a path or as Forecasts, not {type(results).__name__}")
    if (path := Path(results)).suffix.lower() in SUFFIXES:
        return {path.stem: read_forecasts(path)}
    top, runs = Folder.open(path), {}
    for folder, names in top.search(_forecast_files):
        for name in names:
            file = Document(folder.path / name, folder.read(name))
            runs[run_name(top.path, file.path.with_suffix(""))] = decode_forecasts(file)
    if not runs:
        raise InputError(f"{top.path} holds no forecasts: expected an .h5 file in it or below")
    return runs


def _forecast_files(folder: Folder) -> list[str]:
    return [name for name in folder.files if name.lower().endswith(SUFFIXES)]


@dataclass(frozen=True)
class Forecasting:
    """Scores runs against some scenarios.

    Attributes:
        truth: The scenarios.
        maps: For DAC, which is left out without them.
        guesses: K, the most that count for one scenario.
        horizon: How many future steps count.
        miss_threshold: Metres.
    """

    truth: Scenarios
    maps: Mapping[str, CityMap] | None
    guesses: int
    horizon: int
    miss_threshold: float

    def __post_init__(self) -> None:
        if not (self.guesses >= 1 and self.horizon >= 1 and self.miss_threshold > 0):
            raise InputError("guesses, horizon and miss_threshold must each be more than 0")
        if (steps := self.truth.future.shape[1]) < self.horizon:
            raise NotAvailableError(
                f"the scenarios have {steps} steps after the {OBSERVED_STEPS} observed, but the "
                f"horizon is {self.horizon}; the test split can be scored only by the leaderboard"
            )

    def scores(self, forecasts: Forecasts, protocols: Iterable[Protocol]) -> dict[str, Scores]:
        """One run, by protocol. Guesses for other scenarios are passed over."""
        owner = self._owners(forecasts)
        rows = top_guesses(owner, forecasts.probability, self.guesses)
        future = self.truth.future[:, : self.horizon]
        errors = displacement_errors(forecasts, rows, owner, future, self.miss_threshold)
        cities, city = factorize(self.truth.city)
        on_road = self._on_road(forecasts, cities, np.where(owner < 0, -1, city[owner]))
        scores = {}
        for protocol in protocols:
            figures = dict(errors)
            if on_road is not None:
                kept = top_guesses(owner, None, self.guesses) if protocol.dac_as_given else rows
                steps = None if protocol.dac_as_given else self.horizon
                complies = on_road[kept, :steps].all(axis=1)
                figures["DAC"] = np.bincount(owner[kept], complies) / np.bincount(owner[kept])
            scores[protocol.name] = self._summarise(figures, cities, city)
        return scores

    def _owners(self, forecasts: Forecasts) -> Ints:
        """(G,) the row of the truth that each guess is for, or −1."""
        owner = find(self.truth.id, forecasts.scenario)
        if len(missing := np.delete(self.truth.id, owner[owner >= 0])):
            raise InputError(
                f"{len(missing):,} of {len(self.truth):,} scenarios missing: {some_of(missing)}. "
                "--split or --sequence scores a subset"
            )
        if forecasts.xy.shape[1] < self.horizon:
            raise InputError(
                f"scenario {forecasts.scenario[0]}: its guesses have {forecasts.xy.shape[1]} "
                f"steps, but the horizon is {self.horizon}; predict every step"
            )
        return owner

    def _on_road(self, forecasts: Forecasts, cities: list[str], city: Ints) -> Mask | None:
        """(G, T) whether each point is driveable, in the city of its guess."""
        if self.maps is None:
            return None
        on_road = np.zeros(forecasts.xy.shape[:2], bool)
        for number, name in enumerate(cities):
            rows = np.flatnonzero(city == number)
            for some in np.array_split(rows, len(rows) // 1000 + 1):  # To stay in the cache.
                on_road[some] = self.maps[name].is_driveable(forecasts.xy.take(some, axis=0))
        return on_road

    def _summarise(self, figures: dict[str, Floats], cities: list[str], city: Ints) -> Scores:
        def means(rows: Mask) -> Figures:
            found = {name: float(values[rows].mean()) for name, values in figures.items()}
            return found | {"scenarios": int(rows.sum())}

        rows = zip(*(values.tolist() for values in figures.values()), strict=True)
        each = (dict(zip(figures, row, strict=True)) for row in rows)
        return Scores(
            overall=means(city >= 0),
            sequences=dict(zip(map(str, self.truth.id.tolist()), each, strict=True)),
            breakdowns={"city": {name: means(city == at) for at, name in enumerate(cities)}},
            curves={},
            sequence_curves={},
        )
