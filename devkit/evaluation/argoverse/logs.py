"""Finding each log's labels and results, in folders, zips or memory."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np

from devkit.datasets.argoverse.download import by_name
from devkit.datasets.argoverse.layout import LABELS, LogFolder, find_labelled
from devkit.datasets.argoverse.recognition import CALIBRATION_FILE, refuse_argoverse_2
from devkit.datasets.argoverse.sequence import ArgoverseLog
from devkit.datasets.dataset import Dataset
from devkit.datasets.sequence import Sequence
from devkit.errors import InputError, NotAvailableError
from devkit.evaluation.options import by_sequence
from devkit.geometry.arrays import Ints, map_distinct
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.table import MOST_FRAMES, refuse_rows
from devkit.geometry.transform import EGO, require_reference
from devkit.io.documents import blame
from devkit.io.tree import Folder

InMemory: TypeAlias = Boxes3D | Iterable[Boxes3D] | Mapping[int, Boxes3D]
"""A log as one table with a `frame` column, or as a table for each frame."""

Results: TypeAlias = str | os.PathLike[str] | InMemory | Mapping[str, InMemory]
Truth: TypeAlias = Results | Dataset | Sequence


NOTHING = Boxes3D(
    np.empty((0, 3)),
    np.empty((0, 3)),
    np.empty(0),
    frame=np.empty(0, int),
    track_id=np.empty(0, int),
    category=np.empty(0),
    score=np.empty(0),
)


@dataclass(frozen=True)
class Source:
    """One log's labels, or one run's results for it.

    Attributes:
        name: The log's.
        place: Where they are, for messages.
        folder: Their files, if they are in files.
        table: Otherwise the boxes, sorted by frame,
        frames: and the frames that those were given for; None if one table stands for all.
    """

    name: str
    place: str
    folder: LogFolder | None = None
    table: Boxes3D = NOTHING
    frames: Ints | None = None

    @classmethod
    def of_folder(cls, log: LogFolder) -> "Source":
        """Files that are yet to be read."""
        return cls(log.name, str(log.folder.path), log)

    @classmethod
    def of_tables(cls, name: str, side: str, given: InMemory) -> "Source":
        """A user's tables, checked."""
        with blame(place := f"the {side} of {name}"):
            if isinstance(given, Boxes3D) or not isinstance(given, Iterable):
                boxes, frames = _conformed(given), None
            else:
                by_frame = dict(given.items() if isinstance(given, Mapping) else enumerate(given))
                tables = [_conformed(table, frame) for frame, table in by_frame.items()]
                boxes, frames = Boxes3D.concatenate([NOTHING, *tables]), np.sort(list(by_frame))
            frame = boxes.require("frame")
            refuse_rows((frame < 0) | (frame >= MOST_FRAMES), "frames are numbered from 0")
        return cls(name, place, None, boxes.sorted_by_frame(), frames)

    @property
    def split(self) -> str | None:
        """Known only from a folder."""
        return self.folder.split if self.folder else None

    def read(self, truth: "Source") -> tuple[Boxes3D, Ints | None]:
        """The boxes and the frames that they cover, numbered as the truth numbers them."""
        if not self.folder:
            return self.table, self.frames
        if not truth.folder:
            raise InputError(
                f"{self.place} is matched to the truth by timestamps, which tables do not have; "
                "give the truth as a download"
            )
        times = truth.folder.frame_times
        boxes, frames = self.folder.cuboids(times), self.folder.frames_in(LABELS, times)
        if not frames and (files := self.folder.files(LABELS)):
            raise InputError(
                f"{self.place}: no file bears the time of a sweep, as {LABELS.file(times[0])} "
                f"would; one is called {files[min(files)]}"
            )
        return boxes, np.array(frames, np.int64)


def find_truth(truth: Truth) -> list[Source]:
    """Every log that has labels."""
    if isinstance(truth, str | os.PathLike):
        if not (found := find_labelled(top := Folder.open(truth))):
            refuse_argoverse_2(top.path)
        # Results that are kept inside a download have no calibration.
        recorded = [log for log in found if CALIBRATION_FILE in log.folder.files]
        logs = list(by_name(recorded or found).values())
    elif isinstance(truth, Dataset | Sequence):
        sequences = [truth] if isinstance(truth, Sequence) else truth
        logs = [one.folder for one in sequences if isinstance(one, ArgoverseLog)]
    else:
        return [
            Source.of_tables(name, "truth", one) for name, one in by_sequence(truth, "log").items()
        ]
    if not (labelled := [Source.of_folder(log) for log in logs if log.files(LABELS)]):
        raise NotAvailableError(
            f"{truth} has no Argoverse labels: expected <log>/{LABELS.folder}/ in it or below. "
            "The test split has none"
        )
    return labelled


def find_runs(results: Results, names: list[str]) -> dict[str, dict[str, Source]]:
    """By the name of each run, its results for those of the named logs that it has."""
    if not isinstance(results, str | os.PathLike):
        tables = by_sequence(results, names[0])
        return {
            "results": {n: Source.of_tables(n, "results", tables[n]) for n in names if n in tables}
        }
    top = Folder.open(results)
    runs: dict[str, dict[str, Source]] = defaultdict(dict)
    for log in find_labelled(top):
        if log.name in names:
            runs[run_name(top.path, log.folder.path.parent)][log.name] = Source.of_folder(log)
    if not runs:
        raise InputError(
            f"{top.path} holds no results: expected {names[0]}/{LABELS.folder}/ in it or below"
        )
    return dict(runs)


def run_name(top: Path, run: Path) -> str:
    """The path below the top, or else the run's own name."""
    name = run.relative_to(top).as_posix() if top in run.parents else run.resolve().name
    return name.replace(".zip", "")


def _conformed(boxes: object, frame: int | None = None) -> Boxes3D:
    if not isinstance(boxes, Boxes3D):
        raise InputError(f"Argoverse is scored on Boxes3D, not {type(boxes).__name__}")
    require_reference(boxes.reference, EGO, "the boxes")
    if not len(boxes):
        return NOTHING
    return boxes.replace(
        frame=boxes.require("frame") if frame is None else frame,
        category=map_distinct(lambda name: str(name).lower(), boxes.require("category"), object),
        attributes={},
    )
