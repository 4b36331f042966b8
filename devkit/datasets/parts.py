"""The parts that a download may or may not hold."""

from typing import Generic, Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np

from devkit.geometry.arrays import Ints
from devkit.geometry.table import Annotations

Kind: TypeAlias = Literal[
    "image",
    "points",
    "depth",
    "boxes2d",
    "boxes3d",
    "social2d",
    "poses",
    "detections2d",
    "detections3d",
    "timestamps",
    "odometry",
]
KINDS: dict[Kind, str] = {
    "image": "images",
    "points": "scans",
    "depth": "depth images",
    "boxes2d": "2D labels",
    "boxes3d": "3D labels",
    "social2d": "action and group labels",
    "poses": "pose labels",
    "detections2d": "2D detections",
    "detections3d": "3D detections",
    "timestamps": "timestamps",
    "odometry": "odometry",
}
"""Each kind, as a message names it."""

SENSOR_KINDS = "image", "points", "depth"
"""Kinds with a file for each frame."""

CAMERA_KINDS = "image", "boxes2d", "social2d", "poses", "detections2d"

_Table = TypeVar("_Table", bound=Annotations, covariant=True)


class Part(NamedTuple):
    """One kind of data from one camera or LiDAR; the sensor is None where there is no choice."""

    kind: Kind
    sensor: str | None = None

    def __str__(self) -> str:
        return f"{self.sensor} {KINDS[self.kind]}" if self.sensor else KINDS[self.kind]


class Annotated(NamedTuple, Generic[_Table]):
    """A sequence's annotations, sorted by frame, and the frames they cover, even the empty ones."""

    table: _Table
    frames: Ints

    def between(self, first: int, last: int) -> _Table:
        """The rows of frames `first` to `last`, both included."""
        return self.table[slice(*np.searchsorted(self.table.require("frame"), [first, last + 1]))]
