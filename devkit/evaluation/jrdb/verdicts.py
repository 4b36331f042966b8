"""What became of each label and each result on JRDB."""

from typing import Any

import numpy as np

from devkit.datasets.dataset import Dataset
from devkit.datasets.jrdb.attributes import is_scored
from devkit.datasets.sequence import Sequence
from devkit.errors import InputError
from devkit.evaluation.jrdb import benchmarks
from devkit.evaluation.jrdb.comparison import Comparison, Objects
from devkit.evaluation.jrdb.protocols import CORRECTED
from devkit.evaluation.jrdb.reading import Reader
from devkit.evaluation.jrdb.runs import RunFinder
from devkit.evaluation.jrdb.scoring import within
from devkit.evaluation.jrdb.tracking import Tracking
from devkit.evaluation.jrdb.truth import find_truth
from devkit.evaluation.verdicts import Judge, Judged, Verdicts, apart, as_table, of_events
from devkit.formats.predictions import Predictions
from devkit.geometry.arrays import Array
from devkit.geometry.table import MOST_FRAMES
from devkit.metrics.clear import match
from devkit.metrics.tracks import Tracks


def verdicts(judge: Judge, dataset: Dataset | Sequence, given: Any) -> Judged:
    """See `Judge.verdicts`."""
    task = benchmarks.BENCHMARKS[judge.benchmark]
    rules = Tracking(CORRECTED, judge.settings.get("iou", task.threshold), task.in_3d)
    truth = find_truth(dataset, Reader(task, are_labels=True), ())
    reader = Reader(task, False, judge.settings.get("result_sizes", "current"))
    runs = {run.name: run for run in RunFinder(reader, truth, lenient=True).find(given)}
    exported = given.frames if isinstance(given, Predictions) else {}

    def judged(labels: Any, found: Any, frames: Array, run: str) -> Verdicts:
        is_box = ~Objects(found).placeholder
        if len(found) and not is_box.any():
            raise InputError(
                f"{runs[run].place} has no boxes for {judge.benchmark}; "
                "name the right one with --benchmark"
            )
        labels = within(labels[~Objects(labels).placeholder], frames).boxes
        found, scored = within(found[is_box], frames).boxes, is_scored(labels)
        found = judge.sure(run, found, scored)
        if not task.tracking:
            labels, found = apart(labels.replace(ignore=~scored, attributes={})), apart(found)
        both = Comparison(Objects(labels), Objects(found), len(frames))
        pairs = both.iou(both.shared(CORRECTED))
        ours, theirs = rules.counted(both, pairs)
        ids = labels.require("track_id")[ours], found.require("track_id")[theirs]
        events = match(Tracks.of(pairs.among(ours, theirs), *ids), rules.threshold)
        table = as_table(labels, found, of_events(events, ours, theirs))
        return table.replace(frame=frames[table.require("frame")])

    for source in (source for source in truth if source.name in judge.sequences):
        labels, frames = source.load()
        frames = np.intersect1d(frames, exported.get(source.name, frames))
        for name, run in judge.chosen(runs):
            if load := run.sequences.get(source.name):
                found, _ = load(frames, MOST_FRAMES)
                yield name, source.name, judged(labels, found, frames, name)
