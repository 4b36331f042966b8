"""The entry point for Argoverse's benchmarks."""

import functools
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from devkit._arguments import listed, one_of
from devkit.datasets.argoverse.maps import maps_beside, open_maps
from devkit.datasets.argoverse.scenarios import (
    FUTURE_STEPS,
    Scenarios,
    find_scenarios,
    one_split,
    read_files,
)
from devkit.errors import MISSING_REMEDY, InputError
from devkit.evaluation.argoverse import detection
from devkit.evaluation.argoverse.comparison import Comparison, review
from devkit.evaluation.argoverse.forecasting import Forecasting, Predictions, find_forecasts
from devkit.evaluation.argoverse.logs import Results, Source, Truth, find_runs, find_truth
from devkit.evaluation.argoverse.protocols import (
    BENCHMARKS,
    FORECASTING,
    PROTOCOLS,
    TRACKING,
    Protocol,
)
from devkit.evaluation.argoverse.tracking import score_tracks
from devkit.evaluation.options import choose_protocols, select
from devkit.evaluation.scores import Evaluation, Scores, why_they_differ
from devkit.formats import predictions
from devkit.io.documents import blame
from devkit.io.runner import Runner
from devkit.io.text import count_of, some_of
from devkit.io.tree import Folder
from devkit.maps.city import CityMap

MapsOption: TypeAlias = str | os.PathLike[str] | Mapping[str, CityMap] | Literal[False] | None


def evaluate_argoverse(
    benchmark: str,
    truth: Truth | Scenarios,
    results: Results | Predictions,
    *,
    protocol: str | Protocol | Iterable[str | Protocol] = "corrected",
    split: str | Iterable[str] = (),
    sequences: str | Iterable[str | int] = (),
    export: str | os.PathLike[str] | None = None,
    missing: Literal["error", "empty"] = "error",
    maps: MapsOption = None,
    guesses: int = 6,
    horizon: int = FUTURE_STEPS,
    miss_threshold: float = 2.0,
    runner: Runner | None = None,
) -> Evaluation:
    """See `devkit.evaluate`.

    Args:
        benchmark: "argoverse-track", "argoverse-det" or "argoverse-forecast".
        truth: A folder or zip of logs or scenarios; a `Dataset`, a log or tables; or `Scenarios`.
        results: One run or a folder of runs, as the leaderboard takes them; tables; or `Forecasts`.
        protocol: "corrected", "official" or, for tracking, "paper"; or several.
        split: Score only "train" or "val", or both.
        sequences: Score only these logs or scenarios.
        export: The export that the results are predictions for, in its format.
        missing: Whether a log that the results lack, or a sweep that a detector's results lack, is
            an error or counts as empty. A scenario may never be missing.
        maps: For DAC and for detection's region of interest: their folder, or what `open_maps`
            gave. By default they are looked for beside the truth. False does without them.
        guesses: How many of a scenario's forecasts count.
        horizon: How many of their steps count.
        miss_threshold: Metres of final error above which a forecast is a miss.
        runner: How to run the job.
    """
    known = {
        name: one for name, one in PROTOCOLS.items() if benchmark == TRACKING or name != "paper"
    }
    rules = choose_protocols(protocol, known)
    one_of(missing, ("error", "empty"), "missing")
    job = _Job(
        benchmark, rules, [name.lower() for name in listed(split)], listed(sequences), maps, runner
    )
    if benchmark == FORECASTING:
        options = {"guesses": guesses, "horizon": horizon, "miss_threshold": miss_threshold}
        return job.forecasts(truth, results, options)
    return job.boxes(truth, results, export, missing)


@dataclass(frozen=True)
class _Job:
    benchmark: str
    protocols: list[Protocol]
    splits: list[str]
    names: list[str]
    maps: MapsOption
    runner: Runner | None

    def boxes(
        self, truth: Any, results: Any, export: Any, missing: Literal["error", "empty"]
    ) -> Evaluation:
        everything = {log.name: log for log in find_truth(truth)}
        chosen = self._select({name: log.split for name, log in everything.items()})
        lenient, narrowed = missing == "empty", chosen if self.splits or self.names else []
        results = predictions.with_export(results, export, narrowed, missing, self.runner)
        if isinstance(results, predictions.Predictions):
            chosen = narrowed or [name for name in chosen if name in results] or chosen
            if self.benchmark == TRACKING:
                results.require_ids()
            results = results.by_frame()
        logs, runs = [everything[name] for name in chosen], find_runs(results, chosen)
        for name, run in runs.items():
            if (absent := [log for log in chosen if log not in run]) and not (lenient and run):
                raise InputError(
                    f"{name}: {len(absent)} of {len(chosen)} logs missing: {some_of(absent)}. "
                    f"--split or --sequence scores a subset, and {MISSING_REMEDY}"
                )
        is_tracking, folder = self.benchmark == TRACKING, logs[0].folder
        maps = None if is_tracking else self._maps(folder.folder.path if folder else None)
        task = functools.partial(_compare, list(runs.values()))
        by_log = (self.runner or Runner()).map(task, logs, title="Reading", unit="log")
        scores, notes = {}, list[str]()
        for name, compared in zip(runs, zip(*by_log, strict=True), strict=True):
            notes += review(name, compared, is_tracking, lenient)
            if is_tracking:
                scores[name] = {one.name: score_tracks(compared, one) for one in self.protocols}
            else:
                claims = {one.truth.name: detection.claim(one, maps) for one in compared}
                scores[name] = {
                    one.name: detection.score_detections(claims, one) for one in self.protocols
                }
        if not is_tracking and maps is None:
            notes.append("Without maps, boxes outside the region of interest were scored too.")
        settings: dict[str, Any] = {"missing": missing}
        settings |= {} if is_tracking else {"roi": maps is not None}
        return self._evaluation(scores, chosen, everything, settings, notes)

    def forecasts(self, truth: Any, results: Any, options: dict[str, Any]) -> Evaluation:
        runs = find_forecasts(results)
        if isinstance(truth, Scenarios):
            everything, maps = list(map(str, truth.id.tolist())), self._maps(None)
            chosen = self._select(dict.fromkeys(everything))
            if self.names:
                rows = np.flatnonzero(np.isin(everything, chosen)).tolist()
                truth = Scenarios.of(truth[row] for row in rows)
        else:
            folder, files, split = one_split(find_scenarios(Folder.open(truth)), self.splits)
            everything, maps = list(map(str, files)), self._maps(folder.path)
            chosen = self._select(dict.fromkeys(everything, split))
            truth = read_files(folder, files, map(int, chosen), others=False, runner=self.runner)
        scorer, scores, notes = Forecasting(truth, maps, **options), {}, []
        for name, forecasts in runs.items():
            with blame(name):
                scores[name] = scorer.scores(forecasts, self.protocols)
            if not self.names and len(strays := forecasts[~np.isin(forecasts.scenario, truth.id)]):
                count = count_of(len(np.unique(strays.scenario)), "scenario")
                notes.append(f"{name}: {count} that the truth does not have were not scored.")
        if maps is None:
            notes.append("Without maps, DAC was not measured.")
        return self._evaluation(scores, chosen, everything, options, notes)

    def _select(self, split_of: Mapping[str, str | None]) -> list[str]:
        return select(split_of, self.splits, self.names)

    def _maps(self, data: Path | None) -> Mapping[str, CityMap] | None:
        if isinstance(self.maps, str | os.PathLike):
            return open_maps(self.maps)
        if self.maps is not None:
            return None if self.maps is False else self.maps
        if data is None:
            raise InputError(
                f"{self.benchmark} needs the maps; give maps=FOLDER, or maps=False to do without"
            )
        return maps_beside(data)

    def _evaluation(
        self,
        runs: dict[str, dict[str, Scores]],
        chosen: list[str],
        everything: Iterable[str],
        settings: dict[str, Any],
        notes: list[str],
    ) -> Evaluation:
        scored = set(chosen)
        return Evaluation(
            benchmark=self.benchmark,
            runs=runs,
            sequences=chosen,
            left_out=[name for name in everything if name not in scored],
            settings={"split": self.splits, **settings},
            notes=why_they_differ(runs, BENCHMARKS[self.benchmark]) + notes,
        )


def _compare(runs: list[dict[str, Source]], truth: Source) -> list[Comparison]:
    labels, frames = truth.read(truth)
    return [Comparison.of(truth, labels, frames, run.get(truth.name)) for run in runs]
