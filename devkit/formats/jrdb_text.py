"""The text files of JRDB's benchmarks, which resemble KITTI's but differ from them and each other.

Their "camera" axes are x right, y down and z forward, at the ego frame's origin. A position is
the middle of the bottom face, and ry is −rot_z: the heading less π, not KITTI's rotation_y.
A bad row raises `RowError`, which `Rows.blame` turns into its line.
"""

from typing import Any, Literal, TypeAlias

import numpy as np

from devkit.datasets.jrdb.boxes import PEDESTRIAN
from devkit.datasets.jrdb.layout import PANORAMA_WIDTH
from devkit.geometry.arrays import Array, Floats, Ints, Mask, wrap_angle
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.table import refuse_rows
from devkit.io.rows import Layout, Rows

Sizes: TypeAlias = Literal["current", "legacy"]
"""Since March 2022 the toolkit writes a label's length in the column called w; before, in l."""

DETECTION = Layout(
    (16, 17),
    0,
    "17: class, truncated, occlusion, points (which may be left out), alpha, "
    "left, top, right, bottom, h, w, l, x, y, z, ry, score",
)
TRACKING = Layout(
    (17, 18),
    2,
    "18: frame, id, class, truncated, occlusion, alpha, "
    "left, top, width, height, x, y, z, l, h, w, ry, score (which may be left out)",
)

_LARGEST = 1e9


def detections(
    rows: Rows, frames: Ints, *, in_3d: bool, sizes: Sizes, are_labels: bool
) -> Boxes2D | Boxes3D:
    """The rows of `DETECTION` files, one for each of `frames`.

    A row's missing half, written as −1s, becomes a box with no extent.
    """
    values, short = rows.values, rows.widths == 16
    if short.any():
        values[short, 4:], values[short, 3] = values[short, 3:16], -1
        height, width = values[:, 9], values[:, 10]
        shifted = short & (((height == -1) != (width == -1)) | (height > 20))
        refuse_rows(
            shifted, f"16 columns, and the score seems to be missing from {DETECTION.description}"
        )
        if are_labels and in_3d:
            refuse_rows(short, "16 columns, but 3D labels need the point count as their fourth")
    columns: dict[str, Any] = {
        "frame": frames[rows.file],
        "category": _classes(rows, are_labels=are_labels),
    }
    attributes: dict[str, Array] = {}
    if are_labels:
        has_solid = values[:, 9] >= 0
        attributes = {
            "occlusion": values[:, 2].clip(-1, 3).astype(np.int8),
            "num_points": values[:, 3].clip(-1, _LARGEST).astype(np.int32),
            "distance": np.where(has_solid, np.hypot(values[:, 12], values[:, 14]), np.nan),
        }
    else:
        columns["score"] = values[:, 16]
    if in_3d:
        height, width, length, x, y, z, ry = values[:, 9:16].T
        return _solids((x, y, z, length, height, width, ry), sizes, columns, attributes)
    left, top, right, bottom = values[:, 5:9].T
    problem = "right is less than left, or bottom than top; detection rows hold corners, not sizes"
    refuse_rows((right < left) | (bottom < top), problem)
    return Boxes2D(values[:, 5:9], **columns, attributes=attributes, wrap_width=PANORAMA_WIDTH)


def tracks(rows: Rows, *, in_3d: bool, sizes: Sizes, are_labels: bool) -> Boxes2D | Boxes3D:
    """The rows of a `TRACKING` file, in the file's order."""
    values = rows.values
    columns: dict[str, Any] = {
        "frame": rows.integers(0, "frame"),
        "track_id": rows.integers(1, "id"),
        "category": _classes(rows, are_labels=are_labels),
    }
    attributes: dict[str, Array] = {}
    if are_labels:
        occlusion = values[:, 4].clip(-1, 3).astype(np.int8)
        attributes = {"occlusion": occlusion, "truncation": values[:, 3]}
    if in_3d:
        return _solids(tuple(values[:, 10:17].T), sizes, columns, attributes)
    left, top, width, height = values[:, 6:10].T
    width, height = _extents([width, height], "width or height")
    xyxy = np.column_stack([left, top, left + width, top + height])
    return Boxes2D(xyxy, **columns, attributes=attributes, wrap_width=PANORAMA_WIDTH)


def _classes(rows: Rows, *, are_labels: bool) -> Array:
    """Among labels, "person" is KITTI's class for someone sitting; a detector means anyone."""
    words, places = rows.words()
    pedestrian = (PEDESTRIAN,) if are_labels else (PEDESTRIAN, "person")
    return np.array([PEDESTRIAN if word in pedestrian else word for word in words], object)[places]


def _extents(extents: list[Floats], names: str) -> Floats:
    """Sizes with 0 for a placeholder, whose sizes are all −1."""
    table = np.array(extents)
    is_placeholder: Mask = np.logical_and.reduce(table == -1)
    problem = f"negative {names}; check the order of the columns"
    refuse_rows(np.logical_or.reduce(table < 0) & ~is_placeholder, problem)
    return table.clip(0)


def _solids(
    figures: tuple[Floats, ...],
    sizes: Sizes,
    columns: dict[str, Any],
    attributes: dict[str, Array],
) -> Boxes3D:
    x, y, z, *lhw, ry = figures
    along_x, height, along_z = _extents(lhw, "h, w or l")
    length, width = (along_z, along_x) if sizes == "current" else (along_x, along_z)
    center, size = (
        np.column_stack([z, -x, height / 2 - y]),
        np.column_stack([length, width, height]),
    )
    return Boxes3D(center, size, wrap_angle(np.pi + ry), **columns, attributes=attributes)
