"""KITTI's object and tracking formats, as OpenPCDet, MMDetection3D and TrackEval take them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from devkit.formats.rows import class_column, lower_classes, scores
from devkit.geometry import rotation
from devkit.geometry.arrays import Floats, Ints, wrap_angle
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.camera import PinholeCamera
from devkit.geometry.points import PointCloud
from devkit.geometry.transform import EGO, Transform
from devkit.io.lines import format_file, format_lines
from devkit.io.rows import Layout, Rows

NOBODY = b"DontCare -1 -1 -10 0 0 0 0 -1 -1 -1 -1000 -1000 -1000 -10\n"
"""The label file of an empty view. OpenPCDet cannot read a file with no rows."""

_COLUMNS = "class, truncation, occlusion, alpha, left, top, right, bottom, h, w, l, x, y, z, ry"
OBJECT = Layout((15, 16), 0, f"16: {_COLUMNS}, score (which may be left out)")
TRACKING = Layout((17, 18), 2, f"18: frame, id, {_COLUMNS}, score (which may be left out)")

_ROW = "{word} {2} {} {4}" + " {2}" * 4 + " {4}" * 7 + "\n"
_LARGEST_ANGLE = 3.1415  # π would be printed as 3.1416, which is out of range.
_PLACEHOLDER = 0, 0, 50, 50  # Tall enough for KITTI's easiest level.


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

    def cloud(self, points: PointCloud) -> Floats:
        """The rows of a velodyne file."""
        return cloud_rows(points.transformed(self.velodyne_from_ego))

    def labelled(self, boxes: Boxes3D, *, whole_sweep: bool = False) -> Boxes3D:
        """The boxes that get a row, with the attributes `xyxy`, `truncation` and `source_row`.

        Those are the ones in view with their centre in front, or with `whole_sweep`, all.
        """
        flat = self.camera.enclose(boxes)
        xyxy = flat.xyxy.clip(0, [self.camera.width - 1, self.camera.height - 1] * 2)
        rows, truncation = flat.attributes["source_row"], flat.attributes["truncation"]
        kept = (xyxy[:, 2:] - xyxy[:, :2] >= 1).all(axis=1)
        kept &= self.camera.depth(boxes.center[rows]) > 0
        rows, xyxy, truncation = rows[kept], xyxy[kept], truncation[kept]
        if whole_sweep:
            everyone = np.tile(np.array([*_PLACEHOLDER, 0.0]), (len(boxes), 1))
            everyone[rows] = np.column_stack([xyxy, truncation])
            rows, xyxy, truncation = np.arange(len(boxes)), everyone[:, :4], everyone[:, 4]
        return boxes[rows].with_attributes(xyxy=xyxy, truncation=truncation, source_row=rows)

    def object_files(self, labelled: Boxes3D, frames: Ints) -> list[bytes]:
        """The text for each of `frames`, from boxes that are sorted by frame."""
        return format_lines(_ROW, self._columns(labelled), labelled.require("frame"), frames)

    def tracking_file(self, labelled: Boxes3D) -> bytes:
        """The text for a sequence."""
        heading = [labelled.require("frame"), labelled.require("track_id")]
        return format_file("{} {} " + _ROW, heading + self._columns(labelled))

    def read(self, rows: Rows, frames: Ints) -> Boxes3D:
        """`OBJECT` or `TRACKING` rows of (N,) frames, in the ego frame, without DontCare's."""
        skip = rows.layout.word_column or 0
        height, width, length, x, y, z, rotation_y = rows.values[:, skip + 8 : skip + 15].T
        category = lower_classes(rows)
        real = category != "dontcare"
        boxes = Boxes3D(
            self.camera.camera_from_ego.inverse().apply(np.column_stack([x, y - height / 2, z])),
            np.column_stack([length, width, height]) * real[:, np.newaxis],
            wrap_angle(self.camera.bearing - rotation_y - np.pi / 2),
            frame=frames,
            track_id=rows.integers(1, "id") if skip else None,
            category=category,
            score=scores(rows, skip + 15),
        )
        return boxes[real]

    def _columns(self, boxes: Boxes3D) -> list[Any]:
        length, width, height = boxes.size.T
        x, y, z = self.camera.camera_from_ego.apply(boxes.center).T
        rotation_y = self.camera.bearing - boxes.yaw - np.pi / 2
        return [
            class_column(boxes),
            boxes.attributes["truncation"],
            boxes.attributes.get("occlusion", np.zeros(len(boxes), int)),
            _printable(rotation_y - np.arctan2(x, z)),
            *boxes.attributes["xyxy"].T,
            *(height, width, length, x, y + height / 2, z, _printable(rotation_y)),
        ]


def cloud_rows(points: PointCloud) -> Floats:
    """(N, 4) float32 x, y, z and an intensity from 0 to 1."""
    rows = np.empty((len(points), 4), "<f4")
    for axis in range(3):  # Faster than copying rows of three.
        rows[:, axis] = points.xyz[:, axis]
    rows[:, 3] = 0 if points.intensity is None else (points.intensity / 255).clip(0, 1)
    return rows


def moved(boxes: Boxes3D, matrices: Floats) -> Boxes3D:
    """Upright boxes, each carried by its own (N, 3, 4) nearly upright rigid motion."""
    center = np.einsum("nij,nj->ni", matrices[..., :3], boxes.center) + matrices[..., 3]
    turn = np.arctan2(matrices[:, 1, 0] - matrices[:, 0, 1], matrices[:, 0, 0] + matrices[:, 1, 1])
    return boxes.replace(center=center, yaw=wrap_angle(boxes.yaw + turn))


def _printable(angle: Floats) -> Floats:
    return wrap_angle(angle).clip(-_LARGEST_ANGLE, _LARGEST_ANGLE)


def _numbers(matrix: Floats) -> str:
    return " ".join(f"{number:.12e}" for number in matrix.round(12).ravel() + 0.0)
