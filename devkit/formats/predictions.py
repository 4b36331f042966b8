"""The way back: predictions on an export's samples, returned to sequence, frame and ego frame."""

import functools
import itertools
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from devkit._arguments import one_of
from devkit.errors import MISSING_REMEDY, InputError
from devkit.formats import samples
from devkit.formats.manifest import FILE_NAME, Manifest, find_export
from devkit.formats.merging import merge_images, merge_solids
from devkit.formats.prediction_files import CocoResults, TextFiles
from devkit.formats.samples import Video
from devkit.geometry.arrays import Ints
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.io.runner import Runner
from devkit.io.text import count_of, some_of


class Predictions(dict[str, Boxes2D | Boxes3D]):
    """A table for each sequence, with its `frame` column, as `evaluate` and `submit` take them.

    Attributes:
        frames: By sequence, the frames that were exported. The model saw no others.
        releases: By sequence, the dataset's release, where it is known.
        notes: What was assumed.
    """

    def __init__(self) -> None:
        super().__init__()
        self.frames: dict[str, Ints] = {}
        self.releases: dict[str, str | None] = {}
        self.notes: list[str] = []

    def require_ids(self) -> None:
        """Refuse detections where tracks are needed."""
        if any(len(boxes) and boxes.track_id is None for boxes in self.values()):
            raise InputError("the predictions have no track ids; name a detection benchmark")

    def by_frame(self) -> dict[str, dict[int, Boxes2D | Boxes3D]]:
        """For each sequence, a table for each exported frame."""
        found = {}
        for name, boxes in self.items():
            boxes, frames = boxes.sorted_by_frame(), self.frames[name]
            cuts = np.searchsorted(boxes.require("frame"), [*frames, frames[-1] + 1]).tolist()
            tables = (boxes[start:stop] for start, stop in itertools.pairwise(cuts))
            found[name] = dict(zip(frames.tolist(), tables, strict=True))
        return found


def read_predictions(
    export: str | os.PathLike[str],
    predictions: str | os.PathLike[str],
    *,
    sequences: Sequence[str] = (),
    missing: Literal["error", "empty"] = "error",
    runner: Runner | None = None,
) -> Predictions:
    """Read what a model predicted for an export, in that export's format.

    People whom two cameras or tiles saw become one. 3D boxes are in the ego frame, and 2D boxes
    on the panorama if the dataset has one.

    Args:
        export: The export's folder, or its manifest.json.
        predictions: A folder or zip of text files named as the export's samples, or COCO results.
        sequences: Those to read. By default, all of each split that has any predictions.
        missing: Whether a sample or sequence without predictions is an error or counts as empty.
        runner: How to run the job.
    """
    manifest, path = Manifest.read(export), Path(predictions).expanduser()
    one_of(missing, ("error", "empty"), "missing")
    if manifest.format not in samples.FORMATS:
        raise InputError(f"{manifest.format} files are scored as they are; leave out the export")
    videos = defaultdict[str, list[Video]](list)
    for clip in manifest.clips:
        videos[clip.sequence] += samples.videos(manifest.format, manifest.options, clip)
    source = (CocoResults if manifest.format == "coco" else TextFiles)(manifest, path, missing)
    present = {name for name, listed in videos.items() if any(map(source.has, listed))}
    splits = {videos[name][0].clip.split for name in present}
    wanted = [
        name
        for name, (first, *_) in videos.items()
        if (name in sequences if sequences else first.clip.split in splits)
    ]
    if unknown := [name for name in sequences if name not in videos]:
        raise InputError(f"the export {export} has no sequence {unknown[0]}; select those it has")
    absent = [name for name in wanted if name not in present]
    if not wanted or (absent and missing != "empty"):
        example = source.example(videos[(absent or list(videos))[0]][0])
        scope = some_of(absent, 3) if present else "the export"
        remedy = f". --sequence reads a subset, and {MISSING_REMEDY}" if present else ""
        raise InputError(f"{path} has no predictions for {scope}, such as {example}{remedy}")

    found = Predictions()
    tables = (runner or Runner()).map(
        functools.partial(_read_sequence, manifest, source),
        [videos[name] for name in wanted],
        title="Reading predictions",
        unit="sequence",
    )
    for name, table in zip(wanted, tables, strict=True):
        found[name], found.releases[name] = table, videos[name][0].clip.release
        found.frames[name] = functools.reduce(np.union1d, (v.clip.frames for v in videos[name]))
    if (path / FILE_NAME).is_file():
        found.notes.append(f"{path} is an export, so its own labels stand for the predictions.")
    if absent:
        found.notes.append(
            f"{count_of(len(absent), 'sequence')} without predictions counted as empty."
        )
    if source.missing_files:
        found.notes.append(f"{len(source.missing_files):,} missing files counted as empty.")
    return found


def with_export(
    results: Any,
    export: str | os.PathLike[str] | None,
    sequences: Sequence[str],
    missing: Literal["error", "empty"],
    runner: Runner | None,
) -> Any:
    """`read_predictions` if an export is named or the results lie in one; otherwise the results."""
    if not isinstance(results, str | os.PathLike):
        if export is not None:
            raise InputError("an export goes with predictions in files, not with tables")
        return results
    export = export or find_export(Path(results).expanduser())
    if export is None or Manifest.read(export).format not in samples.FORMATS:
        return results
    return read_predictions(export, results, sequences=sequences, missing=missing, runner=runner)


def _read_sequence(
    manifest: Manifest, source: TextFiles | CocoResults, videos: list[Video]
) -> Boxes2D | Boxes3D:
    tables: list[Any] = [source.read(video) for video in videos]
    if isinstance(tables[0], Boxes3D):
        return merge_solids(tables)
    return merge_images(manifest, videos, tables)
