"""One log's labels beside one run's results, in the frames that are scored."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from devkit.datasets.argoverse.labels import CATEGORIES
from devkit.datasets.argoverse.layout import LABELS
from devkit.errors import MISSING_REMEDY, InputError
from devkit.evaluation.argoverse.logs import NOTHING, Source
from devkit.geometry.arrays import Floats, Ints, ratio, wrap_angle
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.table import MOST_BOXES_PER_FRAME
from devkit.io.text import count_of

MAX_RANGE = 100.0


@dataclass(frozen=True)
class Comparison:
    """Both tables are sorted by frame, and keep the log's own frame numbers.

    Attributes:
        truth: Where the labels are from.
        run: Where the results are from; None if it lacks this log.
        labels: Every class, at any range.
        results: Likewise.
        frames: Sorted numbers of the labelled frames.
        omitted: Those of them that the run says nothing about.
        strays: How many files of results are of no labelled frame.
    """

    truth: Source
    run: Source | None
    labels: Boxes3D
    results: Boxes3D
    frames: Ints
    omitted: Ints
    strays: int

    @classmethod
    def of(
        cls, truth: Source, labels: Boxes3D, frames: Ints | None, run: Source | None
    ) -> "Comparison":
        """From what `truth.read` gave. A truth of one table runs to the last box of either side."""
        results, covered = run.read(truth) if run else (NOTHING, np.empty(0, np.int64))
        found = results.require("frame")
        if frames is None:
            frames = np.arange(np.max([*labels.require("frame")[-1:], *found[-1:], 0]) + 1)
        if run and truth.folder and np.any(found >= len(truth.folder.frame_times)):
            raise InputError(
                f"{run.place}: frame {found[-1]} is past the last one, "
                f"{len(truth.folder.frame_times) - 1}; frames are the sweeps, numbered from 0"
            )
        if run and np.bincount(found).max(initial=0) > MOST_BOXES_PER_FRAME:
            raise InputError(
                f"{run.place}: frame {np.bincount(found).argmax()} has more than "
                f"{MOST_BOXES_PER_FRAME:,} boxes, the limit"
            )
        omitted = np.setdiff1d(frames, frames if covered is None else covered)
        files = len(run.folder.files(LABELS)) if run and run.folder else 0
        strays = max(0, files - len(frames) + len(omitted))
        return cls(truth, run, labels, results[np.isin(found, frames)], frames, omitted, strays)

    def place(self, frame: int) -> str:
        """The results of a frame, for messages."""
        place = self.run.place if self.run else self.truth.name
        if self.run and self.run.folder and self.truth.folder:
            return f"{place}/{LABELS.path(self.truth.folder.frame_times[frame])}"
        return f"{place}: frame {frame}"


def review(run: str, logs: Iterable[Comparison], is_tracking: bool, lenient: bool) -> list[str]:
    """What a reader of one run's scores should know, unless it is reason to refuse the run."""
    omitted, strays, classes, unscored = 0, 0, Counter[str](), 0
    for log in logs:
        if len(log.omitted) and not (is_tracking or lenient):
            others = f", as are {len(log.omitted) - 1:,} more" if len(log.omitted) > 1 else ""
            raise InputError(f"{log.place(log.omitted[0])} is missing{others}; {MISSING_REMEDY}")
        omitted, strays = omitted + len(log.omitted), strays + log.strays
        classes.update(log.results.require("category"))
        is_scored = log.results.attributes.get("is_scored", log.results.score is not None)
        unscored += int(np.sum(~np.broadcast_to(is_scored, len(log.results))))
    notes = []
    if unknown := [name for name in classes if name not in CATEGORIES]:
        count = sum(classes[name] for name in unknown)
        problem = f"{count:,} of {classes.total():,} boxes have a class such as {unknown[0]!r}"
        if count == classes.total():
            raise InputError(f"{run}: {problem}; use Argoverse's: VEHICLE, PEDESTRIAN, BUS, ...")
        notes.append(f"{problem}, which Argoverse does not have")
    if omitted:
        skipped = "; official skips them" if is_tracking else ""
        notes.append(f"{count_of(omitted, 'missing frame')} counted as empty{skipped}")
    if strays:
        notes.append(f"{count_of(strays, 'file')} of no labelled sweep left out")
    if unscored and not is_tracking:
        notes.append(f"{unscored:,} of {classes.total():,} boxes have no score, and were given 1")
    return [f"{run}: {note}." for note in notes]


def distance(offsets: Floats) -> Floats:
    """(N,) the lengths of (N, 3) vectors."""
    return np.asarray(np.linalg.norm(offsets, axis=1))


def heading_error(first: Floats, second: Floats) -> Floats:
    """(N,) radians from 0 to π between yaws."""
    return np.abs(wrap_angle(first - second))


def shape_error(first: Floats, second: Floats, *, enclosing: bool) -> Floats:
    """(N,) 1 − IoU of boxes of (N, 3) sizes that share a centre and a heading.

    With `enclosing`, the box round both stands in for their union.
    """
    shared = np.minimum(first, second).prod(axis=1)
    union = first.prod(axis=1) + second.prod(axis=1) - shared
    return 1 - ratio(shared, np.maximum(first, second).prod(axis=1) if enclosing else union)
