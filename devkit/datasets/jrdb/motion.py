"""When and where each frame was recorded: timestamp and odometry files."""

from decimal import Decimal
from pathlib import Path

import numpy as np
from msgspec.structs import astuple

from devkit.datasets.jrdb.layout import frame_number
from devkit.errors import InputError
from devkit.geometry import rotation
from devkit.geometry.rig import PANORAMA
from devkit.geometry.transform import EGO, Transform
from devkit.io.documents import Document, Record, blame

_LATEST_SECONDS = 2**63 // 10**9


class _Capture(Record, frozen=True):
    name: str
    url: str
    timestamp: Decimal  # A float would lose the last hundreds of nanoseconds.


class _Row(Record, frozen=True):
    cameras: tuple[_Capture, ...] = ()
    pointclouds: tuple[_Capture, ...] = ()


class _TimestampFile(Record, frozen=True):
    data: list[_Row]


class _Vector(Record, frozen=True):
    x: float
    y: float
    z: float


class _Quaternion(_Vector, frozen=True):
    w: float


class _Pose(Record, frozen=True):
    position: _Vector
    orientation: _Quaternion


class _OdometryFile(Record, frozen=True):
    odometry: dict[str, _Pose]


def read_timestamps(path: Path, sensor: str) -> dict[int, int]:
    """A sensor's nanoseconds by frame. The file name in `url` gives the frame, not `frame_id`."""
    name = "stitched_image0" if sensor == PANORAMA else sensor.replace("image_", "image")
    rows, times = Document.read(path).json(_TimestampFile).data, {}
    for place, row in enumerate(rows):
        for capture in row.cameras + row.pointclouds:
            if capture.name == name:
                with blame(f"{path}, data[{place}]"):
                    seconds = capture.timestamp
                    if not (seconds.is_finite() and 0 <= seconds < _LATEST_SECONDS):
                        raise InputError(f"the timestamp {seconds} is not in Unix seconds")
                    times[frame_number(capture.url)] = round(seconds.scaleb(9))
    return dict(sorted(times.items()))


def read_odometry(path: Path) -> dict[int, Transform]:
    """`world_from_ego` by frame, from the files published with the Human Scene Transformer."""
    poses = {}
    for key, pose in Document.read(path).json(_OdometryFile).odometry.items():
        with blame(place := f"{path}: odometry.{key}"):
            turn = rotation.from_quaternion_xyzw(astuple(pose.orientation))
            position = np.array(astuple(pose.position))
            poses[frame_number(key)] = Transform(
                turn, position, target="world", source=EGO, provenance=place
            )
    return dict(sorted(poses.items()))
