"""The way back: predictions on an export's samples, returned to sequence, frame and ego frame."""

import functools
import itertools
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from devkit.errors import InputError
from devkit.formats import coco, kitti, mot, openpcdet, samples, yolo
from devkit.formats.manifest import Manifest, find_export
from devkit.formats.merging import merge_images, merge_solids
from devkit.formats.samples import Video
from devkit.geometry.arrays import Ints
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.table import refuse_rows
from devkit.io.documents import Document, batches
from devkit.io.rows import Layout, Rows
from devkit.io.runner import Runner
from devkit.io.tree import Folder

_File: TypeAlias = tuple[Folder, str]

_NOT_PREDICTIONS = "calib", "planes", "velodyne", "points", "images", "img1", "image_2", "image_02"
_LENIENT = "--missing empty counts what is missing as having no results"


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

    def by_frame(self) -> dict[str, dict[int, Boxes2D | Boxes3D]]:
        """For each sequence, a table for each exported frame."""
        found = {}
        for name, boxes in self.items():
            boxes, frames = (
                boxes[np.argsort(boxes.require("frame"), kind="stable")],
                self.frames[name],
            )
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
    if manifest.format not in samples.FORMATS:
        raise InputError(f"{manifest.format} files are scored as they are; leave out the export")
    videos = defaultdict[str, list[Video]](list)
    for clip in manifest.clips:
        videos[clip.sequence] += samples.videos(manifest.format, manifest.options, clip)
    source = (_CocoResults if manifest.format == "coco" else _TextFiles)(manifest, path, missing)
    present = {name for name, listed in videos.items() if any(map(source.has, listed))}
    splits = {videos[name][0].clip.split for name in present}
    wanted = [
        name
        for name, (first, *_) in videos.items()
        if (name in sequences if sequences else first.clip.split in splits)
    ]
    if sequences and not wanted:
        raise InputError(f"the export {export} has none of the sequences, such as {sequences[0]}")
    absent = [name for name in wanted if name not in present]
    if not present or (absent and missing != "empty"):
        example = source.example(videos[(absent or list(videos))[0]][0])
        scope = f"{', '.join(absent[:3])}{', ...' * (len(absent) > 3)}" if present else "the export"
        remedy = f". --sequence reads a subset, and {_LENIENT}" if present else ""
        raise InputError(f"{path} has no predictions for {scope}, such as {example}{remedy}")

    found = Predictions()
    tables = (runner or Runner()).map(
        functools.partial(_read_sequence, manifest, source),
        [videos[name] for name in wanted],
        title="Reading predictions",
        total=len(wanted),
        unit="sequence",
        size=lambda _: 1,
    )
    for name, table in zip(wanted, tables, strict=True):
        found[name], found.releases[name] = table, videos[name][0].clip.release
        found.frames[name] = functools.reduce(np.union1d, (v.clip.frames for v in videos[name]))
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
    manifest: Manifest, source: "_TextFiles | _CocoResults", videos: list[Video]
) -> Boxes2D | Boxes3D:
    tables: list[Any] = [source.read(video) for video in videos]
    if isinstance(tables[0], Boxes3D):
        return merge_solids(tables)
    return merge_images(manifest, videos, tables)


class _TextFiles:
    """The text files at or below a folder, by their names without the suffix."""

    def __init__(self, manifest: Manifest, path: Path, missing: str) -> None:
        self._manifest, self._path, self._lenient = manifest, path, missing == "empty"
        self._files: defaultdict[str, list[_File]] = defaultdict(list)
        self.missing_files: list[str] = []
        if path.is_file() and path.suffix.lower() == ".txt":
            self._files[path.stem].append((Folder.open(path.parent), path.name))
        else:
            self._collect(Folder.open(path), depth=5)

    def has(self, video: Video) -> bool:
        return any(name in self._files for name in self._names(video))

    def example(self, video: Video) -> str:
        return f"{self._names(video)[0]}.txt"

    def read(self, video: Video) -> Any:
        manifest, frames = self._manifest, video.clip.frames
        if manifest.format == "mot":
            return self._read(video, mot.ROW, lambda rows, _: mot.read(rows, frames))
        if manifest.format == "yolo":
            build = functools.partial(yolo.read, size=video.size, categories=manifest.categories)
            return self._read(video, yolo.ROW, build)
        if manifest.format == "openpcdet":
            return self._read(video, openpcdet.ROW, openpcdet.read)
        view = kitti.KittiView(samples.rig_of(manifest, video.clip).cameras[video.camera])

        def read_tracks(rows: Rows, _: Ints) -> Boxes3D:
            position = rows.integers(0, "frame")
            problem = f"frames run from 0 to {len(frames) - 1}"
            refuse_rows((position < 0) | (position >= len(frames)), problem)
            return view.read(rows, frames[position])

        if manifest.format == "kitti":
            boxes = self._read(video, kitti.OBJECT, view.read)
        else:
            boxes = self._read(video, kitti.TRACKING, read_tracks)
        return samples.with_motion(boxes, video, undo=True)

    def _names(self, video: Video) -> list[str]:
        return [video.name] if self._manifest.format in samples.TRACKING else video.samples

    def _read(self, video: Video, layout: Layout, build: Callable[[Rows, Ints], Any]) -> Any:
        tables = [build(Rows([], [], layout), np.empty(0, np.int64))]
        for batch in batches(self._contents(video), lambda file: len(file[2])):
            frames, names, contents = zip(*batch, strict=True)
            rows = Rows(names, contents, layout)
            with rows.blame():
                tables.append(build(rows, np.array(frames)[rows.file]))
        if any(table.track_id is not None for table in tables):
            tables = [t.replace(track_id=-1) if t.track_id is None else t for t in tables]
        return type(tables[0]).concatenate(tables)

    def _contents(self, video: Video) -> Iterator[tuple[int, str, bytes]]:
        unlisted = samples.unlisted(video)
        for frame, name in zip(video.clip.frames.tolist(), self._names(video), strict=False):
            match self._files.get(name, []):
                case [(folder, file)]:
                    yield frame, f"{folder.path}/{file}", folder.read(file)
                case [(one, _), (other, _), *_]:
                    raise InputError(f"{one.path} and {other.path} both have {name}; name one run")
                case _ if self._manifest.format == "yolo" or frame in unlisted:
                    pass  # Ultralytics writes no file for an image with no detection.
                case _ if self._lenient:
                    self.missing_files.append(name)
                case _:
                    raise InputError(
                        f"{self._path} has no {name}.txt, for frame {frame} of "
                        f"{video.clip.sequence}; no results need an empty file. {_LENIENT}"
                    )

    def _collect(self, folder: Folder, depth: int) -> None:
        for file in folder.files:
            if file.lower().endswith(".txt"):
                name = folder.path.parent.name if file == "gt.txt" else file[:-4]
                self._files[name].append((folder, file))
        for name in folder.folders if depth else []:
            if name not in _NOT_PREDICTIONS:
                self._collect(folder / name, depth - 1)


class _CocoResults:
    """The boxes of one results file, or of those in a folder, by video."""

    def __init__(self, manifest: Manifest, path: Path, _missing: str) -> None:
        self.missing_files: list[str] = []
        videos = {
            video.id: video
            for clip in manifest.clips
            for video in samples.videos("coco", manifest.options, clip)
        }
        tables = [coco.read(file, videos, manifest.categories) for file in _json_files(path)]
        self._nothing = Boxes2D(np.empty((0, 4)), frame=np.empty(0, int), score=np.empty(0))
        self._by_video: dict[int, Boxes2D] = {}
        for id_, boxes in itertools.chain.from_iterable(table.items() for table in tables):
            if self._by_video.setdefault(id_, boxes) is not boxes:
                raise InputError(f"{path} has {videos[id_].name} in several files; name one run")

    def has(self, video: Video) -> bool:
        return video.id in self._by_video

    def example(self, video: Video) -> str:
        return f"image_id {coco.image_ids(video)[0]}"

    def read(self, video: Video) -> Boxes2D:
        return self._by_video.get(video.id, self._nothing)


def _json_files(path: Path) -> Iterator[Document]:
    if path.is_file() and path.suffix.lower() != ".zip":
        yield Document.read(path)
        return

    def results(folder: Folder) -> list[str]:
        return [name for name in folder.files if re.search(r"(?<!^manifest)\.json$", name)]

    for folder, names in Folder.open(path).search(results, depth=1):
        yield from (Document(folder.path / name, folder.read(name)) for name in names)
