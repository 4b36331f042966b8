"""Which points lie in which boxes."""

import numpy as np

from devkit._compiled import compiled, inlined
from devkit.geometry.arrays import Floats, Ints, Mask
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.points import PointCloud
from devkit.geometry.transform import require_reference

_CELLS = 128
"""Along each side of a grid over the boxes, with a border that holds all other points."""


def points_in_boxes(cloud: PointCloud, boxes: Boxes3D) -> tuple[Ints, Ints]:
    """(P,) the box and (P,) the point of each pair, in order of box. A face counts as inside."""
    require_reference(boxes.reference, cloud.reference, "the boxes")
    if not (len(cloud) and len(boxes)):
        return np.empty(0, np.int64), np.empty(0, np.int64)
    axes, half = np.ascontiguousarray(boxes.rotation), boxes.size / 2
    reach = np.einsum("nij,nj->ni", np.abs(axes[:, :2]), half) + 1e-6
    bounds = np.hstack([boxes.center[:, :2] - reach, boxes.center[:, :2] + reach])
    low = bounds[:, :2].min(axis=0)
    grid = (*low.tolist(), *((_CELLS - 3) / (bounds[:, 2:].max(axis=0) - low)).tolist())
    ordered = _sort_into_cells(grid, np.ascontiguousarray(cloud.xyz))
    counts, points = _test(grid, *ordered, bounds, boxes.center.copy(), axes, half)
    return np.repeat(np.arange(len(boxes)), counts), points


def count_points(cloud: PointCloud, boxes: Boxes3D) -> Ints:
    """(N,) how many points each box holds."""
    return np.bincount(points_in_boxes(cloud, boxes)[0], minlength=len(boxes))


@inlined
def _cell(grid: tuple[float, ...], x: float, y: float) -> tuple[int, int]:
    left, bottom, per_x, per_y = grid
    row, column = 1 + (x - left) * per_x, 1 + (y - bottom) * per_y
    return int(min(max(row, 0), _CELLS - 1)), int(min(max(column, 0), _CELLS - 1))


@compiled
def _sort_into_cells(grid: tuple[float, ...], xyz: Floats) -> tuple[Ints, Ints, Floats]:
    """Where each cell starts, the points' rows in order of cell, and (3, N) their coordinates."""
    cells, starts = np.empty(len(xyz), np.uint32), np.zeros(_CELLS**2 + 2, np.uint32)
    for point in range(len(xyz)):
        row, column = _cell(grid, xyz[point, 0], xyz[point, 1])
        cells[point] = row * _CELLS + column
    for cell in cells:
        starts[cell + 2] += 1
    starts = starts.cumsum().astype(np.uint32)
    order, columns = np.empty(len(xyz), np.uint32), np.empty((3, len(xyz)), xyz.dtype)
    for point in range(len(xyz)):
        place = starts[cells[point] + 1]
        starts[cells[point] + 1], order[place] = place + 1, point
        for axis in range(3):
            columns[axis, place] = xyz[point, axis]
    return starts, order, columns


@compiled
def _test(
    grid: tuple[float, ...],
    starts: Ints,
    order: Ints,
    columns: Floats,
    bounds: Floats,
    centers: Floats,
    axes: Floats,
    half: Floats,
) -> tuple[Ints, Ints]:
    counts, points = np.zeros(len(centers), np.int64), np.empty(4 * len(order), np.int64)
    inside, found = np.empty(len(order), np.bool_), 0
    for box in range(len(centers)):
        if found + len(order) >= len(points):
            points = np.concatenate((points, points))
        first_row, first = _cell(grid, bounds[box, 0], bounds[box, 1])
        last_row, last = _cell(grid, bounds[box, 2], bounds[box, 3])
        for row in range(first_row, last_row + 1):
            run = starts[row * _CELLS + first], starts[row * _CELLS + last + 1]
            _mark(columns, run, centers[box], axes[box], half[box], inside)
            before = found
            for place in range(*run):
                points[np.uint64(found)] = order[place]
                found += inside[place]
            counts[box] += found - before
    return counts, points[:found]


@inlined
def _mark(
    columns: Floats, run: tuple[int, int], center: Floats, axes: Floats, half: Floats, inside: Mask
) -> None:
    """A loop of its own, with everything else in registers, is one that the compiler vectorises."""
    (cx, cy, cz), (length, width, height) = center, half
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = axes[0], axes[1], axes[2]
    for place in range(*run):
        x, y, z = columns[0, place] - cx, columns[1, place] - cy, columns[2, place] - cz
        inside[place] = (
            (abs(x * xx + y * yx + z * zx) <= length)
            & (abs(x * xy + y * yy + z * zy) <= width)
            & (abs(x * xz + y * yz + z * zz) <= height)
        )
