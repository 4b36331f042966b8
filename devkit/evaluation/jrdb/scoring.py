"""Scoring runs: each sequence on its own, and then all of them together."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from devkit.errors import InputError
from devkit.evaluation.jrdb import diagnosis
from devkit.evaluation.jrdb.comparison import Comparison, Objects
from devkit.evaluation.jrdb.detection import Detection
from devkit.evaluation.jrdb.protocols import CORRECTED
from devkit.evaluation.jrdb.reading import Reader
from devkit.evaluation.jrdb.runs import Run
from devkit.evaluation.jrdb.tracking import Tracking, tracked
from devkit.evaluation.jrdb.truth import Labels
from devkit.evaluation.scores import Figures, Scores
from devkit.geometry.arrays import Ints
from devkit.geometry.boxes import AnyBoxes
from devkit.geometry.table import MOST_FRAMES
from devkit.io.text import count_of

Scorer = Detection | Tracking


@dataclass(frozen=True)
class Measured:
    """One run on one sequence.

    Attributes:
        sums: What each scorer measured.
        sample: For the diagnosis.
        rows: How many results there were.
        usable: How many of them were pedestrians with a box, and with an id if they need one.
        missing_frames: Frames that the run does not have.
        unexported_frames: Labelled frames that the export behind the run does not have.
    """

    sums: list[Any]
    sample: Comparison
    rows: int
    usable: int
    missing_frames: int
    unexported_frames: int


@dataclass(frozen=True)
class Scoring:
    """The work on some runs. `measure` is the task for one sequence, and the rest pool it."""

    truth: Sequence[Labels]
    runs: Sequence[Run]
    scorers: Sequence[Scorer]
    reader: Reader

    def measure(self, source: Labels) -> list[Measured]:
        """Every run on one sequence, under every protocol."""
        boxes, labelled = source.load()
        frames = labelled if source.exported is None else np.intersect1d(labelled, source.exported)
        if not len(frames):
            raise InputError(
                f"the truth of {source.name} has no frames; leave it out with --sequence"
            )
        # Only tracking results must end with the sequence; further detections are not read.
        is_bounded = self.reader.benchmark.tracking and not source.open_ended
        is_bounded &= source.exported is None
        length, labels = int(frames[-1]) + 1 if is_bounded else MOST_FRAMES, within(boxes, frames)
        measured = []
        for run in self.runs:
            load = run.sequences.get(source.name)
            found, missing = load(frames, length) if load else (self.reader.nothing(), len(frames))
            scored = frames
            if source.open_ended:
                scored = np.arange(max(len(frames), found.require("frame").max(initial=0) + 1))
            results = within(found, scored)
            comparison = Comparison(labels, results, len(scored))
            wanted = tracked(results) if self.reader.benchmark.tracking else results.pedestrian
            measured.append(
                Measured(
                    [scorer.measure(comparison) for scorer in self.scorers],
                    diagnosis.sample(comparison, len(self.truth)),
                    len(results.boxes),
                    int(np.sum(wanted & ~results.placeholder)),
                    missing,
                    len(labelled) - len(frames),
                )
            )
        return measured

    def scores(self, measured: Sequence[Measured]) -> dict[str, Scores]:
        """One run's scores by protocol, from its part in each sequence."""
        return {
            scorer.protocol.name: self._pool(scorer, [part.sums[at] for part in measured])
            for at, scorer in enumerate(self.scorers)
        }

    def notes(self, run: Run, measured: Sequence[Measured]) -> list[str]:
        """What a reader of one run's scores should know."""
        rows, usable = sum(part.rows for part in measured), sum(part.usable for part in measured)
        benchmark = self.reader.benchmark
        wanted = f"a pedestrian with a {'3D' if benchmark.in_3d else '2D'} box"
        wanted += " and an id of 0 or more" if benchmark.tracking else ""
        if rows and not usable:
            raise InputError(
                f"{run.place}: none of its {rows:,} rows is {wanted}; check the class "
                "(Pedestrian) and the benchmark"
            )
        notes = [run.note]
        if usable < rows:
            notes.append(f"{run.name}: {rows - usable:,} of {rows:,} rows are not {wanted}.")
        if missing := sum(part.missing_frames for part in measured):
            notes.append(f"{run.name}: {count_of(missing, 'missing frame')} counted as empty.")
        if unexported := sum(part.unexported_frames for part in measured):
            frames = count_of(unexported, "labelled frame")
            notes.append(f"The score is partial: the export lacks {frames}.")
        scorer: Any = replace(self.scorers[0], protocol=CORRECTED)

        def headline(sample: Comparison) -> float:
            return float(scorer.summarise([scorer.measure(sample)])[0][scorer.headline])

        if slip := diagnosis.diagnose(
            [part.sample for part in measured], headline, scorer.headline
        ):
            notes.append(f"{run.name}: {slip}")
        return [note for note in notes if note]

    def _pool(self, scorer: Scorer, sums: list[Any]) -> Scores:
        alone = {
            labels.name: scorer.summarise([part], alone=True)
            for labels, part in zip(self.truth, sums, strict=True)
        }
        breakdowns: dict[str, dict[str, Figures]] = defaultdict(dict)
        for place in ("indoor", "outdoor"):
            if parts := [
                s for s, labels in zip(sums, self.truth, strict=True) if place in labels.tags
            ]:
                breakdowns["place"][place], _ = scorer.summarise(parts)
        for (kind, name), figures in scorer.summarise_groups(sums).items():
            if figures["labels"]:
                breakdowns[kind][name] = figures
        if len(breakdowns["occlusion"]) < 2:  # Files that do not know it say 0 throughout.
            del breakdowns["occlusion"]
        overall, curves = scorer.summarise(sums)
        return Scores(
            overall=overall,
            sequences={name: figures for name, (figures, _) in alone.items()},
            breakdowns=dict(breakdowns),
            curves=curves,
            sequence_curves={name: curves for name, (_, curves) in alone.items()},
        )


def within(boxes: AnyBoxes, frames: Ints) -> Objects:
    """The boxes of the scored frames, with each frame's number replaced by its place among them."""
    frame = boxes.require("frame")
    if frames[-1] == len(frames) - 1 >= frame.max(initial=0):
        return Objects(boxes)
    kept = np.isin(frame, frames)
    return Objects(boxes[kept].replace(frame=np.searchsorted(frames, frame[kept])))
