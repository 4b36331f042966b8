"""The parts that a download may or may not hold."""

from typing import Generic, Literal, NamedTuple, TypeAlias, TypeVar

import numpy as np

from devkit.errors import InputError
from devkit.geometry.arrays import Ints
from devkit.geometry.rig import PANORAMA
from devkit.geometry.table import Annotations

Kind: TypeAlias = Literal[
    "image",
    "points",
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

SENSOR_KINDS = "image", "points"
CAMERA_KINDS = "image", "boxes2d", "social2d", "poses", "detections2d"

_Table = TypeVar("_Table", bound=Annotations, covariant=True)


class Part(NamedTuple):
    """One kind of data from one camera or LiDAR; the sensor is None where there is no choice."""

    kind: Kind
    sensor: str | None = None

    @classmethod
    def named(cls, kind: Kind, sensor: str | None) -> "Part":
        """The part that a user means: without a camera, the panorama's."""
        if kind not in KINDS:
            raise InputError(f"no kind of data is called {kind!r}; choose from {', '.join(KINDS)}")
        return cls(kind, sensor or (PANORAMA if kind in CAMERA_KINDS else None))

    def __str__(self) -> str:
        return f"{self.sensor} {KINDS[self.kind]}" if self.sensor else KINDS[self.kind]


class Annotated(NamedTuple, Generic[_Table]):
    """A sequence's annotations, sorted by frame, and the frames they cover, even the empty ones."""

    table: _Table
    frames: Ints

    def between(self, first: int, last: int) -> _Table:
        """The rows of frames `first` to `last`, both included."""
        return self.table[slice(*np.searchsorted(self.table.require("frame"), [first, last + 1]))]
