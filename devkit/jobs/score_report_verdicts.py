"""Which boxes of a run are hits and which are mistakes, by each benchmark's corrected rules."""

from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np

from devkit.datasets.cdtb.sequence import CDTBSequence
from devkit.datasets.sequence import Sequence
from devkit.errors import InputError
from devkit.evaluation.argoverse import comparison as argoverse
from devkit.evaluation.argoverse import logs, matching
from devkit.evaluation.argoverse.detection import CLASSES
from devkit.evaluation.argoverse.protocols import CORRECTED as ARGOVERSE_RULES
from devkit.evaluation.argoverse.protocols import DETECTION, TRACKING
from devkit.evaluation.argoverse.tracking import close_pairs
from devkit.evaluation.cdtb import runs as cdtb_runs
from devkit.evaluation.cdtb.protocols import CORRECTED as CDTB_RULES
from devkit.evaluation.cdtb.scoring import compare
from devkit.evaluation.jrdb.benchmarks import BENCHMARKS, AnyBoxes
from devkit.evaluation.jrdb.comparison import Comparison
from devkit.evaluation.jrdb.detection import Detection
from devkit.evaluation.jrdb.protocols import CORRECTED
from devkit.evaluation.jrdb.reading import MOST_FRAMES, Reader
from devkit.evaluation.jrdb.runs import RunFinder
from devkit.evaluation.jrdb.scoring import within
from devkit.evaluation.jrdb.tracking import Tracking
from devkit.evaluation.jrdb.truth import Labels, find_truth
from devkit.evaluation.options import some_of
from devkit.evaluation.scores import Evaluation
from devkit.formats.predictions import Predictions
from devkit.geometry.arrays import Floats, Ints
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.metrics import clear
from devkit.metrics.average_precision import claim
from devkit.metrics.tracks import Tracks
from devkit.viz.report_pictures import FALSE, HITS, MISSES, SWITCHES, Verdicts

_Judged: TypeAlias = Iterator[tuple[str, Sequence, Verdicts]]


class Judge(NamedTuple):
    """How one benchmark's results are told apart.

    Attributes:
        verdicts: From the scores, the names of some runs, some sequences and the results, to each
            of those runs in each of those sequences.
        rules: For the reader of the report.
    """

    verdicts: Callable[[Evaluation, list[str], list[Sequence], Any], _Judged]
    rules: str


def _jrdb(
    evaluation: Evaluation, runs: list[str], sequences: list[Sequence], given: Any
) -> _Judged:
    task, settings = BENCHMARKS[evaluation.benchmark], evaluation.settings
    reader = Reader(task, False, settings["result_sizes"])
    # Files may be numbered by their place among all the sequences that were scored.
    found = RunFinder(reader, list(map(Labels, evaluation.sequences)), lenient=True).find(given)
    loads = {run.name: run.sequences for run in found}
    _check_runs(runs, loads)
    for sequence in sequences:
        (truth,) = find_truth(sequence, Reader(task, True), ())
        boxes, frames = truth.load()
        frames = _exported(frames, given, sequence)
        labels = within(boxes, frames)
        for run in runs:
            load = loads[run].get(sequence.name)
            results = load(frames, MOST_FRAMES)[0] if load else reader.nothing()
            comparison = Comparison(labels, within(results, frames), len(frames))
            judge = _jrdb_tracks if task.tracking else _jrdb_detections
            verdicts = judge(comparison, settings["iou"]).items()
            renumbered = {k: b.replace(frame=frames[b.require("frame")]) for k, b in verdicts}
            yield run, sequence, renumbered


def _jrdb_tracks(comparison: Comparison, threshold: float) -> Verdicts:
    pairs = comparison.iou(comparison.shared(CORRECTED))
    ours, theirs = Tracking(CORRECTED, threshold, comparison.in_3d).counted(comparison, pairs)
    labels, results = comparison.labels.boxes[ours], comparison.results.boxes[theirs]
    ids = labels.require("track_id"), results.require("track_id")
    return _of_events(
        labels, results, clear.match(Tracks.of(pairs.among(ours, theirs), *ids), threshold)
    )


def _jrdb_detections(comparison: Comparison, threshold: float) -> Verdicts:
    status = Detection(CORRECTED, threshold, comparison.in_3d).status(comparison)
    labels, results = comparison.labels.boxes, comparison.results.boxes
    iou = comparison.iou(comparison.shared(CORRECTED))
    pairs = iou.where((iou.similarity > threshold) & status.labels_present[iou.label])
    score = np.where(status.results_counted, results.require("score"), -np.inf)
    _, found_at, spare_at = claim(pairs, score, ~status.labels_counted)
    return _of_claims(
        labels[status.labels_counted], results, found_at[status.labels_counted], spare_at
    )


def _argoverse(
    evaluation: Evaluation, runs: list[str], sequences: list[Sequence], given: Any
) -> _Judged:
    found = logs.find_runs(given, evaluation.sequences)
    _check_runs(runs, found)
    is_tracking = evaluation.benchmark == TRACKING
    for sequence in sequences:
        (truth,) = logs.find_truth(sequence)
        labels = sequence.boxes3d()
        frames = sequence.frames_with("boxes3d")
        for run in runs:
            log = argoverse.Comparison.of(truth, labels, frames, found[run].get(sequence.name))
            classes = ["vehicle"] if is_tracking else CLASSES
            parts = [_argoverse_class(log, name, is_tracking) for name in classes]
            joined = {
                key: Boxes3D.concatenate(cast(Any, p[key]) for p in parts) for key in parts[0]
            }
            yield run, sequence, joined


def _argoverse_class(log: argoverse.Comparison, category: str, is_tracking: bool) -> Verdicts:
    labels, results = (
        boxes[
            (boxes.require("category") == category)
            & (argoverse.distance(boxes.center) < argoverse.MAX_RANGE)
        ]
        for boxes in (log.labels, log.results)
    )
    pairs = close_pairs(labels, results, int(log.frames[-1]) + 1, ARGOVERSE_RULES.match_distance)
    if is_tracking:
        tracks = Tracks.of(pairs, labels.require("track_id"), results.require("track_id"))
        return _of_events(labels, results, matching.match(tracks, trades_matches=False)[0])
    score = np.ones(len(results)) if results.score is None else results.score
    nearness = pairs.with_similarity(1 / (1 + pairs.similarity))
    _, found_at, spare_at = claim(nearness, score, np.zeros(len(labels), bool))
    return _of_claims(labels, results, found_at, spare_at)


def _cdtb(
    evaluation: Evaluation, runs: list[str], sequences: list[Sequence], given: Any
) -> _Judged:
    found = cdtb_runs.find_runs(given, evaluation.sequences)
    _check_runs(runs, found)
    for sequence in cast(list[CDTBSequence], sequences):
        labels = sequence.boxes2d()
        labels = labels[labels.require("frame") > 1]
        for run in runs:
            load = found[run].sequences[sequence.name]
            trajectory = load(sequence.length(), evaluation.settings["missing_confidence"])
            trace = compare(sequence, trajectory, CDTB_RULES)  # Its first row is frame 2.
            is_predicted = trace.confidence >= evaluation.scores(run=run)["threshold"]
            is_hit = is_predicted & (trace.overlap > 0.5)
            rows = np.flatnonzero(is_predicted & ~is_hit) + 1
            xywh = trajectory.regions.xywh[rows]
            false = Boxes2D.from_xywh(np.hstack([xywh[:, :2], xywh[:, 2:].clip(0)]), frame=rows + 1)
            hit = is_hit[labels.require("frame") - 2]
            yield run, sequence, {HITS: labels[hit], MISSES: labels[~hit], FALSE: false}


def _of_events(labels: AnyBoxes, results: AnyBoxes, events: clear.Events) -> Verdicts:
    missed = np.isnan(events.similarity)
    return {
        HITS: labels[~missed & ~events.switched],
        MISSES: labels[missed],
        FALSE: results[events.false],
        SWITCHES: labels[events.switched],
    }


def _of_claims(labels: AnyBoxes, results: AnyBoxes, found_at: Floats, spare_at: Floats) -> Verdicts:
    """At the score that lets in as many detections as there are labels; −∞ is no score."""
    scores = np.sort(np.concatenate([found_at, spare_at]))[::-1]
    cutoff = scores[np.isfinite(scores)][: len(labels)].min(initial=np.inf)
    hit = found_at >= cutoff
    return {HITS: labels[hit], MISSES: labels[~hit], FALSE: results[spare_at >= cutoff]}


def _exported(frames: Ints, results: Any, sequence: Sequence) -> Ints:
    """The frames that the model was given, if the results are predictions for an export."""
    exported = results.frames.get(sequence.name) if isinstance(results, Predictions) else None
    return frames if exported is None else np.intersect1d(frames, exported)


def _check_runs(scored: list[str], found: Collection[str]) -> None:
    if absent := [name for name in scored if name not in found]:
        raise InputError(
            f"the results have no run {absent[0]!r}, only {some_of(found)}; "
            "give the results that were scored"
        )


_SUREST = "A sequence's surest detections are shown, as many as it has labels."
_BY_JRDB = "Boxes are matched under the corrected protocol, and those it ignores are not drawn."
_BY_CENTRE = "within 100 m are matched at 2 m. Counts are for the whole sweep."

JUDGES = {
    **{
        name: Judge(_jrdb, _BY_JRDB if task.tracking else f"{_BY_JRDB} {_SUREST}")
        for name, task in BENCHMARKS.items()
    },
    TRACKING: Judge(_argoverse, f"Vehicles {_BY_CENTRE}"),
    DETECTION: Judge(
        _argoverse,
        f"In the region of interest or not, vehicles, pedestrians and buses {_BY_CENTRE} {_SUREST}",
    ),
    "cdtb": Judge(_cdtb, "A hit has an overlap above 0.5, at the threshold with the best F."),
}
"""By benchmark. Forecasting has no images to draw on."""
