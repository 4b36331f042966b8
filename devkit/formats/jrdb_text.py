"""The text files of JRDB's benchmarks, which resemble KITTI's but differ from them and each other.

Their "camera" axes are x right, y down and z forward, at the ego frame's origin. A position is
the middle of the bottom face, and ry is −rot_z: the heading less π, not KITTI's rotation_y.
A bad row raises `RowError`, which `Rows.blame` turns into its line.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from devkit.datasets.jrdb.attributes import MIN_POINTS
from devkit.datasets.jrdb.boxes import PEDESTRIAN
from devkit.datasets.jrdb.layout import PANORAMA_WIDTH
from devkit.errors import InputError
from devkit.formats.rows import class_column
from devkit.geometry.arrays import Array, Floats, Ints, Mask, repeats, wrap_angle
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.table import refuse_rows
from devkit.geometry.tracks import object_numbers
from devkit.io.lines import format_file, format_lines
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
    center = np.column_stack([z, -x, height / 2 - y])
    size = np.column_stack([length, width, height])
    return Boxes3D(center, size, wrap_angle(np.pi + ry), **columns, attributes=attributes)


def detection_files(
    given: Sequence[Boxes2D | Boxes3D], frames: Ints, sizes: Sizes = "current"
) -> list[bytes]:
    """A `DETECTION` file for each of `frames`. Given 2D and 3D, a person's two share a row."""
    if len(given) == 2:
        _, row = np.unique(object_numbers(*given), return_inverse=True)
        if any(repeats(rows).any() for rows in np.split(row, [len(given[0])])):
            raise InputError("an id occurs twice in one frame; `devkit check` says where")
    else:
        row = np.argsort(np.argsort(given[0].require("frame"), kind="stable"))
    table, frame = np.full((row.max(initial=-1) + 1, 16), -1.0), np.zeros(len(row), int)
    table[:, 15], category = 1, np.empty(len(table), object)
    for boxes, rows in zip(given, np.split(row, [len(given[0])]), strict=False):
        frame[rows], category[rows] = boxes.require("frame"), class_column(boxes)
        if boxes.score is not None:
            table[rows, :3], table[rows, 15] = 0, boxes.score
        if isinstance(boxes, Boxes2D):
            table[rows, 0] = boxes.attributes.get("truncated", 0)
            table[rows, 1], table[rows, 4:8] = boxes.attributes.get("occlusion", 0), boxes.xyxy
        else:
            x, y, z, along_x, height, along_z, ry = _figures(boxes, sizes)
            table[rows, 8:15] = np.column_stack([height, along_z, along_x, x, y, z, ry])
            # Among labels, −1 points would mean that there is no 3D box.
            points = boxes.attributes.get("num_points", -1)
            table[rows, 2] = np.where(points < 0, MIN_POINTS * (boxes.score is None), points)
            alpha = boxes.attributes.get("observation_angle", np.nan)
            table[rows, 3] = np.where(np.isnan(alpha), boxes.observation_angle, alpha)
    line = "{word} {} {} {} {6}" + " {6}" * 11 + " {12}\n"
    return format_lines(line, [category, *table.T], frame[: len(table)], frames)


def tracking_file(boxes: Boxes2D | Boxes3D, sizes: Sizes = "current") -> bytes:
    """A `TRACKING` file. Labels are written with a score of 1."""
    boxes = boxes.sorted_by_frame()
    columns = [boxes.require("frame"), boxes.require("track_id"), class_column(boxes)]
    if isinstance(boxes, Boxes2D):
        occlusion = boxes.attributes.get("occlusion", np.zeros(len(boxes), int)).clip(0)
        halves, figures = "{} -1" + " {6}" * 4 + " -1" * 7, [occlusion, *boxes.xywh.T]
    else:
        halves, figures = "0 -1" + " -1" * 4 + " {6}" * 7, _figures(boxes, sizes)
    score = np.ones(len(boxes)) if boxes.score is None else boxes.score
    return format_file("{} {} {word} 0 " + halves + " {6}\n", [*columns, *figures, score])


def sequence_list(lengths: Mapping[str, int]) -> bytes:
    """A seqmap, which KITTI's tracking benchmark shares, from each file's number of frames."""
    return "".join(f"{name} empty 000000 {count:06d}\n" for name, count in lengths.items()).encode()


def _figures(boxes: Boxes3D, sizes: Sizes) -> list[Floats]:
    """The inverse of `_solids`."""
    (forward, left, up), (length, width, height) = boxes.center.T, boxes.size.T
    along_x, along_z = (width, length) if sizes == "current" else (length, width)
    return [
        -left,
        height / 2 - up,
        forward,
        along_x,
        height,
        along_z,
        wrap_angle(boxes.yaw - np.pi),
    ]
