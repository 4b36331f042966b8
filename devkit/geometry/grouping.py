"""Making one box of several that show the same thing."""

import numpy as np

from devkit._compiled import compiled
from devkit.errors import InputError
from devkit.geometry.arrays import Array, Ints, Mask, factorize
from devkit.geometry.boxes import SameBoxes
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.overlap import near_pairs, paired_iou


def suppress(boxes: SameBoxes, iou: float = 0.5) -> SameBoxes:
    """Non-maximum suppression within each frame and class, round a panorama's seam too.

    By falling score, a box goes if its IoU with one that stays is above `iou`.
    """
    if not 0 <= iou <= 1:
        raise InputError(f"iou must lie between 0 and 1, not {iou}")
    if not len(boxes):
        return boxes
    kind = frames_and_classes(boxes)
    order = np.lexsort((-boxes.require("score"), kind))
    ranked = boxes[order].replace(frame=kind[order])
    better, worse = near_pairs(ranked, ranked)
    better, worse = better[better < worse], worse[better < worse]
    close = paired_iou(ranked, ranked, better, worse) > iou
    return boxes[np.sort(order[_survivors(len(boxes), better[close], worse[close])])]


def frames_and_classes(boxes: Boxes2D | Boxes3D) -> Ints:
    """(N,) a number that boxes share if they have the same frame and class. It rises by frame."""
    frame = np.zeros(len(boxes), np.int64) if boxes.frame is None else boxes.frame
    if boxes.category is None:
        return frame
    classes, codes = factorize(boxes.category)
    return frame * len(classes) + codes


def unite(boxes: Boxes2D, group: Ints) -> Boxes2D:
    """For each group, in order of number, the smallest box round its boxes.

    On a panorama that is the short way round. The score is the best of the group, a group is
    ignored if all of it is, and the other columns are those of its largest box.
    """
    if not len(boxes):
        return boxes
    order = np.lexsort((-boxes.area, group))
    starts = np.flatnonzero(np.diff(group[order], prepend=group.min() - 1))
    xyxy = boxes.xyxy[order]
    if width := boxes.wrap_width:
        middle = (xyxy[:, 0] + xyxy[:, 2]) / 2
        mean = np.angle(np.add.reduceat(np.exp(2j * np.pi / width * middle), starts)) / (2 * np.pi)
        turns = np.round(middle / width - np.repeat(mean, np.diff(starts, append=len(order))))
        xyxy[:, ::2] -= turns[:, np.newaxis] * width
    low, high = np.minimum.reduceat(xyxy[:, :2], starts), np.maximum.reduceat(xyxy[:, 2:], starts)
    high[:, 0] = np.minimum(high[:, 0], low[:, 0] + (width or np.inf))
    changes: dict[str, Array] = {"xyxy": np.hstack([low, high])}
    if boxes.score is not None:
        changes["score"] = np.maximum.reduceat(boxes.score[order], starts)
    if boxes.ignore is not None:
        changes["ignore"] = np.logical_and.reduceat(boxes.ignore[order], starts)
    return boxes[order[starts]].replace(**changes).wrapped()


@compiled
def _survivors(count: int, better: Ints, worse: Ints) -> Mask:
    stays = np.ones(count, np.bool_)
    for pair in range(len(better)):
        stays[worse[pair]] &= not stays[better[pair]]
    return stays
