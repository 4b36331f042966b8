"""What became of each label and each result, by the corrected rules of the benchmarks."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

import numpy as np

from devkit.datasets.dataset import Dataset
from devkit.datasets.sequence import Sequence
from devkit.errors import InputError
from devkit.evaluation.options import one_of, some_of
from devkit.geometry.arrays import Array, Floats, Mask
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.metrics.clear import Events

Verdicts: TypeAlias = Boxes2D | Boxes3D
"""A sequence's labels and results in one table, sorted by frame, with the attribute `verdict`."""

Results: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]

BENCHMARKS = {
    "JRDB": ("jrdb-track2d", "jrdb-track3d", "jrdb-det2d", "jrdb-det3d"),
    "Argoverse 1": ("argoverse-track", "argoverse-det"),
    "CDTB": ("cdtb",),
}
"""What results can be drawn for each dataset; the first is the default."""

_TARGET_IOU = 0.5  # CDTB's measures have no threshold, but a verdict needs one.
_Run = TypeVar("_Run")
_Judged: TypeAlias = Iterator[tuple[str, str, Verdicts]]


def judge(
    dataset: Dataset,
    results: Results,
    *,
    benchmark: str | None = None,
    min_score: float | None = None,
) -> dict[str, Verdicts]:
    """The verdicts on one run, for each labelled sequence that it covers.

    A label's verdict is "hit", "miss" or "switch". A result's is "false", or "result" if it
    matched a label. What the benchmark does not count is "unscored".

    Args:
        dataset: The truth.
        results: One run, as `evaluate` takes it: a folder, a zip, or tables by sequence name.
        benchmark: One of `BENCHMARKS`.
        min_score: Leave out the results that are less sure than this.
    """
    choices = BENCHMARKS[dataset.name]
    benchmark = one_of(benchmark or choices[0], choices, f"the benchmark for {dataset.name}")
    cutoff = None if min_score is None else lambda *_: min_score
    judged = Judge(benchmark, dataset.sequences, cutoff=cutoff).verdicts(dataset, results)
    return {name: verdicts for _, name, verdicts in judged}


@dataclass(frozen=True)
class Judge:
    """Matches boxes one frame at a time, as the tracking benchmarks do.

    Attributes:
        benchmark: One of `BENCHMARKS`.
        sequences: The names of those to judge.
        runs: The names of those to judge; by default the only one.
        settings: Those of an `Evaluation`, where they are not the defaults.
        cutoff: The least score of a result that is kept, given the run's name, its scores in one
            sequence and the number of scored labels there. By default all are kept.
    """

    benchmark: str
    sequences: Collection[str]
    runs: Collection[str] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    cutoff: Callable[[str, Floats, int], float] | None = None

    def verdicts(self, truth: Dataset | Sequence, results: Any) -> _Judged:
        """Each run's name, sequence's name and verdicts. The truth is all that the runs are for."""
        judges = {"jrdb": self._jrdb, "argoverse": self._argoverse, "cdtb": self._cdtb}
        return judges[self.benchmark.split("-")[0]](truth, results)

    def _jrdb(self, dataset: Dataset | Sequence, given: Any) -> _Judged:
        from devkit.datasets.jrdb.attributes import is_scored
        from devkit.evaluation.jrdb import benchmarks
        from devkit.evaluation.jrdb.comparison import Comparison, Objects
        from devkit.evaluation.jrdb.protocols import CORRECTED
        from devkit.evaluation.jrdb.reading import MOST_FRAMES, Reader
        from devkit.evaluation.jrdb.runs import RunFinder
        from devkit.evaluation.jrdb.scoring import within
        from devkit.evaluation.jrdb.tracking import Tracking
        from devkit.evaluation.jrdb.truth import find_truth
        from devkit.formats.predictions import Predictions
        from devkit.metrics.clear import match
        from devkit.metrics.tracks import Tracks

        task = benchmarks.BENCHMARKS[self.benchmark]
        rules = Tracking(CORRECTED, self.settings.get("iou", task.threshold), task.in_3d)
        truth = find_truth(dataset, Reader(task, are_labels=True), ())
        reader = Reader(task, False, self.settings.get("result_sizes", "current"))
        runs = {run.name: run for run in RunFinder(reader, truth, lenient=True).find(given)}
        exported = given.frames if isinstance(given, Predictions) else {}

        def judged(labels: Any, found: Any, frames: Array, run: str) -> Verdicts:
            is_box = ~Objects(found).placeholder
            if len(found) and not is_box.any():
                raise InputError(
                    f"{runs[run].place} has no boxes for {self.benchmark}; "
                    "name the right one with --benchmark"
                )
            labels = within(labels[~Objects(labels).placeholder], frames).boxes
            found, scored = within(found[is_box], frames).boxes, is_scored(labels)
            found = self._sure(run, found, scored)
            if not task.tracking:
                labels, found = _apart(labels.replace(ignore=~scored, attributes={})), _apart(found)
            both = Comparison(Objects(labels), Objects(found), len(frames))
            pairs = both.iou(both.shared(CORRECTED))
            ours, theirs = rules.counted(both, pairs)
            ids = labels.require("track_id")[ours], found.require("track_id")[theirs]
            events = match(Tracks.of(pairs.among(ours, theirs), *ids), rules.threshold)
            table = _table(labels, found, _verdicts(events, ours, theirs))
            return table.replace(frame=frames[table.require("frame")])

        for source in (source for source in truth if source.name in self.sequences):
            labels, frames = source.load()
            frames = np.intersect1d(frames, exported.get(source.name, frames))
            for name, run in self._chosen(runs):
                if load := run.sequences.get(source.name):
                    found, _ = load(frames, MOST_FRAMES)
                    yield name, source.name, judged(labels, found, frames, name)

    def _argoverse(self, dataset: Dataset | Sequence, given: Any) -> _Judged:
        from devkit.evaluation.argoverse.comparison import MAX_RANGE, Comparison, distance
        from devkit.evaluation.argoverse.detection import CLASSES
        from devkit.evaluation.argoverse.logs import find_runs, find_truth
        from devkit.evaluation.argoverse.matching import match
        from devkit.evaluation.argoverse.protocols import CORRECTED, TRACKING
        from devkit.evaluation.argoverse.tracking import LEADERBOARD_CLASSES, close_pairs, prepared
        from devkit.metrics.tracks import Tracks

        def judged(log: Comparison, run: str) -> Verdicts:
            if self.benchmark == TRACKING:
                labels, found, _, _ = prepared(log, CORRECTED)
                scored = [*LEADERBOARD_CLASSES, *set(found.require("category"))]
            else:
                near = (one[distance(one.center) < MAX_RANGE] for one in (log.labels, log.results))
                (labels, found), scored = map(_apart, near), list(CLASSES)
            ours = np.isin(labels.require("category"), scored)
            found = self._sure(run, found, ours)
            classes = labels.require("category"), found.require("category")
            theirs, span = np.isin(classes[1], scored), int(log.frames.max(initial=0)) + 1
            pairs = close_pairs(labels, found, span, CORRECTED.match_distance)
            pairs = pairs.where(classes[0][pairs.label] == classes[1][pairs.result])
            ids = labels.require("track_id")[ours], found.require("track_id")[theirs]
            events, _ = match(Tracks.of(pairs.among(ours, theirs), *ids), CORRECTED.trades_matches)
            return _table(labels, found, _verdicts(events, ours, theirs))

        truth = find_truth(dataset)
        runs = self._chosen(find_runs(given, [log.name for log in truth]))
        for log in (log for log in truth if log.name in self.sequences):
            labels = log.read(log)
            for name, run in runs:
                if log.name in run:
                    yield name, log.name, judged(Comparison.of(log, *labels, run[log.name]), name)

    def _cdtb(self, dataset: Dataset | Sequence, given: Any) -> _Judged:
        from devkit.datasets.cdtb.sequence import cdtb_sequences
        from devkit.evaluation.cdtb.overlap import exact_overlap
        from devkit.evaluation.cdtb.runs import find_runs

        truth = cdtb_sequences([dataset] if isinstance(dataset, Sequence) else dataset)
        runs = self._chosen(find_runs(given, [sequence.name for sequence in truth]))
        missing = self.settings.get("missing_confidence") or 0.0
        for sequence in (one for one in truth if one.name in self.sequences):
            labels = sequence.boxes2d()
            frames = labels.require("frame")  # In the first, the tracker is given its box.
            for name, run in runs:
                regions, confidence = run.sequences[sequence.name](sequence.length(), missing)
                least = self.cutoff(name, confidence, len(labels)) if self.cutoff else -np.inf
                is_kept = (regions.xywh[:, 2:] > 0).all(axis=1) & ~(confidence < least)
                rows = np.flatnonzero(is_kept[1:]) + 1
                found = Boxes2D.from_xywh(regions.xywh[rows], frame=rows + 1)
                hits = rows[exact_overlap(regions.xywh, sequence.target())[rows] >= _TARGET_IOU] + 1
                ours = np.select([frames == 1, np.isin(frames, hits)], ["unscored", "hit"], "miss")
                theirs = np.where(np.isin(rows + 1, hits), "result", "false")
                yield name, sequence.name, _table(labels, found, np.append(ours, theirs))

    def _chosen(self, found: Mapping[str, _Run]) -> list[tuple[str, _Run]]:
        if not self.runs and len(found) > 1:
            raise InputError(
                f"the results hold several runs ({', '.join(found)}); name one's folder"
            )
        if absent := [name for name in self.runs if name not in found]:
            raise InputError(
                f"the results have no run {absent[0]!r}, only {some_of(found)}; "
                "give the results that were scored"
            )
        return [(name, found[name]) for name in self.runs or found]

    def _sure(self, run: str, results: Any, scored: Mask) -> Any:
        if self.cutoff is None or results.score is None:
            return results
        return results[results.score >= self.cutoff(run, results.score, int(scored.sum()))]


def _apart(boxes: Any) -> Any:
    """Each box as a track of its own."""
    return boxes.replace(track_id=np.arange(len(boxes)))


def _verdicts(events: Events, labels: Mask, results: Mask) -> Array:
    """Of all labels and then all results. The events are of those that the masks pick."""
    verdicts = np.full(len(labels) + len(results), "unscored", object)
    verdicts[np.append(labels, results)] = np.append(
        np.select([np.isnan(events.similarity), events.switched], ["miss", "switch"], "hit"),
        np.where(events.false, "false", "result"),
    )
    return verdicts


def _table(labels: Any, results: Any, verdicts: Array) -> Verdicts:
    table: Verdicts = type(labels).concatenate([labels, results])
    table = table.replace(category=None, attributes={"verdict": verdicts.astype("U8")})
    return table[np.argsort(table.require("frame"), kind="stable")]
