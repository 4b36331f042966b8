"""Putting together what was found in overlapping windows on a panorama: tiles, or cameras."""

from dataclasses import dataclass

import numpy as np

from devkit.geometry.arrays import Floats, Ints, Mask, ratio
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.grouping import frames_and_classes, unite
from devkit.geometry.identities import connect, reconcile
from devkit.geometry.overlap import intersections, near_pairs
from devkit.metrics.assignment import best_matching
from devkit.metrics.pairs import Pairs

EDGE = 4.0
"""Pixels: a box that ends this near the side of its image was cut by it."""


def cut_sides(boxes: Boxes2D, width: float) -> Mask:
    """(N, 2) whether the left and the right side of an image cut each box.

    A box that goes far past a side is taken to be whole.
    """
    inside = np.column_stack([boxes.xyxy[:, 0], width - boxes.xyxy[:, 2]])
    return np.asarray((inside < EDGE) & (inside > -2 * EDGE))


@dataclass(frozen=True)
class Windows:
    """Stretches of columns, from left to right all round a panorama.

    Attributes:
        period: The panorama's width.
        lefts: (W,) rising.
        widths: (W,).
        parallax: Pixels by which two windows may disagree on where something is.
    """

    period: int
    lefts: Floats
    widths: Floats
    parallax: float = 0.0

    def merge(self, boxes: Boxes2D, window: Ints, cut: Mask, iou: float) -> Boxes2D:
        """One panorama box for each object.

        Args:
            boxes: With x counted from their window's left.
            window: (N,) of each box.
            cut: (N, 2) as from `cut_sides`.
            iou: Boxes of neighbouring windows are one object from this IoU in the shared columns.
        """
        if not len(boxes):
            return boxes.replace(wrap_width=self.period)
        kind = frames_and_classes(boxes) * len(self.lefts)
        group = connect(len(boxes), *self._links(boxes.xyxy, kind, window, cut, iou))
        middle = boxes.xyxy[:, ::2].mean(axis=1)
        margin = np.minimum(middle, self.widths[window] - middle).clip(1)
        track_id, group = reconcile(boxes, window, group)
        xyxy = boxes.xyxy + np.multiply.outer(self.lefts[window], [1, 0, 1, 0])
        boxes = boxes.replace(xyxy=xyxy, track_id=track_id, wrap_width=self.period)
        united, group = unite(boxes, group), np.unique(group, return_inverse=True)[1]

        # Where some windows saw the whole object, their boxes are averaged instead.
        whole = ~cut.any(axis=1) & (boxes.xywh[:, 2] >= 0.5 * united.xywh[group, 2])
        offsets = xyxy - united.xyxy[group]
        offsets[:, ::2] -= np.round(offsets[:, :1] / self.period) * self.period * whole[:, None]
        total, *sums = (np.bincount(group, whole * margin * one) for one in (1, *offsets.T))
        return united.replace(xyxy=united.xyxy + ratio(sums, total).T).wrapped()

    def _links(
        self, xyxy: Floats, kind: Ints, window: Ints, cut: Mask, threshold: float
    ) -> tuple[Ints, Ints]:
        """Pair each window's boxes, one to one, with the next window's."""
        strides = np.diff(self.lefts, append=self.lefts[0] + self.period)
        slack = EDGE + self.parallax

        def in_strip(side: int) -> tuple[Ints, Boxes2D]:
            """The boxes in the strip on one side of their window, cut to it; it starts at 0."""
            strip = (window - 1 + side) % len(strides)
            end = self.widths[strip] - strides[strip] + slack
            x = xyxy[:, ::2] - side * strides[strip, np.newaxis]
            rows = np.flatnonzero((x[:, 1] > -slack) & (x[:, 0] < end))
            rows = rows[np.argsort((kind + strip)[rows], kind="stable")]
            # A cut side is drawn out to the strip's end, so that pieces that only abut overlap.
            x[cut[:, side], side] = np.inf if side else -np.inf
            x = (x[rows] + np.array([-1, 1]) * (EDGE + self.parallax / 2)).clip(
                -slack, end[rows, None]
            )
            corners = np.column_stack([x[:, 0], xyxy[rows, 1], x[:, 1], xyxy[rows, 3]])
            return rows, Boxes2D(corners, frame=(kind + strip)[rows])

        (ours, first), (theirs, second) = in_strip(1), in_strip(0)
        rows, columns = near_pairs(first, second)
        shared = intersections(first, second, rows, columns)
        one, other = first.area[rows], second.area[columns]
        similarity = ratio(shared, one + other - shared)
        # A detector sees little of someone who is cut off, so its box need only lie within theirs.
        is_part = cut[ours[rows], 1] & (shared > 0.8 * one)
        is_part |= cut[theirs[columns], 0] & (shared > 0.8 * other)
        linked = ((similarity >= threshold) | is_part) & (ours[rows] != theirs[columns])
        if len(strides) == 1:  # Only pieces are joined, and a gap asks for a closer likeness.
            gap = self.period - xyxy[ours[rows], 2] + xyxy[theirs[columns], 0]
            linked &= similarity >= np.where(np.abs(gap) < 1, threshold, max(threshold, 0.8))
            linked &= cut[ours[rows], 1] & cut[theirs[columns], 0]
        strips, frames = np.unique(np.r_[first.frame, second.frame], return_inverse=True)
        weight = similarity**4  # One very good pair is preferred to two fair ones.
        pairs = Pairs(
            len(strips), frames[: len(first)], frames[len(first) :], rows, columns, weight
        )
        pairs = pairs.where(linked)
        pairs = pairs.where(best_matching(pairs))
        return ours[pairs.label], theirs[pairs.result]
