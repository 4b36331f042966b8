"""One sequence's labels or results, from files or memory, checked and sorted by frame."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from devkit.datasets.jrdb import boxes as jrdb_json
from devkit.datasets.jrdb.attributes import MIN_POINTS
from devkit.datasets.jrdb.layout import PANORAMA_WIDTH
from devkit.datasets.parts import Annotated
from devkit.errors import InputError
from devkit.evaluation.jrdb.benchmarks import Benchmark
from devkit.evaluation.jrdb.comparison import Objects
from devkit.evaluation.jrdb.tracking import tracked, visible
from devkit.formats import jrdb_text
from devkit.geometry.arrays import Ints, map_distinct
from devkit.geometry.boxes import AnyBoxes
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.table import MOST_BOXES_PER_FRAME, MOST_FRAMES, RowError, refuse_rows
from devkit.geometry.transform import EGO, require_reference
from devkit.io.documents import Document, batches, blame
from devkit.io.rows import Rows
from devkit.io.tree import Folder

InMemory: TypeAlias = AnyBoxes | Iterable[AnyBoxes] | Mapping[int, AnyBoxes]
"""A sequence as one table with a `frame` column, or as a table for each frame."""


@dataclass(frozen=True)
class Reader:
    """Reads one side of a benchmark."""

    benchmark: Benchmark
    are_labels: bool
    sizes: jrdb_text.Sizes = "current"

    def frame_files(self, folder: Folder, names: Mapping[int, str]) -> AnyBoxes:
        """Detection files, by sorted frame."""
        tables: list[Any] = [self.nothing()]
        for batch in batches(
            ((frame, folder.read(name)) for frame, name in names.items()), lambda file: len(file[1])
        ):
            frames, contents = zip(*batch, strict=True)
            rows = Rows(
                [f"{folder.path}/{names[frame]}" for frame in frames], contents, jrdb_text.DETECTION
            )
            with rows.blame():
                tables.append(
                    self._checked(jrdb_text.detections(rows, np.array(frames), **self._options()))
                )
        return self.benchmark.kind.concatenate(tables)

    def track_file(self, folder: Folder, name: str, frames: int = MOST_FRAMES) -> AnyBoxes:
        """A tracking file of a sequence with so many frames."""
        rows = Rows([f"{folder.path}/{name}"], [folder.read(name)], jrdb_text.TRACKING)
        with rows.blame():
            return self._checked(jrdb_text.tracks(rows, **self._options()), frames)

    def json_file(self, folder: Folder, name: str, frames: int) -> Annotated[AnyBoxes]:
        """Results in the form of JRDB's own detection files."""
        file, scored = Document(folder.path / name, folder.read(name)), not self.benchmark.tracking
        found: Annotated[AnyBoxes]
        if self.benchmark.in_3d:
            found = jrdb_json.read_detections_3d(file, scored=scored)
        else:
            found = jrdb_json.read_detections_2d(file, PANORAMA_WIDTH, scored=scored)
        return Annotated(self.table(found.table, file.path, frames), found.frames)

    def table(self, boxes: AnyBoxes, place: object, frames: int = MOST_FRAMES) -> AnyBoxes:
        """A table with a `frame` column. `place` names it in messages."""
        with blame(place):
            try:
                return self._checked(boxes, frames)
            except RowError as error:
                raise InputError(
                    f"in frame {boxes.require('frame')[error.row]}, {error.problem}"
                ) from None

    def in_memory(
        self, given: InMemory, place: str, frames: int = MOST_FRAMES
    ) -> Annotated[AnyBoxes]:
        """A user's tables, and the frames that they were given for."""
        with blame(place):
            if isinstance(given, AnyBoxes):
                boxes = self._conformed(
                    given if given.frame is not None else given.replace(frame=0)
                )
                covered = np.arange(min(boxes.require("frame").max(initial=0) + 1, MOST_FRAMES))
            else:
                by_frame = dict(given.items() if isinstance(given, Mapping) else enumerate(given))
                tables: list[Any] = [self._conformed(table) for table in by_frame.values()]
                covered = np.fromiter(by_frame, np.int64)
                joined = self.benchmark.kind.concatenate(tables or [self.nothing()])
                boxes = joined.replace(frame=np.repeat(covered, list(map(len, tables))))
        return Annotated(self.table(boxes, place, frames), np.sort(covered))

    def nothing(self) -> AnyBoxes:
        """An empty table."""
        columns: dict[str, Any] = {"frame": [], "track_id": [], "score": []}
        if self.benchmark.in_3d:
            return Boxes3D(np.empty((0, 3)), np.empty((0, 3)), np.empty(0), **columns)
        return Boxes2D(np.empty((0, 4)), **columns, wrap_width=PANORAMA_WIDTH)

    def _options(self) -> dict[str, Any]:
        return {"in_3d": self.benchmark.in_3d, "sizes": self.sizes, "are_labels": self.are_labels}

    def _conformed(self, boxes: AnyBoxes) -> AnyBoxes:
        if not isinstance(boxes, self.benchmark.kind):
            wanted, found = self.benchmark.kind.__name__, type(boxes).__name__
            raise InputError(f"{self.benchmark.name} takes {wanted}, not {found}")
        if not len(boxes):
            return self.nothing()
        if self.benchmark.tracking or not self.are_labels:
            boxes.require("track_id" if self.benchmark.tracking else "score")
        if boxes.category is not None:
            boxes = boxes.replace(
                category=map_distinct(jrdb_json.class_name, boxes.category, object)
            )
        if not isinstance(boxes, Boxes2D):
            require_reference(boxes.reference, EGO, "the boxes")
        elif boxes.wrap_width is None:
            boxes = boxes.replace(wrap_width=PANORAMA_WIDTH)
        return as_labels(boxes) if self.are_labels else boxes.replace(ignore=None, attributes={})

    def _checked(self, boxes: AnyBoxes, frames: int = MOST_FRAMES) -> AnyBoxes:
        frame = boxes.require("frame")
        problem = (
            f"frames run from 0 to {frames - 1}; are these counted from 1, or of another release?"
        )
        refuse_rows((frame < 0) | (frame >= frames), problem)
        crowded = np.bincount(frame)[frame] > MOST_BOXES_PER_FRAME
        refuse_rows(crowded, f"the frame has more than {MOST_BOXES_PER_FRAME:,} boxes, the limit")
        if self.benchmark.tracking:
            objects = Objects(boxes)
            _refuse_repeated_ids(boxes, np.flatnonzero(tracked(objects) & visible(objects)))
        return boxes.sorted_by_frame()


def as_labels(boxes: AnyBoxes) -> AnyBoxes:
    """Labels from a download or from memory, as the official converters would pass them on."""
    attributes = dict(boxes.attributes)
    if "num_points" in attributes:  # Here −1 is "unknown"; in the text files it is "no 3D box".
        points = attributes["num_points"]
        attributes["num_points"] = np.where(points < 0, MIN_POINTS, points)
    # JRDB's own `ignore` includes no_eval, which no benchmark reads.
    return boxes.replace(
        attributes=attributes, ignore=None if "no_eval" in attributes else boxes.ignore
    )


def _refuse_repeated_ids(boxes: AnyBoxes, rows: Ints) -> None:
    ids, frames = boxes.require("track_id")[rows], boxes.require("frame")[rows]
    if ids.max(initial=0) >= 2**40:
        _, ids = np.unique(ids, return_inverse=True)
    keys = ids * MOST_FRAMES + frames
    if np.any(np.diff(np.sort(keys)) == 0):
        row = int(np.delete(rows, np.unique(keys, return_index=True)[1])[0])
        track = boxes.require("track_id")[row]
        raise RowError(row, f"id {track} occurs twice in one frame; each box needs its own")
