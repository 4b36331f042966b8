"""What became of each label and each result on CDTB."""

from typing import Any

import numpy as np

from devkit.datasets.cdtb.sequence import cdtb_sequences
from devkit.datasets.dataset import Dataset
from devkit.datasets.sequence import Sequence
from devkit.evaluation.cdtb.overlap import exact_overlap
from devkit.evaluation.cdtb.runs import find_runs
from devkit.evaluation.verdicts import Judge, Judged, as_table
from devkit.geometry.boxes2d import Boxes2D

_TARGET_IOU = 0.5  # CDTB's measures have no threshold, but a verdict needs one.


def verdicts(judge: Judge, dataset: Dataset | Sequence, given: Any) -> Judged:
    """See `Judge.verdicts`."""
    truth = cdtb_sequences([dataset] if isinstance(dataset, Sequence) else dataset)
    runs = judge.chosen(find_runs(given, [sequence.name for sequence in truth]))
    missing = judge.settings.get("missing_confidence") or 0.0
    for sequence in (one for one in truth if one.name in judge.sequences):
        labels = sequence.boxes2d()
        frames = labels.require("frame")  # In the first, the tracker is given its box.
        for name, run in runs:
            regions, confidence = run.sequences[sequence.name](sequence.length(), missing)
            least = judge.cutoff(name, confidence, len(labels)) if judge.cutoff else -np.inf
            is_kept = (regions.xywh[:, 2:] > 0).all(axis=1) & ~(confidence < least)
            rows = np.flatnonzero(is_kept[1:]) + 1
            found = Boxes2D.from_xywh(regions.xywh[rows], frame=rows + 1)
            hits = rows[exact_overlap(regions.xywh, sequence.target())[rows] >= _TARGET_IOU] + 1
            ours = np.select([frames == 1, np.isin(frames, hits)], ["unscored", "hit"], "miss")
            theirs = np.where(np.isin(rows + 1, hits), "result", "false")
            yield name, sequence.name, as_table(labels, found, np.append(ours, theirs))
