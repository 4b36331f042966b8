"""Finding and reading the files that hold the predictions for each video of an export."""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from devkit.errors import MISSING_REMEDY, InputError
from devkit.formats import coco, kitti, mot, openpcdet, samples, yolo
from devkit.formats.manifest import Manifest
from devkit.formats.samples import Video
from devkit.geometry.arrays import Ints
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.table import refuse_rows
from devkit.io.documents import Document, batches
from devkit.io.rows import Layout, Rows
from devkit.io.text import count_of
from devkit.io.tree import Folder

_File: TypeAlias = tuple[Folder, str]

_NOT_PREDICTIONS = (
    "seqmaps",
    "calib",
    "planes",
    "velodyne",
    "points",
    "images",
    "img1",
    "image_2",
    "image_02",
)


class TextFiles:
    """The text files at or below a folder, by their names without the suffix."""

    def __init__(self, manifest: Manifest, path: Path, missing: str) -> None:
        self._manifest, self._path, self._lenient = manifest, path, missing == "empty"
        self._files: defaultdict[str, list[_File]] = defaultdict(list)
        self.missing_files: list[str] = []
        if path.is_file() and path.suffix.lower() == ".txt":
            self._files[path.stem].append((Folder.open(path.parent), path.name))
        else:
            self._collect(Folder.open(path), depth=5)
        self._refuse_strays()

    def has(self, video: Video) -> bool:
        """Whether there is any prediction for a video."""
        return any(name in self._files for name in self._names(video))

    def example(self, video: Video) -> str:
        """What a prediction for it would be called, for messages."""
        return f"{self._names(video)[0]}.txt"

    def read(self, video: Video) -> Any:
        """Its boxes, with the dataset's frame numbers; 2D ones are in its own pixels."""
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
                        f"{video.clip.sequence}; no results need an empty file. {MISSING_REMEDY}"
                    )

    def _refuse_strays(self) -> None:
        """Files that are named like samples but are none belong to some other export."""
        manifest, strays = self._manifest, set(self._files)
        for clip in manifest.clips:
            for video in samples.videos(manifest.format, manifest.options, clip):
                strays.difference_update(self._names(video))
        if numbered := sorted(name for name in strays if re.search(r"\d{4}", name)):
            folder, file = self._files[numbered[0]][0]
            raise InputError(
                f"{folder.path / file} is not among the export's samples "
                f"({count_of(len(numbered), 'file')} in all); are these predictions for another "
                "export? Name that one, or remove them"
            )

    def _collect(self, folder: Folder, depth: int) -> None:
        for file in folder.files:
            if file.lower().endswith(".txt"):
                name = folder.path.parent.name if file == "gt.txt" else file[:-4]
                self._files[name].append((folder, file))
        for name in folder.folders if depth else []:
            if name not in _NOT_PREDICTIONS:
                self._collect(folder / name, depth - 1)


class CocoResults:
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
        """Whether there is any prediction for a video."""
        return video.id in self._by_video

    def example(self, video: Video) -> str:
        """What a prediction for it would be called, for messages."""
        return f"image_id {coco.image_ids(video)[0]}"

    def read(self, video: Video) -> Boxes2D:
        """Its boxes, in its own pixels."""
        return self._by_video.get(video.id, self._nothing)


def _json_files(path: Path) -> Iterator[Document]:
    if path.is_file() and path.suffix.lower() != ".zip":
        yield Document.read(path)
        return

    def results(folder: Folder) -> list[str]:
        return [name for name in folder.files if re.search(r"(?<!^manifest)\.json$", name)]

    for folder, names in Folder.open(path).search(results, depth=1):
        yield from (Document(folder.path / name, folder.read(name)) for name in names)
