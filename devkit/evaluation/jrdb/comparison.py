"""One sequence's labels beside one run's results, and their overlap under a protocol."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from devkit._compiled import compiled
from devkit.datasets.jrdb.attributes import OCCLUSION_NAMES
from devkit.datasets.jrdb.boxes import PEDESTRIAN
from devkit.evaluation.jrdb.protocols import Protocol
from devkit.geometry.arrays import Array, Floats, Ints, Mask, ratio
from devkit.geometry.boxes import AnyBoxes
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.footprints import MOST_VERTICES, footprints, shared_polygon, shoelace
from devkit.geometry.overlap import extent, heights, intersections, near_pairs
from devkit.metrics.pairs import Pairs

_PIECE_BOXES = 60_000


@dataclass(frozen=True)
class Objects:
    """Labels or results, sorted by frame, with what the rules ask of each; all are (N,)."""

    boxes: AnyBoxes

    def attribute(self, name: str, default: float) -> Array:
        """An attribute, or one value throughout if the source has none."""
        return self.boxes.attributes.get(name, np.full(len(self.boxes), default))

    def between(self, first: int, end: int) -> "Objects":
        """Those of frames `first` to `end` − 1, which are then counted from 0."""
        boxes = self.boxes[slice(*np.searchsorted(self.boxes.require("frame"), [first, end]))]
        return Objects(boxes.replace(frame=boxes.require("frame") - first))

    @cached_property
    def pedestrian(self) -> Mask:
        """Of the one class that is scored, or of none."""
        category = self.boxes.category
        return np.ones(len(self.boxes), bool) if category is None else category == PEDESTRIAN

    @cached_property
    def dont_care(self) -> Mask:
        """A region in which detections are excused."""
        regions = ~self.pedestrian
        if regions.any():
            regions[regions] = self.boxes.require("category")[regions] == "dontcare"
        return regions

    @cached_property
    def flagged(self) -> Mask:
        """Marked as one to ignore by whoever made the table."""
        return np.zeros(len(self.boxes), bool) if self.boxes.ignore is None else self.boxes.ignore

    @cached_property
    def extent(self) -> Floats:
        """Area or volume."""
        return extent(self.boxes)

    @cached_property
    def placeholder(self) -> Mask:
        """A row that stands for someone with a box in the other modality only."""
        if isinstance(self.boxes, Boxes3D):
            return np.asarray(self.extent == 0)
        return np.asarray(self.boxes.xyxy[:, 2] <= self.boxes.xyxy[:, 0])

    @cached_property
    def distance(self) -> Floats:
        """Metres along the ground; NaN where unknown."""
        if not isinstance(self.boxes, Boxes3D):
            return self.attribute("distance", np.nan)
        return self.boxes.distance

    @cached_property
    def groups(self) -> dict[str, Ints]:
        """For each kind in `GROUPS`, each object's place in it; −1 if unknown."""
        band = np.searchsorted([5, 10, 15, 20, 25], self.distance)
        return {
            "occlusion": self.attribute("occlusion", -1),
            "distance": np.where(np.isnan(self.distance), -1, band),
        }


GROUPS = {
    "occlusion": OCCLUSION_NAMES,
    "distance": [*(f"{near}-{near + 5} m" for near in range(0, 25, 5)), "over 25 m"],
}


def results_have_group(group: tuple[str, str], in_3d: bool) -> bool:
    """Whether a result without a label can be placed in such a group: only by its 3D distance."""
    return in_3d and group[0] == "distance"


@dataclass(frozen=True)
class Comparison:
    """Labels and results whose `frame` columns count from 0 to `frames` − 1."""

    labels: Objects
    results: Objects
    frames: int

    @property
    def in_3d(self) -> bool:
        """Whether the boxes are solids."""
        return isinstance(self.labels.boxes, Boxes3D)

    def shared(self, protocol: Protocol) -> Pairs:
        """The pairs that touch, with the area or volume that they share for a similarity."""
        labels, results = self._as_scored(protocol)
        rows, columns = near_pairs(labels, results)
        amount = intersections(labels, results, rows, columns)
        frames = labels.require("frame"), results.require("frame")
        pairs = Pairs(self.frames, *frames, rows, columns, amount)
        # The official overlap of solids is not 0 even where one floats above the other.
        return pairs if self.in_3d and protocol.enclosing_height else pairs.where(amount > 0)

    def shared_outside_ap(self, pairs: Pairs, protocol: Protocol) -> Pairs:
        """Some of the `shared` pairs, as OSPA and the tracking metrics measure them."""
        if not (self.in_3d and protocol.enclosing_height):
            return pairs
        labels, results = self._as_scored(protocol)
        _, spanned = heights(labels, results, pairs.label, pairs.result)
        areas = _official_areas(footprints(labels), footprints(results), pairs.label, pairs.result)
        return pairs.with_similarity(areas * spanned).where(areas > 0)

    def iou(self, shared: Pairs, weight: Floats | None = None) -> Pairs:
        """From shared amounts to IoU.

        A (M,) weight scales what each result shares and, in 2D only, its own area too.
        """
        amount, result = shared.similarity, self.results.extent[shared.result]
        if weight is not None:
            amount = amount * weight[shared.result]
            result = result if self.in_3d else result * weight[shared.result]
        union = self.labels.extent[shared.label] + result - amount
        return shared.with_similarity(ratio(amount, union))

    def members(self, counted: Mask) -> Iterator[tuple[tuple[str, str], Ints, Ints]]:
        """Each breakdown group, with the rows of its counted labels and of its results."""
        for kind, names in GROUPS.items():
            ours = np.where(counted, self.labels.groups[kind], -1)
            for place, name in enumerate(names):
                theirs = (
                    self.results.groups[kind]
                    if results_have_group((kind, name), self.in_3d)
                    else ours[:0]
                )
                yield (kind, name), np.flatnonzero(ours == place), np.flatnonzero(theirs == place)

    def pieces(self) -> Iterator["Comparison"]:
        """Consecutive runs of frames, each small enough for its pairs to stay in the cache."""
        count = 1 + (len(self.labels.boxes) + len(self.results.boxes)) // _PIECE_BOXES
        edges = np.unique(np.linspace(0, self.frames, count + 1).astype(int)).tolist()
        for first, end in itertools.pairwise(edges):
            yield Comparison(
                self.labels.between(first, end), self.results.between(first, end), end - first
            )

    def _as_scored(self, protocol: Protocol) -> list[Any]:
        sides = [self.labels.boxes, self.results.boxes]
        if protocol.mirrored_boxes and self.in_3d:
            return [boxes.replace(yaw=-boxes.require("yaw")) for boxes in sides]
        if protocol.flat_panorama and not self.in_3d:
            return [boxes.replace(wrap_width=None) for boxes in sides]
        return sides


@compiled
def _official_areas(labels: Floats, results: Floats, rows: Ints, columns: Ints) -> Floats:
    """Shared areas with the corners taken in order of bearing from the label's centre.

    That is too little wherever the centre lies outside the result.
    """
    areas, bearings = np.zeros(len(rows)), np.empty(MOST_VERTICES)
    polygon, ordered = np.empty((MOST_VERTICES, 2)), np.empty((MOST_VERTICES, 2))
    for pair in range(len(rows)):
        count = shared_polygon(labels[rows[pair]], results[columns[pair]], polygon, ordered)
        if shoelace(polygon, count) > 1e-12:
            for vertex in range(count):
                x, y = polygon[vertex, 0], polygon[vertex, 1]
                bearing = np.copysign(1 - x / (abs(x) + abs(y) + 1e-300), y)  # Ordered as atan2.
                at = vertex
                while at and bearings[at - 1] > bearing:
                    bearings[at] = bearings[at - 1]
                    ordered[at, 0], ordered[at, 1] = ordered[at - 1, 0], ordered[at - 1, 1]
                    at -= 1
                bearings[at], ordered[at, 0], ordered[at, 1] = bearing, x, y
            areas[pair] = shoelace(ordered, count)
    return areas
