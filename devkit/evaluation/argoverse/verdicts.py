"""What became of each label and each result on Argoverse."""

from typing import Any

import numpy as np

from devkit.datasets.dataset import Dataset
from devkit.datasets.sequence import Sequence
from devkit.evaluation.argoverse.comparison import MAX_RANGE, Comparison, distance
from devkit.evaluation.argoverse.detection import CLASSES
from devkit.evaluation.argoverse.logs import find_runs, find_truth
from devkit.evaluation.argoverse.matching import match
from devkit.evaluation.argoverse.protocols import CORRECTED, TRACKING
from devkit.evaluation.argoverse.tracking import LEADERBOARD_CLASSES, close_pairs, prepared
from devkit.evaluation.verdicts import Judge, Judged, Verdicts, apart, as_table, of_events
from devkit.metrics.tracks import Tracks


def verdicts(judge: Judge, dataset: Dataset | Sequence, given: Any) -> Judged:
    """See `Judge.verdicts`."""

    def judged(log: Comparison, run: str) -> Verdicts:
        if judge.benchmark == TRACKING:
            labels, found, _, _ = prepared(log, CORRECTED)
            scored = [*LEADERBOARD_CLASSES, *set(found.require("category"))]
        else:
            near = (one[distance(one.center) < MAX_RANGE] for one in (log.labels, log.results))
            (labels, found), scored = map(apart, near), list(CLASSES)
        ours = np.isin(labels.require("category"), scored)
        found = judge.sure(run, found, ours)
        classes = labels.require("category"), found.require("category")
        theirs, span = np.isin(classes[1], scored), int(log.frames.max(initial=0)) + 1
        pairs = close_pairs(labels, found, span, CORRECTED.match_distance)
        pairs = pairs.where(classes[0][pairs.label] == classes[1][pairs.result])
        ids = labels.require("track_id")[ours], found.require("track_id")[theirs]
        events, _ = match(Tracks.of(pairs.among(ours, theirs), *ids), CORRECTED.trades_matches)
        return as_table(labels, found, of_events(events, ours, theirs))

    truth = find_truth(dataset)
    runs = judge.chosen(find_runs(given, [log.name for log in truth]))
    for log in (log for log in truth if log.name in judge.sequences):
        labels = log.read(log)
        for name, run in runs:
            if log.name in run:
                yield name, log.name, judged(Comparison.of(log, *labels, run[log.name]), name)
