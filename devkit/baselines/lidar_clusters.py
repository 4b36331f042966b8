"""Finding the things in a LiDAR sweep that are shaped like a vehicle."""

from typing import NamedTuple

import cv2
import numpy as np

from devkit.geometry.arrays import Floats, Ints, Mask

VEHICLE_SIZE = np.array([4.5, 1.8])
"""Metres of length and width that a vehicle is taken to have, unless more of it shows."""

WIDEST = 3.0
"""Metres that no vehicle is wider than."""

_CELL = 0.25
_LEAST_POINTS = 10
_SPANS, _TOPS = (1.0, 7.0), (0.8, 2.7)  # Least and most metres across a vehicle, and to its top.
_MOST_CLEARANCE = 1.2  # Metres from the ground to its lowest point.
_GROUND_CELL, _GROUND_MARGINS = 2.0, (1.0, 0.5, 0.25, 0.15)
_HEADINGS = np.radians(np.arange(0, 90, 2))
_OUTLINE_POINTS = 200


class Cluster(NamedTuple):
    """Some points that hang together.

    Attributes:
        xyz: (N, 3) metres in the world frame.
        ground: The height of the ground below them.
        top: Metres from there to the highest.
    """

    xyz: Floats
    ground: float
    top: float


def plane_heights(xyz: Floats) -> Floats:
    """(N,) the ground's height under (N, 3) points, by a plane through the lowest of each cell."""
    if not len(xyz):
        return np.zeros(0)
    cell = np.ravel_multi_index(*_cells(xyz, _GROUND_CELL))
    lowest = np.full(cell.max() + 1, np.inf)
    np.minimum.at(lowest, cell, xyz[:, 2])
    terms = np.column_stack([xyz[:, :2] - xyz[:, :2].mean(axis=0), np.ones(len(xyz))])
    is_lowest = xyz[:, 2] == lowest[cell]
    floor, z = terms[is_lowest], xyz[is_lowest, 2]
    plane = np.array([0, 0, np.quantile(z, 0.25, method="lower")])
    for margin in _GROUND_MARGINS:
        if (fits := np.abs(floor @ plane - z) < margin).any():
            plane = np.linalg.lstsq(floor[fits], z[fits], rcond=None)[0]
    return np.asarray(terms @ plane)


def find_clusters(xyz: Floats, ground: Floats, cell: float = _CELL) -> list[Cluster]:
    """The clusters of about a vehicle's size, among (N, 3) points above (N,) ground heights.

    Points up to three cells of `cell` metres apart hang together. A cluster that is too long, such
    as a row of parked cars, is tried once more with cells of half the size.
    """
    if not len(xyz):
        return []
    label = _connected(xyz, cell)
    order = np.argsort(label, kind="stable")
    xyz, ground = xyz[order], ground[order]
    _, starts, counts = np.unique(label[order], return_index=True, return_counts=True)
    floor = np.add.reduceat(ground, starts) / counts
    low, high = np.minimum.reduceat(xyz, starts), np.maximum.reduceat(xyz, starts)
    span, top = np.hypot(*(high - low).T[:2]), high[:, 2] - floor
    fits = (counts >= _LEAST_POINTS) & (low[:, 2] - floor < _MOST_CLEARANCE)
    fits &= _within(span, _SPANS) & _within(top, _TOPS)
    clusters = [
        Cluster(xyz[starts[at] : starts[at] + counts[at]], floor[at], top[at])
        for at in np.flatnonzero(fits)
    ]
    is_joined = np.repeat((span > _SPANS[1]) & (cell >= _CELL), counts)
    return clusters + find_clusters(xyz[is_joined], ground[is_joined], cell / 2)


def outline_heading(xy: Floats, viewpoint: Floats) -> float:
    """Radians, give or take π, of the rectangle whose sides (N, 2) points lie closest to."""
    some = xy[:: len(xy) // _OUTLINE_POINTS + 1]
    turned = _in_axes(some - viewpoint, _HEADINGS[:, np.newaxis])
    low, high = turned.min(axis=-1, keepdims=True), turned.max(axis=-1, keepdims=True)
    to_side = np.minimum(turned - low, high - turned).min(axis=0)
    best = (1 / np.maximum(to_side, 0.05)).sum(axis=1).argmax()
    extent = (high - low)[:, best, 0]
    # With no side longer than a vehicle is wide, its length is hidden along the line of sight.
    sight = np.abs(low + high)[:, best, 0]
    along = extent if extent.max() > WIDEST else sight
    return float(_HEADINGS[best] + np.pi / 2 * along.argmax())


def footprint(xy: Floats, heading: float, viewpoint: Floats) -> tuple[Floats, Floats]:
    """The (2,) centre and size of a whole vehicle, whose hidden part is away from the viewpoint."""
    turned = _in_axes(xy - viewpoint, np.asarray(heading))
    low, high = turned.min(axis=1), turned.max(axis=1)
    size = np.maximum(high - low, VEHICLE_SIZE)
    away = (low > 0).astype(float) - (high < 0)
    center = (low + high + away * (size - (high - low))) / 2
    return viewpoint + _in_axes(center, np.asarray(-heading)), size


def _in_axes(xy: Floats, heading: Floats) -> Floats:
    """(2, ...) metres along a heading, and to its left."""
    cos, sin, (x, y) = np.cos(heading), np.sin(heading), xy.T
    return np.array([cos * x + sin * y, cos * y - sin * x])


def _within(values: Floats, limits: tuple[float, float]) -> Mask:
    return (limits[0] <= values) & (values <= limits[1])


def _cells(xyz: Floats, metres: float) -> tuple[tuple[Ints, Ints], tuple[int, int]]:
    """Each point's row and column in a grid that holds them all, and the grid's shape."""
    row, column = (((axis - axis.min()) / metres).astype(np.intp) for axis in xyz.T[:2])
    return (row, column), (row.max() + 1, column.max() + 1)


def _connected(xyz: Floats, cell: float) -> Ints:
    """(N,) a number that points share if a chain of near ones joins them, seen from above."""
    cells, shape = _cells(xyz, cell)
    occupied = np.zeros(shape, np.uint8)
    occupied[cells] = 1
    labels = cv2.connectedComponents(cv2.dilate(occupied, np.ones((3, 3), np.uint8)))[1]
    return np.asarray(labels[cells], np.intp)
