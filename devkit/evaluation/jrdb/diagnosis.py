"""Explaining a low score: trying the usual slips on a sample, to see which one it was."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, cast

import numpy as np

from devkit.datasets.jrdb.layout import PANORAMA_HEIGHT, PANORAMA_WIDTH
from devkit.evaluation.jrdb.comparison import Comparison, Objects
from devkit.evaluation.jrdb.protocols import CORRECTED
from devkit.geometry.arrays import Ints
from devkit.geometry.boxes import AnyBoxes
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D

_SAMPLE_BOXES = 12_000
_MOST_SHIFT = 2
_PANORAMA = PANORAMA_WIDTH, PANORAMA_HEIGHT
_LEAST_GAIN = 0.03  # Of mean IoU, and it must also close a tenth of the way to 1.


def sample(comparison: Comparison, sequences: int) -> Comparison:
    """A sequence's share of the sample: some frames from amid its labels, counted from 0."""
    frame = comparison.labels.boxes.require("frame")
    boxes = len(frame) + len(comparison.results.boxes)
    count = max(5, _SAMPLE_BOXES * comparison.frames // max(1, sequences * boxes))
    count = min(count, comparison.frames)
    middle = int(frame[len(frame) // 2]) if len(frame) else 0
    first = max(0, min(middle - count // 2, comparison.frames - count))

    def cut(objects: Objects, margin: int) -> Objects:
        near = objects.between(first - margin, first + count + margin)
        boxes = near.boxes[near.pedestrian & ~near.placeholder]
        return Objects(boxes.replace(frame=boxes.require("frame") - margin))

    return Comparison(cut(comparison.labels, 0), cut(comparison.results, _MOST_SHIFT), count)


def diagnose(
    samples: Sequence[Comparison], score: Callable[[Comparison], float], figure: str
) -> str:
    """A sentence on the slip whose repair fits the labels best, or "" if none clearly helps.

    `score` gives the benchmark's main `figure`.
    """
    labels, results, scored = _as_one(samples)
    if not len(labels) or not len(results):
        return ""

    def compare(boxes: AnyBoxes) -> Comparison:
        frame = boxes.require("frame")
        return Comparison(
            Objects(labels), Objects(boxes[np.isin(frame, scored)]), int(scored[-1]) + 1
        )

    before = _fit(compare(results))
    tried = (
        (_fit(repaired := compare(boxes)), slip, repaired) for slip, boxes in _repairs(results)
    )
    after, slip, repaired = max(tried, key=lambda one: round(one[0], 6))  # A tie to the likeliest.
    if after - before < max(_LEAST_GAIN, 0.1 * (1 - before)):
        return ""
    return (
        f"it looks as if {slip}. Undoing that on a sample takes the mean IoU from {before:.2f} to "
        f"{after:.2f}, and {figure} from {score(compare(results)):.1%} to "
        f"{score(repaired):.1%}. The results were scored as they are."
    )


def _as_one(samples: Sequence[Comparison]) -> tuple[AnyBoxes, AnyBoxes, Ints]:
    """Labels, results and scored frames of the samples end to end, with room between them."""
    starts = np.cumsum([_MOST_SHIFT, *(part.frames + 2 * _MOST_SHIFT for part in samples)])

    def joined(sides: list[Objects]) -> Any:
        tables = []
        for place, boxes in enumerate(side.boxes for side in sides):
            ids = boxes.track_id
            if ids is not None:
                ranks = np.unique(ids, return_inverse=True)[1]
                ids = np.where(ids < 0, -1, ranks * len(sides) + place)
            tables.append(boxes.replace(frame=boxes.require("frame") + starts[place], track_id=ids))
        return type(tables[0]).concatenate(cast(Any, tables))

    scored = np.concatenate(
        [starts[at] + np.arange(part.frames) for at, part in enumerate(samples)]
    )
    return joined([s.labels for s in samples]), joined([s.results for s in samples]), scored


def _fit(comparison: Comparison) -> float:
    """The mean over labels of the best IoU. Unlike a score, it has no threshold to hide behind."""
    pairs = comparison.iou(comparison.shared(CORRECTED))
    best = np.zeros(len(pairs.label_frame))
    np.maximum.at(best, pairs.label, pairs.similarity)
    return float(best.mean())


def _repairs(boxes: AnyBoxes) -> Iterator[tuple[str, AnyBoxes]]:
    yield from _flat_repairs(boxes) if isinstance(boxes, Boxes2D) else _solid_repairs(boxes)
    for shift in (1, -1, 2, -2):
        cause = {1: " (counted from 1?)", 2: " (the 2019 release's?)", -2: " (the 2022 release's?)"}
        slip = f"frame numbers are {abs(shift)} too {'high' if shift > 0 else 'low'}"
        yield slip + cause.get(shift, ""), boxes.replace(frame=boxes.require("frame") - shift)


def _flat_repairs(boxes: Boxes2D) -> Iterator[tuple[str, Boxes2D]]:
    corner, size = boxes.xyxy[:, :2], boxes.xywh[:, 2:]
    candidates = {
        "right and bottom stand where width and height belong": (corner, size - corner),
        "width and height stand where right and bottom belong": (corner, corner + size),
        "the centre stands where left and top belong": (corner - size / 2, size),
        "width and height are swapped": (corner, size[:, ::-1]),
        "x and y are swapped": (corner[:, ::-1], size[:, ::-1]),
        "the boxes are in fractions of the image, not pixels": (
            corner * _PANORAMA,
            size * _PANORAMA,
        ),
    }
    for slip, (start, extent) in candidates.items():
        yield slip, boxes.replace(xyxy=np.hstack([start, start + extent.clip(0)]))


def _solid_repairs(boxes: Boxes3D) -> Iterator[tuple[str, Boxes3D]]:
    (x, y, z), height = boxes.center.T, boxes.size[:, 2]
    swapped = "length and width are swapped (--result-sizes legacy reads the toolkit's older order)"
    yield swapped, boxes.replace(size=boxes.size[:, [1, 0, 2]])
    yield (
        "the yaw has the wrong sign (as KITTI's own rotation_y has here)",
        boxes.replace(yaw=-boxes.yaw),
    )
    both = boxes.replace(size=boxes.size[:, [1, 0, 2]], yaw=-boxes.yaw)
    yield "length and width are swapped and the yaw has the wrong sign", both
    for order in itertools.permutations(range(3)):
        if order[2] != 2:
            size = boxes.size[:, order]
            center = np.column_stack([x, y, z + (size[:, 2] - height) / 2])
            slip = "the sizes are in the wrong order, with the height in another column"
            yield slip, boxes.replace(size=size, center=center)
    positions = {
        "the boxes are half their height too high: the centre was given for the bottom": (
            x,
            y,
            z - height / 2,
        ),
        "the boxes are half their height too low: the bottom was given for the centre": (
            x,
            y,
            z + height / 2,
        ),
        "the axes are swapped: x, y and z were written as forward, left and up": (
            -y,
            height / 2 - z,
            x,
        ),
        "the axes are swapped: the centres are in camera axes": (z, -x, -y),
        "the forward and sideways axes are swapped": (-y, -x, z),
        "x and y are swapped": (y, x, z),
        "left and right are swapped": (x, -y, z),
    }
    for slip, axes in positions.items():
        yield slip, boxes.replace(center=np.column_stack(axes))
