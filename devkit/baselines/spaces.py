"""Boxes as the rows of numbers that a filter follows, in axes that do not move with the robot."""

import math
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from devkit._compiled import compiled
from devkit.geometry.arrays import Floats, wrap_angle
from devkit.geometry.boxes import SameBoxes
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.overlap import iou
from devkit.geometry.transform import Transform, require_reference

_CENTER_AND_SIZE = np.array([[0.5, 0, -1, 0], [0, 0.5, 0, -1], [0.5, 0, 1, 0], [0, 0.5, 0, 1]])


class Space(Protocol[SameBoxes]):
    """The axes of one kind of box, as seen from one pose of the robot."""

    def states(self, boxes: SameBoxes) -> Floats:
        """(N, axes) the boxes as rows."""

    def boxes(self, states: Floats, **columns: Any) -> SameBoxes:
        """The inverse of `states`."""

    def unwrap(self, states: Floats, near: Floats) -> None:
        """Put the axis that goes round in a circle within half a turn of `near`."""

    def overlap(self, expected: Floats, margin: Floats, measured: Floats) -> Floats:
        """(N, M) IoU. An (N, axes) margin of error in x and y lowers it and widens its reach."""

    def unit(self, states: Floats) -> Floats | float:
        """What noise is measured in."""


def space_of(boxes: Boxes2D | Boxes3D, world_from_ego: Transform | None) -> Space[Any]:
    """The space of these boxes. Without odometry, the robot is taken to stand still."""
    heading = 0.0
    if world_from_ego is not None:
        heading = math.atan2(world_from_ego.rotation[1, 0], world_from_ego.rotation[0, 0])
    if isinstance(boxes, Boxes2D):
        return _Image(boxes.wrap_width, heading / math.tau * (boxes.wrap_width or 0))
    if world_from_ego is not None:
        require_reference(boxes.reference, world_from_ego.source, "the boxes")
    return _Ground(boxes.reference, world_from_ego, heading)


@dataclass(frozen=True)
class _Image:
    """Centre, width and height in pixels. A turn to the left rolls a panorama to the right."""

    wrap_width: float | None
    roll: float

    def states(self, boxes: Boxes2D) -> Floats:
        states: Floats = boxes.xyxy @ _CENTER_AND_SIZE
        states[:, 0] -= self.roll
        return states

    def boxes(self, states: Floats, **columns: Any) -> Boxes2D:
        xyxy = _corners(states, self.roll, float(self.wrap_width or 0))
        return Boxes2D(xyxy, wrap_width=self.wrap_width, **columns)

    def unwrap(self, states: Floats, near: Floats) -> None:
        if self.wrap_width:
            _unwrap(states[:, 0], near[:, 0], float(self.wrap_width))

    def overlap(self, expected: Floats, margin: Floats, measured: Floats) -> Floats:
        return _overlap_in_image(expected, margin, measured, float(self.wrap_width or 0))

    def unit(self, states: Floats) -> Floats:
        return states[:, 3:] + 1  # The height: a near person moves more pixels than a far one.


@dataclass(frozen=True)
class _Ground:
    """Centre, length, width and height in metres, and yaw. Boxes stay upright."""

    reference: str
    world_from_ego: Transform | None
    heading: float

    def states(self, boxes: Boxes3D) -> Floats:
        pose = self.world_from_ego
        center = pose.apply(boxes.center) if pose else boxes.center
        return np.column_stack([center, boxes.size, boxes.yaw + self.heading])

    def boxes(self, states: Floats, **columns: Any) -> Boxes3D:
        pose = self.world_from_ego
        center = (states[:, :3] - pose.translation) @ pose.rotation if pose else states[:, :3]
        yaw = wrap_angle(states[:, 6] - self.heading)
        return Boxes3D(center, states[:, 3:6], yaw, reference=self.reference, **columns)

    def unwrap(self, states: Floats, near: Floats) -> None:
        _unwrap(states[:, 6], near[:, 6], math.pi)  # Detectors often take a back for a front.

    def overlap(self, expected: Floats, margin: Floats, measured: Floats) -> Floats:
        grown = expected.copy()
        grown[:, 3:5] += margin[:, :2]
        return iou(self.boxes(grown), self.boxes(measured))

    def unit(self, states: Floats) -> float:
        return 1.0


@compiled
def _unwrap(values: Floats, near: Floats, period: float) -> None:
    for row in range(len(values)):
        values[row] -= np.rint((values[row] - near[row]) / period) * period


@compiled
def _corners(states: Floats, roll: float, period: float) -> Floats:
    xyxy = np.empty((len(states), 4))
    for row in range(len(states)):
        x, y, width, height = states[row]
        left, top = x + roll - width / 2, y - height / 2
        left = left % period if period else left
        xyxy[row, 0], xyxy[row, 1] = left, top
        xyxy[row, 2], xyxy[row, 3] = left + width, top + height
    return xyxy


@compiled
def _overlap_in_image(expected: Floats, margin: Floats, measured: Floats, period: float) -> Floats:
    """Both boxes are widened, so that the nearer of two detections within the margin still wins.

    This works on the states, because making tables for `iou` would cost as much as a whole frame.
    """
    overlap = np.empty((len(expected), len(measured)))
    for row in range(len(expected)):
        for column in range(len(measured)):
            shared, ours, theirs, certainty = 1.0, 1.0, 1.0, 1.0
            for axis in range(2):
                one = expected[row, 2 + axis] + margin[row, axis]
                other = measured[column, 2 + axis] + margin[row, axis]
                apart = expected[row, axis] - measured[column, axis]
                apart -= np.rint(apart / period) * period if period and axis == 0 else 0.0
                shared *= max(0.0, min(one, other, (one + other) / 2 - abs(apart)))
                ours, theirs = ours * one, theirs * other
                certainty *= expected[row, 2 + axis] / one
            overlap[row, column] = certainty * shared / (ours + theirs - shared) if shared else 0.0
    return overlap
