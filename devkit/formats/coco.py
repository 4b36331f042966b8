"""COCO detection files, with the video and track keys of COCO-VID."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import BinaryIO, Literal, NamedTuple, TypeAlias

import msgspec
import numpy as np

from devkit import __version__
from devkit.geometry.arrays import Floats, Ints, Mask
from devkit.geometry.boxes2d import Boxes2D
from devkit.io.documents import Record

Seam: TypeAlias = Literal["clip", "split"]

_FRAMES_PER_VIDEO = 1_000_000


@dataclass(frozen=True)
class Video:
    """The images of one camera in one sequence, with their boxes.

    Attributes:
        id: Unique in the file. An image's id is a million times this, plus its frame number.
        sequence: Name of the sequence.
        camera: Name of the camera.
        size: Width and height of the images.
        frames: (F,) sorted frame numbers.
        file_names: The F image paths, relative to the image folder.
        boxes: Labels of those frames, or None if the video is unlabelled.
    """

    id: int
    sequence: str
    camera: str
    size: tuple[int, int]
    frames: Ints
    file_names: list[str]
    boxes: Boxes2D | None


class Tally(NamedTuple):
    """What became of a video's boxes: written, written as crowd, outside, and pieces cut off."""

    boxes: int = 0
    crowd: int = 0
    outside: int = 0
    cut: int = 0


class _Rectangle(Record, frozen=True, array_like=True):
    x: float
    y: float
    width: float
    height: float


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
    bbox: _Rectangle
    area: float
    iscrowd: int
    track_id: int
    instance_id: int
    source_track_id: int
    original_bbox: _Rectangle
    occlusion: int


class CocoWriter:
    """Streams one annotation file, a video at a time. Call `finish` at the end.

    Args:
        file: Open for writing.
        description: For the file's `info`.
        categories: Class names; their ids count from 1.
        seam: What becomes of a box on a panorama's seam, since no reader wraps. "clip" keeps
            the larger of its two pieces, and "split" both.
    """

    def __init__(
        self, file: BinaryIO, description: str, categories: Sequence[str], seam: Seam
    ) -> None:
        self._file, self._seam = file, seam
        self._category_ids = {name: number for number, name in enumerate(categories, 1)}
        self._videos: list[dict[str, object]] = []
        self._images: list[_Image] = []
        self._annotations = self._tracks = 0
        heading = {
            "info": {"description": description, "version": f"jrdb-devkit {__version__}"},
            "licenses": [],
            "categories": [{"id": id_, "name": name} for name, id_ in self._category_ids.items()],
        }
        file.write(msgspec.json.encode(heading)[:-1] + b',"annotations":[')

    def add(self, video: Video) -> Tally:
        """Write a video."""
        name = f"{video.sequence}/{video.camera}"
        self._videos.append(
            {"id": video.id, "name": name, "sequence": video.sequence, "camera": video.camera}
        )
        first_id = video.id * _FRAMES_PER_VIDEO
        for position, frame in enumerate(video.frames.tolist()):
            path = video.file_names[position]
            self._images.append(
                _Image(first_id + frame, path, *video.size, video.id, position, frame)
            )
        if video.boxes is None:
            return Tally()
        rows, xyxy = video.boxes.pieces(*video.size)
        larger = _larger_pieces(rows, xyxy)
        keep = larger | (self._seam == "split")
        boxes = video.boxes[rows[keep]]
        if len(boxes):
            self._write_annotations(boxes, Boxes2D(xyxy[keep]), first_id)
        crowd = 0 if boxes.ignore is None else int(boxes.ignore.sum())
        return Tally(len(boxes), crowd, len(video.boxes) - int(larger.sum()), int(np.sum(~keep)))

    def finish(self) -> None:
        """Write the images and videos, which ends the file."""
        ending = msgspec.json.encode({"images": self._images, "videos": self._videos})
        self._file.write(b"]," + ending[1:] + b"\n")

    def _write_annotations(self, boxes: Boxes2D, pieces: Boxes2D, first_image_id: int) -> None:
        source_ids = boxes.require("track_id")
        tracks, ranks = np.unique(source_ids, return_inverse=True)
        track_ids = (self._tracks + 1 + ranks).tolist()  # MMDetection takes 0 for "no id".
        crowd = np.zeros(len(boxes)) if boxes.ignore is None else boxes.ignore
        annotations = map(
            _Annotation,
            range(self._annotations + 1, self._annotations + 1 + len(boxes)),
            (first_image_id + boxes.require("frame")).tolist(),
            map(self._category_ids.__getitem__, boxes.require("category").tolist()),
            map(_Rectangle, *pieces.xywh.T.round(6).tolist()),
            pieces.area.round(6).tolist(),
            crowd.astype(int).tolist(),
            track_ids,
            track_ids,
            source_ids.tolist(),
            map(_Rectangle, *boxes.xywh.T.round(6).tolist()),
            boxes.attributes.get("occlusion", np.full(len(boxes), -1)).tolist(),
        )
        self._file.write(b"," if self._annotations else b"")
        self._file.write(memoryview(msgspec.json.encode(list(annotations)))[1:-1])
        self._annotations += len(boxes)
        self._tracks += len(tracks)


def _larger_pieces(rows: Ints, xyxy: Floats) -> Mask:
    """False for the narrower of two pieces of one box."""
    width, keep = xyxy[:, 2] - xyxy[:, 0], np.ones(len(rows), bool)
    first = np.flatnonzero(rows[:-1] == rows[1:])
    keep[first + (width[first] >= width[first + 1])] = False
    return keep
