"""What became of each label and each result, by the corrected rules of the benchmarks."""

import os
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias, TypeVar

import numpy as np

from devkit.datasets.dataset import Dataset
from devkit.errors import InputError
from devkit.evaluation.options import one_of
from devkit.geometry.arrays import Array, Mask
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.metrics.clear import Events

Verdicts: TypeAlias = Boxes2D | Boxes3D
"""A sequence's labels and results in one table, sorted by frame, with the attribute `verdict`."""

Results: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]

BENCHMARKS = {
    "JRDB": ("jrdb-track2d", "jrdb-track3d", "jrdb-det2d", "jrdb-det3d"),
    "Argoverse 1": ("argoverse-track",),
    "CDTB": ("cdtb",),
}
"""What results can be drawn for each dataset; the first is the default."""

_TARGET_IOU = 0.5  # CDTB's measures have no threshold, but a verdict needs one.
_Run = TypeVar("_Run")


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
    judge_all = {"jrdb": _jrdb, "argoverse": _argoverse, "cdtb": _cdtb}[benchmark.split("-")[0]]
    return dict(judge_all(dataset, results, benchmark, min_score))


def _jrdb(
    dataset: Dataset, results: Any, benchmark: str, min_score: float | None
) -> Iterator[tuple[str, Verdicts]]:
    from devkit.datasets.jrdb.attributes import is_scored
    from devkit.evaluation.jrdb import benchmarks
    from devkit.evaluation.jrdb.comparison import Comparison, Objects
    from devkit.evaluation.jrdb.protocols import CORRECTED
    from devkit.evaluation.jrdb.reading import MOST_FRAMES, Reader
    from devkit.evaluation.jrdb.runs import RunFinder
    from devkit.evaluation.jrdb.scoring import within
    from devkit.evaluation.jrdb.tracking import Tracking
    from devkit.evaluation.jrdb.truth import find_truth
    from devkit.metrics.clear import match
    from devkit.metrics.tracks import Tracks

    task = benchmarks.BENCHMARKS[benchmark]
    truth = find_truth(dataset, Reader(task, are_labels=True), ())
    runs = RunFinder(Reader(task, are_labels=False), truth, lenient=True).find(results)
    run, rules = (
        _only({run.name: run for run in runs}),
        Tracking(CORRECTED, task.threshold, task.in_3d),
    )
    for source in (source for source in truth if source.name in run.sequences):
        labels, frames = source.load()
        found, _ = run.sequences[source.name](frames, MOST_FRAMES)
        is_box = ~Objects(found).placeholder
        if len(found) and not is_box.any():
            raise InputError(
                f"{run.place} has no boxes for {benchmark}; name the right one with --benchmark"
            )
        labels, found = labels[~Objects(labels).placeholder], _sure(found[is_box], min_score)
        if not task.tracking:  # Each box is a track of its own.
            labels = labels.replace(
                track_id=np.arange(len(labels)), ignore=~is_scored(labels), attributes={}
            )
            found = found.replace(track_id=np.arange(len(found)))
        both = Comparison(within(labels, frames), within(found, frames), len(frames))
        pairs = both.iou(both.shared(CORRECTED))
        ours, theirs = rules.counted(both, pairs)
        labels, found = both.labels.boxes, both.results.boxes
        ids = labels.require("track_id")[ours], found.require("track_id")[theirs]
        events = match(Tracks.of(pairs.among(ours, theirs), *ids), task.threshold)
        table = _table(labels, found, _verdicts(events, ours, theirs))
        yield source.name, table.replace(frame=frames[table.require("frame")])


def _argoverse(
    dataset: Dataset, results: Any, _benchmark: str, min_score: float | None
) -> Iterator[tuple[str, Verdicts]]:
    from devkit.evaluation.argoverse.comparison import Comparison
    from devkit.evaluation.argoverse.logs import find_runs, find_truth
    from devkit.evaluation.argoverse.matching import match
    from devkit.evaluation.argoverse.protocols import CORRECTED
    from devkit.evaluation.argoverse.tracking import LEADERBOARD_CLASSES, close_pairs, prepared
    from devkit.metrics.tracks import Tracks

    truth = find_truth(dataset)
    run = _only(find_runs(results, [log.name for log in truth]))
    for log in (log for log in truth if log.name in run):
        labels, found, span, _ = prepared(
            Comparison.of(log, *log.read(log), run[log.name]), CORRECTED
        )
        found = _sure(found, min_score)
        classes = labels.require("category"), found.require("category")
        scored = [*LEADERBOARD_CLASSES, *set(classes[1])]
        ours, theirs = np.isin(classes[0], scored), np.ones(len(found), bool)
        pairs = close_pairs(labels, found, span, CORRECTED.match_distance)
        pairs = pairs.where(classes[0][pairs.label] == classes[1][pairs.result])
        ids = labels.require("track_id")[ours], found.require("track_id")
        events, _ = match(Tracks.of(pairs.among(ours, theirs), *ids), CORRECTED.trades_matches)
        yield log.name, _table(labels, found, _verdicts(events, ours, theirs))


def _cdtb(
    dataset: Dataset, results: Any, _benchmark: str, min_score: float | None
) -> Iterator[tuple[str, Verdicts]]:
    from devkit.datasets.cdtb.sequence import cdtb_sequences
    from devkit.evaluation.cdtb.overlap import exact_overlap
    from devkit.evaluation.cdtb.runs import find_runs

    run = _only(find_runs(results, dataset.sequences))
    for sequence in cdtb_sequences(dataset):
        regions, confidence = run.sequences[sequence.name](sequence.length(), 0.0)
        rows = np.flatnonzero((regions.xywh[:, 2:] > 0).all(axis=1))
        rows = rows[(rows > 0) & (min_score is None or confidence[rows] >= min_score)]
        labels, found = sequence.boxes2d(), Boxes2D.from_xywh(regions.xywh[rows], frame=rows + 1)
        hits = rows[exact_overlap(regions.xywh, sequence.target())[rows] >= _TARGET_IOU] + 1
        frames = labels.require("frame")  # In the first, the tracker is given its box.
        ours = np.select([frames == 1, np.isin(frames, hits)], ["unscored", "hit"], "miss")
        theirs = np.where(np.isin(rows + 1, hits), "result", "false")
        yield sequence.name, _table(labels, found, np.append(ours, theirs))


def _only(runs: Mapping[str, _Run]) -> _Run:
    if len(runs) > 1:
        raise InputError(f"the results hold several runs ({', '.join(runs)}); name one's folder")
    return next(iter(runs.values()))


def _sure(results: Any, min_score: float | None) -> Any:
    return results if min_score is None else results[results.require("score") >= min_score]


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
