"""The rectangles that upright boxes stand on: what two of them share, and what they span.

A footprint is the row x, y, length, width, yaw. A pair is worked on in the axes of its first
footprint, whose sides are then exact, so identical and collinear boxes need no special case.
"""

import numpy as np

from devkit._compiled import compiled, inner
from devkit.geometry.arrays import Floats, Ints
from devkit.geometry.boxes3d import Boxes3D

MOST_VERTICES = 16  # Eight, and room for those that rounding may add.


def footprints(boxes: Boxes3D) -> Floats:
    """(N, 5) rows of the boxes, seen from above."""
    return np.column_stack([boxes.center[:, :2], boxes.size[:, :2], boxes.yaw])


@inner
def _place_corners(first: Floats, second: Floats, corners: Floats) -> None:
    """Write the second footprint's corners, counter-clockwise, in the axes of the first."""
    east, north = second[0] - first[0], second[1] - first[1]
    cos, sin = np.cos(first[4]), np.sin(first[4])
    x, y = cos * east + sin * north, cos * north - sin * east
    cos, sin = np.cos(second[4] - first[4]), np.sin(second[4] - first[4])
    for corner in range(4):
        along = second[2] * (0.5 if corner < 2 else -0.5)
        across = second[3] * (0.5 if 0 < corner < 3 else -0.5)
        corners[corner, 0] = x + (cos * along - sin * across)
        corners[corner, 1] = y + (sin * along + cos * across)


@inner
def shared_polygon(first: Floats, second: Floats, polygon: Floats, scratch: Floats) -> int:
    """Sutherland–Hodgman: write the vertices that two footprints share, and count them.

    Both buffers are (MOST_VERTICES, 2).
    """
    _place_corners(first, second, polygon)
    count = 4
    for side in range(4):
        axis, sign, kept = side % 2, 1 - side // 2 * 2, 0
        limit = first[2 + axis] / 2
        for vertex in range(count):
            before = vertex - 1 if vertex else count - 1
            was, now = sign * polygon[before, axis] - limit, sign * polygon[vertex, axis] - limit
            if was * now < 0 and kept < MOST_VERTICES:
                start, stop = polygon[before, 1 - axis], polygon[vertex, 1 - axis]
                scratch[kept, axis] = sign * limit
                scratch[kept, 1 - axis] = start + (stop - start) * was / (was - now)
                kept += 1
            if now <= 0 and kept < MOST_VERTICES:
                scratch[kept, 0], scratch[kept, 1] = polygon[vertex, 0], polygon[vertex, 1]
                kept += 1
        polygon, scratch, count = scratch, polygon, kept
    return count


@inner
def shoelace(polygon: Floats, count: int) -> float:
    """Area of the polygon in the first `count` rows."""
    twice = 0.0
    for vertex in range(2, count):
        x, y = polygon[vertex - 1, 0] - polygon[0, 0], polygon[vertex - 1, 1] - polygon[0, 1]
        twice += x * (polygon[vertex, 1] - polygon[0, 1]) - y * (polygon[vertex, 0] - polygon[0, 0])
    return abs(twice) / 2


@compiled
def shared_areas(first: Floats, second: Floats, rows: Ints, columns: Ints) -> Floats:
    """(P,) area that `first[rows]` shares with `second[columns]`."""
    areas = np.empty(len(rows))
    polygon, scratch = np.empty((MOST_VERTICES, 2)), np.empty((MOST_VERTICES, 2))
    for pair in range(len(rows)):
        one, other = first[rows[pair]], second[columns[pair]]
        area = shoelace(polygon, shared_polygon(one, other, polygon, scratch))
        smaller = min(one[2] * one[3], other[2] * other[3])
        areas[pair] = min(area, smaller) if area > 1e-12 * smaller else 0.0  # Touching is 0.
    return areas


@compiled
def hull_areas(first: Floats, second: Floats, rows: Ints, columns: Ints) -> Floats:
    """(P,) area of the convex hull of `first[rows]` and `second[columns]`."""
    areas, points, hull = np.empty(len(rows)), np.empty((8, 2)), np.empty((MOST_VERTICES, 2))
    for pair in range(len(rows)):
        _place_corners(first[rows[pair]], first[rows[pair]], points)
        _place_corners(first[rows[pair]], second[columns[pair]], points[4:])
        for end in range(1, 8):  # Sort by x, then y.
            for at in range(end, 0, -1):
                if (points[at, 0], points[at, 1]) < (points[at - 1, 0], points[at - 1, 1]):
                    for axis in range(2):
                        lower = points[at, axis]
                        points[at, axis], points[at - 1, axis] = points[at - 1, axis], lower
        count, floor = 0, 1  # Andrew's chain: out along the bottom, back along the top.
        for step in range(15):
            x, y = points[7 - abs(step - 7)]
            while count > floor and (hull[count - 1, 0] - hull[count - 2, 0]) * (
                y - hull[count - 2, 1]
            ) <= (hull[count - 1, 1] - hull[count - 2, 1]) * (x - hull[count - 2, 0]):
                count -= 1
            hull[count, 0], hull[count, 1] = x, y
            count += 1
            floor = count if step == 7 else floor
        areas[pair] = shoelace(hull, count)
    return areas
