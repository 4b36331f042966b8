"""Which points lie in which boxes."""

import numpy as np

from devkit._compiled import compiled
from devkit.geometry.arrays import Floats, Ints
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.points import PointCloud
from devkit.geometry.transform import require_reference

_SLABS = 4096


def points_in_boxes(cloud: PointCloud, boxes: Boxes3D) -> tuple[Ints, Ints]:
    """(P,) the box and (P,) the point of each pair, in order of box. A face counts as inside."""
    require_reference(boxes.reference, cloud.reference, "the boxes")
    if not (len(cloud) and len(boxes)):
        return np.empty(0, np.int64), np.empty(0, np.int64)
    # Points are sorted into slabs across x, so that a box tests only those in its own.
    axes, x = np.ascontiguousarray(boxes.rotation), cloud.xyz[:, 0].astype(np.float64)
    reach = np.sum(np.abs(axes[:, 0]) * boxes.size, axis=1) / 2 + 1e-9
    ends = boxes.center[:, 0] + np.array([-reach, reach])
    low, scale = ends.min(), (_SLABS - 3) / np.ptp(ends)
    slab, (first, last) = (
        (1 + (x - low) * scale).clip(0, _SLABS - 1).astype(np.int16) for x in (x, ends)
    )
    order = np.argsort(slab, kind="stable")
    starts = np.append(0, np.bincount(slab, minlength=_SLABS).cumsum())
    xyz, half = np.take(cloud.xyz, order, axis=0), boxes.size / 2
    counts, places = _test(xyz, starts[first], starts[last + 1], boxes.center.copy(), axes, half)
    return np.repeat(np.arange(len(boxes)), counts), order[places]


def count_points(cloud: PointCloud, boxes: Boxes3D) -> Ints:
    """(N,) how many points each box holds."""
    return np.bincount(points_in_boxes(cloud, boxes)[0], minlength=len(boxes))


@compiled
def _test(
    xyz: Floats, starts: Ints, stops: Ints, centers: Floats, axes: Floats, half: Floats
) -> tuple[Ints, Ints]:
    counts, places, found = np.zeros(len(centers), np.int64), np.empty(len(xyz), np.int64), 0
    for box in range(len(centers)):
        if found + stops[box] - starts[box] >= len(places):
            places = np.concatenate((places, np.empty(len(places), np.int64)))
        turn, before = axes[box], found
        for point in range(np.uint64(starts[box]), np.uint64(stops[box])):
            x, y = xyz[point, 0] - centers[box, 0], xyz[point, 1] - centers[box, 1]
            z, inside = xyz[point, 2] - centers[box, 2], True
            for axis in range(3):
                along = x * turn[0, axis] + y * turn[1, axis] + z * turn[2, axis]
                inside &= abs(along) <= half[box, axis]
            places[np.uint64(found)] = point
            found += inside
        counts[box] = found - before
    return counts, places[:found]
