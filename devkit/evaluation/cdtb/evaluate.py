"""Scoring long-term trackers on CDTB."""

import os
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from devkit._arguments import listed
from devkit.datasets.cdtb.download import open_cdtb
from devkit.datasets.cdtb.layout import TRUTH
from devkit.datasets.cdtb.sequence import CDTBSequence, cdtb_sequences
from devkit.datasets.dataset import Dataset
from devkit.datasets.sequence import Sequence
from devkit.errors import InputError
from devkit.evaluation.cdtb.protocols import OFFICIAL_FAULTS, PROTOCOLS, Protocol
from devkit.evaluation.cdtb.runs import Load, Results, find_runs
from devkit.evaluation.cdtb.scoring import compare, scored_frames, summarise
from devkit.evaluation.options import choose_protocols
from devkit.evaluation.scores import Evaluation, Scores, why_they_differ
from devkit.geometry.arrays import Mask
from devkit.io.runner import Runner
from devkit.io.text import count_of, some_of
from devkit.metrics.long_term import Trace

Truth: TypeAlias = str | os.PathLike[str] | Dataset | Sequence


class _Compared(NamedTuple):
    """One run on one sequence: a trace for each protocol, and how many regions were not boxes."""

    traces: list[Trace]
    enclosed: int


def evaluate_cdtb(
    truth: Truth,
    results: Results,
    *,
    protocol: str | Protocol | Iterable[str | Protocol] = "corrected",
    sequences: str | Iterable[str] = (),
    missing_confidence: float | None = None,
    runner: Runner | None = None,
) -> Evaluation:
    """Score trackers. The runs are ranked by their F under the first protocol.

    Args:
        truth: A folder in the VOT layout, or a `Dataset` or `Sequence` opened from one.
        results: One tracker's folder, a folder of those, or a zip. Or by sequence name, a `Boxes2D`
            with `frame` and `score` and at most one row for each frame; one sequence needs no name.
        protocol: "corrected", "official" or "vot-0.5", or several.
        sequences: Score only these.
        missing_confidence: The confidence of boxes that have none. Otherwise they are an error.
        runner: How to run the job.
    """
    rules = choose_protocols(protocol, PROTOCOLS)
    if missing_confidence is not None and not np.isfinite(missing_confidence):
        raise InputError(f"missing_confidence must be finite, not {missing_confidence}")
    dataset, wanted = _open(truth), listed(sequences)
    chosen = cdtb_sequences(dataset.select(wanted) if wanted else dataset)
    names = [sequence.name for sequence in chosen]
    runs = find_runs(results, names)

    tasks = [(one, run.sequences[one.name]) for run in runs.values() for one in chosen]
    task = partial(_compare, rules, missing_confidence)
    done = (runner or Runner()).map(task, tasks, title="Scoring", unit="sequence")
    tags = [_pooled_tags(chosen, one) if one.further_measures else {} for one in rules]
    scores: dict[str, dict[str, Scores]] = {}
    notes = list(_truth_notes(chosen))
    for run, compared in zip(runs, zip(*[done] * len(names), strict=True), strict=True):
        by_protocol = zip(*(one.traces for one in compared), strict=True)
        scores[run] = {
            rule.name: summarise(dict(zip(names, traces, strict=True)), masks, rule)
            for rule, traces, masks in zip(rules, by_protocol, tags, strict=True)
        }
        notes += _enclosure_notes(run, sum(one.enclosed for one in compared))
    return Evaluation(
        benchmark="cdtb",
        runs=dict(sorted(scores.items(), key=lambda item: -item[1][rules[0].name]["F"])),
        sequences=names,
        left_out=[name for name in dataset.sequences if name not in names],
        settings={"missing_confidence": missing_confidence},
        notes=why_they_differ(scores, OFFICIAL_FAULTS) + notes,
    )


def _open(truth: Truth) -> Dataset:
    if isinstance(truth, Sequence):
        return Dataset("CDTB", {}, frozenset(), (), {truth.name: truth})
    if isinstance(truth, Dataset):
        return truth
    folder = Path(truth).expanduser().resolve()
    if not (folder.is_dir() and (dataset := open_cdtb(folder))):
        raise InputError(f"{folder} is not a folder that holds <sequence>/{TRUTH}; check the path")
    return dataset


def _compare(
    rules: list[Protocol], missing_confidence: float | None, task: tuple[CDTBSequence, Load]
) -> _Compared:
    sequence, load = task
    trajectory = load(sequence.length(), missing_confidence)
    traces = [compare(sequence, trajectory, one) for one in rules]
    return _Compared(traces, trajectory.regions.enclosed)


def _pooled_tags(sequences: list[CDTBSequence], protocol: Protocol) -> dict[str, Mask]:
    """Masks over the scored frames of all sequences. One that lacks a tag's file lacks the tag."""
    rows = scored_frames(protocol)
    return {
        name: np.concatenate(
            [one.frame_tags().get(name, np.zeros(one.length(), bool))[rows] for one in sequences]
        )
        for name in sorted({name for one in sequences for name in one.tags})
    }


def _truth_notes(sequences: list[CDTBSequence]) -> Iterator[str]:
    truths = [sequence.written_truth() for sequence in sequences]
    if short := [one.name for one in sequences if len(one.written_truth().xywh) < one.length()]:
        yield (
            f"The ground truth of {some_of(short)} ends before "
            "the last frame. From there on the target counts as absent."
        )
    if flat := sum(int((truth.xywh[:, 2:] <= 0).any(axis=1).sum()) for truth in truths):
        yield (
            f"The ground truth has a box without area in {count_of(flat, 'frame')}, where the "
            "target counts as visible. If it is absent, write nan,nan,nan,nan there."
        )
    yield from _enclosure_notes("The ground truth", sum(truth.enclosed for truth in truths))


def _enclosure_notes(whose: str, count: int) -> Iterator[str]:
    if count:
        yield (
            f"{whose} has a polygon or mask in {count_of(count, 'frame')}. Their enclosing boxes "
            "were scored, whereas the VOT toolkit scores the shapes. If they are meant as boxes, "
            "look for decimal commas or extra columns."
        )
