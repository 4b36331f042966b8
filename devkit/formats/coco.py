"""COCO detection files, with the video and track keys of COCO-VID."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Annotated, BinaryIO

import msgspec
import numpy as np

from devkit import __version__
from devkit.errors import InputError
from devkit.formats.rows import class_numbers, numbered_classes
from devkit.formats.samples import Video
from devkit.geometry.arrays import Ints
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.table import MOST_FRAMES, RowError, refuse_rows
from devkit.geometry.tracks import track_numbers
from devkit.io.documents import Document, Record, Rectangle

_BATCH = 2048  # Annotations that are Python objects at once; so few stay in the cache.

_Id = Annotated[int, msgspec.Meta(ge=-(2**62), le=2**62)]


class _Image(Record, frozen=True):
    id: int
    file_name: str
    width: int
    height: int
    video_id: int
    frame_id: int
    source_frame: int


class _Annotation(Record, frozen=True):
    id: int
    image_id: int
    category_id: int
    bbox: Rectangle
    area: float
    iscrowd: int
    track_id: int
    instance_id: int
    source_track_id: int
    original_bbox: Rectangle
    occlusion: int


class _Result(Record, frozen=True):
    image_id: _Id
    category_id: _Id
    bbox: Rectangle
    score: float = np.nan
    track_id: _Id | None = None


class _Labels(Record, frozen=True):
    annotations: list[_Result]


def image_ids(video: Video) -> Ints:
    """A million times the video's id, plus each frame's number."""
    return video.id * MOST_FRAMES + video.clip.frames


class CocoWriter:
    """Streams one annotation file, a video at a time. Call `finish` at the end.

    Args:
        file: Open for writing.
        description: For the file's `info`.
        categories: Class names; their ids count from 1.
    """

    def __init__(self, file: BinaryIO, description: str, categories: Sequence[str]) -> None:
        self._file, self._categories = file, categories
        self._videos: list[dict[str, object]] = []
        self._images: list[bytes] = []
        self._annotations = self._tracks = 0
        heading = {
            "info": {"description": description, "version": f"jrdb-devkit {__version__}"},
            "licenses": [],
            "categories": [{"id": id_, "name": name} for id_, name in enumerate(categories, 1)],
        }
        file.write(msgspec.json.encode(heading)[:-1] + b',"annotations":[')

    def add(self, video: Video, file_names: Sequence[str], boxes: Boxes2D | None) -> None:
        """Write a video. Its boxes lie in the image, and have their uncut `original` xywh."""
        entry = {"id": video.id, "name": video.name, "sequence": video.clip.sequence}
        self._videos.append(entry | {"camera": video.camera})
        ids, frames = image_ids(video).tolist(), video.clip.frames.tolist()
        images = [
            _Image(id_, name, *video.size, video.id, position, frame)
            for position, (id_, name, frame) in enumerate(zip(ids, file_names, frames, strict=True))
        ]
        self._images.append(msgspec.json.encode(images)[1:-1])
        if boxes is None or not len(boxes):
            return
        # A box in two pieces is one track; MMDetection takes an id of 0 for none.
        _, firsts, pieces = np.unique(
            boxes.attributes["source_row"], return_index=True, return_inverse=True
        )
        tracks = self._tracks + 1 + track_numbers(boxes[firsts])[pieces]
        self._tracks = int(tracks.max())
        for start in range(0, len(boxes), _BATCH):
            rows = slice(start, start + _BATCH)
            self._annotate(video, boxes[rows], tracks[rows].tolist())

    def _annotate(self, video: Video, boxes: Boxes2D, track_ids: list[int]) -> None:
        annotations = map(
            _Annotation,
            range(self._annotations + 1, self._annotations + 1 + len(boxes)),
            (video.id * MOST_FRAMES + boxes.require("frame")).tolist(),
            (class_numbers(boxes, self._categories) + 1).tolist(),
            map(Rectangle, *boxes.xywh.T.round(6).tolist()),
            boxes.area.round(6).tolist(),
            [0] * len(boxes) if boxes.ignore is None else boxes.ignore.astype(int).tolist(),
            track_ids,
            track_ids,
            boxes.require("track_id").tolist(),
            map(Rectangle, *boxes.attributes["original"].T.round(6).tolist()),
            boxes.attributes.get("occlusion", np.full(len(boxes), -1)).tolist(),
        )
        self._file.write(b"," if self._annotations else b"")
        self._file.write(memoryview(msgspec.json.encode(list(annotations)))[1:-1])
        self._annotations += len(boxes)

    def finish(self) -> None:
        """Write the images and videos, which ends the file."""
        self._file.write(b'],"images":[' + b",".join(self._images))
        self._file.write(b'],"videos":' + msgspec.json.encode(self._videos) + b"}\n")


def read(file: Document, videos: Mapping[int, Video], classes: Sequence[str]) -> dict[int, Boxes2D]:
    """A list of results, or the annotations of a label file, by the id of their video."""
    parsed: list[_Result] | _Labels = file.json(list[_Result] | _Labels)  # type: ignore[arg-type]
    results = parsed.annotations if isinstance(parsed, _Labels) else parsed

    def column(name: str, dtype: type) -> Ints:
        return np.fromiter(map(attrgetter(name), results), dtype, len(results))

    image, score = column("image_id", np.int64), column("score", float)
    tracks = [-1 if one.track_id is None else one.track_id for one in results]
    try:
        known = np.concatenate([image_ids(video) for video in videos.values()])
        refuse_rows(~np.isin(image, known), "the image_id is not one of the export's")
        refuse_rows(np.isnan(score) & (parsed is results), "it has no score")
        boxes = Boxes2D.from_xywh(
            np.column_stack(
                [column(f"bbox.{name}", float) for name in Rectangle.__struct_fields__]
            ),
            frame=image % MOST_FRAMES,
            track_id=tracks if max(tracks, default=-1) >= 0 else None,
            category=numbered_classes(column("category_id", np.int64), classes, first=1),
            score=np.nan_to_num(score, nan=1),
        )
    except RowError as error:
        raise InputError(f"{file.path}, entry {error.row}: {error.problem}") from None
    order = np.argsort(image, kind="stable")
    ids, starts = np.unique(image[order] // MOST_FRAMES, return_index=True)
    parts = zip(ids.tolist(), np.split(order, starts[1:]), strict=False)
    return {id_: boxes[rows] for id_, rows in parts}
