"""A log's calibration and its poses."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from typing_extensions import override

from devkit.errors import InputError
from devkit.geometry.camera import Camera, PinholeCamera
from devkit.geometry.rig import Rig
from devkit.geometry.rotation import from_quaternion_xyzw
from devkit.geometry.transform import EGO, Transform
from devkit.io.documents import Document, Record, blame

LIDAR, WORLD = "lidar", "world"
RING_CAMERAS = tuple(
    f"ring_{side}"
    for side in (
        *("front_center", "front_left", "front_right"),
        *("side_left", "side_right", "rear_left", "rear_right"),
    )
)
STEREO_CAMERAS = "stereo_front_left", "stereo_front_right"
IMAGE_SIZES = dict.fromkeys(RING_CAMERAS, (1920, 1200)) | dict.fromkeys(
    STEREO_CAMERAS, (2464, 2056)
)
"""Width and height, which no file of a log states."""

FLOOR = -0.35
"""Roughly where the road is: the ego frame starts at the middle of the rear axle."""

_Wxyz: TypeAlias = tuple[float, float, float, float]
_Xyz: TypeAlias = tuple[float, float, float]


class _Pose(Record, frozen=True):
    rotation: _Wxyz
    translation: _Xyz


class _Quaternion(Record, frozen=True):
    coefficients: _Wxyz


class _Mount(Record, frozen=True):
    rotation: _Quaternion
    translation: _Xyz


class _Lens(Record, frozen=True):
    """The file's distortion coefficients are not read: the images are undistorted already."""

    focal_length_x_px_: float
    focal_length_y_px_: float
    focal_center_x_px_: float
    focal_center_y_px_: float
    skew_: float
    vehicle_SE3_camera_: _Mount  # noqa: N815


class _Entry(Record, frozen=True):
    key: str
    value: _Lens


class _File(Record, frozen=True):
    camera_data_: list[_Entry]
    vehicle_SE3_up_lidar_: _Mount | None = None  # noqa: N815
    vehicle_SE3_down_lidar_: _Mount | None = None  # noqa: N815


@dataclass(frozen=True)
class ArgoverseRig(Rig):
    """`cameras` is the ring, which makes a panorama. The one LiDAR is the merged sweep.

    Attributes:
        stereo: The two further cameras.
        mounts: `ego_from_lidar` of "up_lidar" and "down_lidar". Sweeps need neither.
    """

    stereo: Mapping[str, PinholeCamera] = field(default_factory=dict)
    mounts: Mapping[str, Transform] = field(default_factory=dict)

    @property
    @override
    def views(self) -> dict[str, Camera]:
        return {**super().views, **self.stereo}


def read_calibration(document: Document) -> ArgoverseRig:
    """From `vehicle_calibration_info.json`."""
    file = document.json(_File)
    lenses = {entry.key.removeprefix("image_raw_"): entry.value for entry in file.camera_data_}
    if not lenses.keys() & IMAGE_SIZES.keys():
        raise InputError(f"{document.path} has none of the cameras; download it again")

    def placed(sensor: str, mount: _Mount) -> Transform:
        pose = _Pose(mount.rotation.coefficients, mount.translation)
        return _transform(pose, EGO, sensor, f"{document.path}: {sensor}")

    def camera(name: str) -> PinholeCamera:
        lens, (width, height) = lenses[name], IMAGE_SIZES[name]
        camera_from_ego = placed(name, lens.vehicle_SE3_camera_).inverse()
        with blame(camera_from_ego.provenance, "correct that entry"):
            return PinholeCamera(
                width=width,
                height=height,
                camera_from_ego=camera_from_ego,
                fx=lens.focal_length_x_px_,
                fy=lens.focal_length_y_px_,
                cx=lens.focal_center_x_px_,
                cy=lens.focal_center_y_px_,
                skew=lens.skew_,
            )

    mounts = {"up_lidar": file.vehicle_SE3_up_lidar_, "down_lidar": file.vehicle_SE3_down_lidar_}
    return ArgoverseRig(
        cameras={name: camera(name) for name in RING_CAMERAS if name in lenses},
        lidars={LIDAR: Transform(np.eye(3), np.zeros(3), target=EGO, source=LIDAR)},
        floor=FLOOR,
        stereo={name: camera(name) for name in STEREO_CAMERAS if name in lenses},
        mounts={name: placed(name, mount) for name, mount in mounts.items() if mount},
    )


def read_pose(document: Document) -> Transform:
    """`world_from_ego`, from a file in `poses`."""
    return _transform(document.json(_Pose), WORLD, EGO, str(document.path))


def _transform(pose: _Pose, target: str, source: str, provenance: str) -> Transform:
    w, x, y, z = pose.rotation
    with blame(provenance, "correct it or download it again"):
        rotation, translation = from_quaternion_xyzw([x, y, z, w]), np.array(pose.translation)
        return Transform(rotation, translation, target=target, source=source, provenance=provenance)
