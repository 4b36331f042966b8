"""The one-to-one matches that trackers make."""

import numpy as np

from devkit._compiled import compiled
from devkit.geometry.arrays import Floats, Ints
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.camera import Camera
from devkit.geometry.overlap import iou
from devkit.metrics.assignment import match_frame

_LEAST_PAIRING_IOU = 0.2


@compiled
def assign(rows: Ints, columns: Ints, weight: Floats, shape: tuple[int, int]) -> Ints:
    """For each row, its column in the matching of greatest weight, or −1.

    The candidates are the listed cells whose weight is positive.
    """
    starts, chosen = np.zeros((3, 2), np.int64), np.zeros(len(rows), np.bool_)
    starts[0, 1], starts[1, 1], starts[2, 1] = shape[0], shape[1], len(rows)
    match_frame(starts, 0, rows, columns, np.maximum(weight, 0.0), chosen)
    partner = np.full(shape[0], -1)
    for cell in range(len(rows)):
        if chosen[cell] and weight[cell] > 0:
            partner[rows[cell]] = columns[cell]
    return partner


def pair_boxes(camera: Camera, boxes3d: Boxes3D, boxes2d: Boxes2D) -> Ints:
    """(N,) for each 3D box, the 2D box that shows the same person, or −1."""
    outlines = camera.enclose(boxes3d)
    overlap = iou(outlines, boxes2d)
    rows, columns = np.array(overlap.nonzero())
    weight = overlap[rows, columns] - _LEAST_PAIRING_IOU
    solids = outlines.attributes["source_row"][rows]
    return assign(solids, columns, weight, (len(boxes3d), len(boxes2d)))
