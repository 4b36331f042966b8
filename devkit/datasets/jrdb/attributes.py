"""What JRDB works out from each box."""

from collections.abc import Callable

import numpy as np

from devkit.errors import InputError
from devkit.geometry.arrays import Ints, Mask
from devkit.geometry.boxes import SameBoxes
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.points import PointCloud

OCCLUSION_LEVELS = "fully_visible", "mostly_visible", "severely_occluded", "fully_occluded"
OCCLUSION_NAMES = [level.replace("_", " ") for level in OCCLUSION_LEVELS]
FULLY_OCCLUDED = 3

# What the benchmark leaves unscored: square pixels, LiDAR points and metres.
MIN_AREA, MIN_POINTS, MAX_RANGE = 500, 10, 25


def is_scored(boxes: Boxes2D | Boxes3D) -> Mask:
    """(N,) whether the detection benchmark counts a label, as far as its attributes are known.

    In 2D it needs 500 px² and not to be fully occluded; in 3D, 10 points and to be within 25 m.
    """
    if isinstance(boxes, Boxes2D):
        in_sight = boxes.attributes.get("occlusion", 0) < FULLY_OCCLUDED
        return np.asarray((boxes.area >= MIN_AREA) & in_sight)
    points = boxes.attributes.get("num_points", -1)
    return np.asarray(((points >= MIN_POINTS) | (points < 0)) & (boxes.distance <= MAX_RANGE))


def derive_attributes(
    boxes: SameBoxes, scans: PointCloud | Callable[[int], PointCloud] | None = None
) -> SameBoxes:
    """The boxes of a frame or a sequence, with their derived attributes worked out afresh.

    Those are `scored`; `area` in 2D; and `distance`, `observation_angle` and `num_points` in 3D.

    Args:
        boxes: 2D or 3D.
        scans: One frame's points, or a function from a frame's number to its points. Without it,
            `num_points` stays as it was.
    """
    if isinstance(boxes, Boxes2D):
        return boxes.with_attributes(area=boxes.area, scored=is_scored(boxes))
    if scans is not None:
        boxes = boxes.with_attributes(num_points=_count(boxes, scans).astype(np.int32))
    return boxes.with_attributes(
        distance=boxes.distance, observation_angle=boxes.observation_angle, scored=is_scored(boxes)
    )


def _count(boxes: Boxes3D, scans: PointCloud | Callable[[int], PointCloud]) -> Ints:
    from devkit.geometry.containment import count_points

    if isinstance(scans, PointCloud):
        if boxes.frame is not None and len(np.unique(boxes.frame)) > 1:
            raise InputError(
                "the boxes are of several frames; give a function from a frame's number to its "
                "points, such as lambda number: sequence.frame(number).points()"
            )
        return count_points(scans, boxes)
    counts = np.zeros(len(boxes), np.int64)
    frame = boxes.require("frame") if len(boxes) else counts
    order = np.argsort(frame, kind="stable")
    numbers, starts = np.unique(frame[order], return_index=True)
    for number, rows in zip(numbers.tolist(), np.split(order, starts[1:]), strict=False):
        counts[rows] = count_points(scans(number), boxes[rows])
    return counts
