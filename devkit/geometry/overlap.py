"""How much boxes overlap: in 2D across a panorama's seam, and in 3D at any yaw.

3D boxes are taken to be upright.
"""

import numpy as np

from devkit._compiled import compiled
from devkit.errors import InputError
from devkit.geometry.arrays import Floats, Ints, ratio
from devkit.geometry.boxes import AnyBoxes
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.footprints import footprints, hull_areas, shared_areas
from devkit.geometry.transform import require_reference

MOST_PAIRS = 200_000_000


def iou(first: AnyBoxes, second: AnyBoxes) -> Floats:
    """(N, M) intersection over union of every pair; 0 for a box with no extent."""
    rows, columns = near_pairs(first, second, by_frame=False)
    matrix = np.zeros((len(first), len(second)))
    matrix[rows, columns] = paired_iou(first, second, rows, columns)
    return matrix


def giou(first: AnyBoxes, second: AnyBoxes) -> Floats:
    """(N, M) generalised IoU, from −1 to 1: IoU less the empty share of what encloses the pair.

    In 2D that is the smallest rectangle, the short way round a panorama. In 3D it is the convex
    hull of the footprints, as tall as both boxes together.
    """
    _check_comparable(first, second)
    rows, columns = (grid.ravel() for grid in np.indices((len(first), len(second))))
    shared = intersections(first, second, rows, columns)
    union = extent(first)[rows] + extent(second)[columns] - shared
    whole = np.maximum(_enclosures(first, second, rows, columns), union)
    return (ratio(shared, union) - ratio(whole - union, whole)).reshape(len(first), len(second))


def extent(boxes: AnyBoxes) -> Floats:
    """(N,) area or volume."""
    return boxes.area if isinstance(boxes, Boxes2D) else boxes.volume


def near_pairs(first: AnyBoxes, second: AnyBoxes, *, by_frame: bool = True) -> tuple[Ints, Ints]:
    """Rows of `first` and of `second` that may overlap, sorted by the one and then the other.

    With `by_frame`, only boxes of one frame are paired, and `second` must be sorted by frame.
    """
    _check_comparable(first, second)
    ours, theirs = (
        table.require("frame") if by_frame else np.zeros(len(table), int)
        for table in (first, second)
    )
    starts, stops = np.searchsorted(theirs, ours), np.searchsorted(theirs, ours, side="right")
    period = _wrap_width(first) or np.inf
    bounds, capacity = (_bounds(first, period), _bounds(second, period)), 16 * len(first)
    while True:
        pairs = np.empty((2, capacity + len(second)), np.int64)
        if (count := _find_near(*bounds, starts, stops, period, pairs)) <= capacity:
            return pairs[0, :count], pairs[1, :count]
        if (capacity := count) > MOST_PAIRS:
            raise InputError(f"{count:,} pairs of boxes overlap; the limit is {MOST_PAIRS:,}")


def intersections(first: AnyBoxes, second: AnyBoxes, rows: Ints, columns: Ints) -> Floats:
    """(P,) area or volume that `first[rows]` shares with `second[columns]`."""
    if isinstance(first, Boxes3D) and isinstance(second, Boxes3D):
        shared, _ = heights(first, second, rows, columns)
        return shared_areas(footprints(first), footprints(second), rows, columns) * shared
    ours, theirs = (np.ascontiguousarray(boxes.require("xyxy")) for boxes in (first, second))
    return _shared_rectangles(ours, theirs, rows, columns, _wrap_width(first))


def paired_iou(first: AnyBoxes, second: AnyBoxes, rows: Ints, columns: Ints) -> Floats:
    """(P,) IoU of `first[rows]` with `second[columns]`."""
    shared = intersections(first, second, rows, columns)
    return ratio(shared, extent(first)[rows] + extent(second)[columns] - shared)


def heights(first: Boxes3D, second: Boxes3D, rows: Ints, columns: Ints) -> tuple[Floats, Floats]:
    """(P,) the height that each pair shares, and the height that it spans."""
    one, other = first.size[:, 2][rows], second.size[:, 2][columns]
    apart = np.abs(first.center[:, 2][rows] - second.center[:, 2][columns])
    mean = (one + other) / 2
    shared = np.minimum(mean - apart, np.minimum(one, other)).clip(0)
    return shared, np.maximum(mean + apart, np.maximum(one, other))


def _check_comparable(first: AnyBoxes, second: AnyBoxes) -> None:
    if type(first) is not type(second) or not isinstance(first, Boxes2D | Boxes3D):
        kinds = f"{type(first).__name__} and {type(second).__name__}"
        raise InputError(f"expected two Boxes2D or two Boxes3D, not {kinds}")
    if isinstance(first, Boxes3D) and isinstance(second, Boxes3D):
        require_reference(second.reference, first.reference, "the second boxes")
    elif _wrap_width(first) != _wrap_width(second):
        raise InputError(
            f"{first} and {second} differ in wrap_width; set one with .replace(wrap_width=...)"
        )


def _wrap_width(boxes: AnyBoxes) -> float:
    """0 where nothing wraps."""
    return float(boxes.wrap_width or 0) if isinstance(boxes, Boxes2D) else 0.0


def _bounds(boxes: AnyBoxes, period: float) -> Floats:
    """(4, N) centre and half size, in x and in y, of a rectangle round each box."""
    if isinstance(boxes, Boxes3D):
        length, width, _ = boxes.size.T
        radius = np.sqrt(length * length + width * width) / 2
        return np.array([*boxes.center.T[:2], radius, radius])
    left, top, right, bottom = boxes.xyxy.T
    x = (left + right) / 2
    x -= np.floor(x / period) * period if period < np.inf else 0
    return np.array([x, (top + bottom) / 2, (right - left) / 2, (bottom - top) / 2])


@compiled
def _find_near(
    first: Floats, second: Floats, starts: Ints, stops: Ints, period: float, pairs: Ints
) -> int:
    """Count the near pairs, and write them while `pairs` has room for a row with all columns."""
    count, gaps = 0, np.empty(second.shape[1])
    for row in range(len(starts)):
        x, y, half_width, half_height = first[0, row], first[1, row], first[2, row], first[3, row]
        columns = range(np.uint64(starts[row]), np.uint64(stops[row]))
        for column in columns:  # Without a branch, this loop is vectorised.
            across, down = abs(x - second[0, column]), abs(y - second[1, column])
            gap = min(across, period - across) - half_width - second[2, column]
            gaps[column] = max(gap, down - half_height - second[3, column])
        has_room = count + len(columns) <= pairs.shape[1]
        for column in columns:
            if has_room:
                pairs[0, np.uint64(count)], pairs[1, np.uint64(count)] = row, column
            count += gaps[column] < 0
    return count


@compiled
def _shared_rectangles(
    first: Floats, second: Floats, rows: Ints, columns: Ints, period: float
) -> Floats:
    areas = np.empty(len(rows))
    for pair in range(len(rows)):
        one, other = first[rows[pair]], second[columns[pair]]
        turns = np.rint((one[0] + one[2] - other[0] - other[2]) / (2 * period)) if period else 0.0
        width = 0.0
        for turn in range(-1, 2) if period else range(1):
            shift = (turns + turn) * period
            width += max(0.0, min(one[2], other[2] + shift) - max(one[0], other[0] + shift))
        width = min(width, one[2] - one[0], other[2] - other[0])
        areas[pair] = width * max(0.0, min(one[3], other[3]) - max(one[1], other[1]))
    return areas


def _enclosures(first: AnyBoxes, second: AnyBoxes, rows: Ints, columns: Ints) -> Floats:
    if isinstance(first, Boxes3D) and isinstance(second, Boxes3D):
        _, spanned = heights(first, second, rows, columns)
        return hull_areas(footprints(first), footprints(second), rows, columns) * spanned
    period = _wrap_width(first) or np.inf
    one, other = _bounds(first, period)[:, rows], _bounds(second, period)[:, columns]
    apart = np.abs(one[:2] - other[:2])
    apart[0] = np.minimum(apart[0], period - apart[0])
    width, height = np.maximum(apart + one[2:] + other[2:], 2 * np.maximum(one[2:], other[2:]))
    return np.asarray(np.minimum(width, period) * height)
