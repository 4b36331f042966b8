"""The KITTI object format, strictly: what OpenPCDet, MMDetection3D and nuScenes' reader take."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from devkit.geometry import rotation
from devkit.geometry.arrays import Floats, Ints, Mask, map_distinct, wrap_angle
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.camera import PinholeCamera
from devkit.geometry.points import PointCloud
from devkit.geometry.transform import EGO, Transform
from devkit.io.text import format_groups

NOBODY = b"DontCare -1 -1 -10 0.00 0.00 0.00 0.00 -1 -1 -1 -1000 -1000 -1000 -10\n"
"""The label file of an empty view. OpenPCDet cannot read a file with no rows."""

_ROW = "%s %.2f %d %.4f" + " %.2f" * 4 + " %.4f" * 7 + "\n"
_LARGEST_ANGLE = 3.1415  # π would be printed as 3.1416, which is out of range.


@dataclass(frozen=True)
class KittiView:
    """One camera of a rig, presented as KITTI's only camera.

    KITTI has no lens distortion, and its readers take headings from a fixed formula that holds
    only if the camera is level and looks along the cloud's x axis. So the image is rectified and
    the cloud is turned to face it.
    """

    source: PinholeCamera

    @cached_property
    def camera(self) -> PinholeCamera:
        """The camera of the exported image."""
        return self.source.rectified()

    @cached_property
    def velodyne_from_ego(self) -> Transform:
        """The turn about z that the exported cloud is given."""
        turn = rotation.from_angles(-self.source.bearing)
        return Transform(turn, np.zeros(3), target="velodyne", source=EGO)

    def calibration(self) -> bytes:
        """The seven lines of a calib file. Readers go by their position, not their keys."""
        projection = np.column_stack([self.camera.intrinsics, np.zeros(3)])
        camera_from_velodyne = self.camera.camera_from_ego @ self.velodyne_from_ego.inverse()
        matrices = {
            **dict.fromkeys(["P0", "P1", "P2", "P3"], projection),
            "R0_rect": np.eye(3),
            "Tr_velo_to_cam": camera_from_velodyne.as_matrix()[:3],
            "Tr_imu_to_velo": self.velodyne_from_ego.as_matrix()[:3],
        }
        return "".join(f"{key}: {_numbers(matrix)}\n" for key, matrix in matrices.items()).encode()

    def plane(self, floor: float) -> bytes:
        """A planes file for level ground at an ego-frame height."""
        _, drop, _ = self.camera.camera_from_ego.apply([0, 0, floor])
        return f"# Plane\nWidth 4\nHeight 1\n{_numbers(np.array([0, -1, 0, drop]))}\n".encode()

    def cloud(self, points: PointCloud) -> bytes:
        """A velodyne file: float32 x, y, z and an intensity from 0 to 1."""
        rows = np.empty((len(points), 4), "<f4")
        rows[:, :3] = points.transformed(self.velodyne_from_ego).xyz
        rows[:, 3] = 0 if points.intensity is None else (points.intensity / 255).clip(0, 1)
        return rows.tobytes()

    def labels(self, boxes: Boxes3D, occlusion: Ints, frames: Ints) -> tuple[list[bytes], Mask]:
        """The label file of each of `frames`, empty if nobody is in view, and who is in view.

        Args:
            boxes: Sorted by frame.
            occlusion: (N,) KITTI's levels, 0 to 3.
            frames: Sorted frame numbers, which include those of the boxes.
        """
        flat = self.camera.enclose(boxes)
        clipped = flat.xyxy.clip(0, [self.camera.width - 1, self.camera.height - 1] * 2)
        rows = flat.attributes["source_row"]
        kept = (clipped[:, 2:] - clipped[:, :2] >= 1).all(axis=1)
        kept &= self.camera.depth(boxes.center[rows]) > 0
        rows, clipped, shown = rows[kept], clipped[kept], boxes[rows[kept]]

        length, width, height = shown.size.T
        x, y, z = self.camera.camera_from_ego.apply(shown.center).T
        rotation_y = self.camera.bearing - shown.yaw - np.pi / 2
        columns = [
            map_distinct(str.capitalize, shown.require("category"), object),
            flat.attributes["truncation"][kept],
            occlusion[rows],
            _printable(rotation_y - np.arctan2(x, z)),
            *clipped.T,
            *(height, width, length, x, y + height / 2, z, _printable(rotation_y)),
        ]
        in_view = np.isin(np.arange(len(boxes)), rows)
        return format_groups(_ROW, columns, shown.require("frame"), frames), in_view


def _printable(angle: Floats) -> Floats:
    return wrap_angle(angle).clip(-_LARGEST_ANGLE, _LARGEST_ANGLE)


def _numbers(matrix: Floats) -> str:
    return " ".join(f"{number:.12e}" for number in matrix.round(12).ravel() + 0.0)
