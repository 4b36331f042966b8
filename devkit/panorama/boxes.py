"""2D boxes on their way onto a panorama, and round it."""

import functools
import operator
from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

import cv2
import numpy as np

from devkit._cores import in_threads
from devkit.errors import InputError
from devkit.geometry.arrays import Floats, Image, Mask
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.camera import Camera
from devkit.geometry.cylinder import CylinderCamera, usable_slope
from devkit.geometry.grouping import unite
from devkit.geometry.poses import Poses2D
from devkit.geometry.tracks import object_numbers
from devkit.panorama.windows import Windows, cut_sides

_Labels = TypeVar("_Labels", Boxes2D, Poses2D)

_BATCH = 4096
_STEPS = np.linspace(0, 1, 17, dtype=np.float32)


def merge_cameras(panorama: Camera, boxes: Mapping[str, Boxes2D]) -> Boxes2D:
    """One panorama box for each person, from boxes by camera name, of a frame or a sequence.

    Boxes with the same frame and `track_id` become one, as in `unite`, across overlaps and the
    seam. A box with no id stays on its own, and one that misses the panorama is left out.
    """
    moved = [_onto_panorama(panorama, name, table) for name, table in boxes.items()]
    if not any(len(table) for table, _ in moved):
        return Boxes2D(np.empty((0, 4)), wrap_width=panorama.width)
    joined = Boxes2D.concatenate(table for table, _ in moved)
    number, fringe = object_numbers(joined), np.concatenate([fringe for _, fringe in moved])
    keep = ~(fringe & np.isin(number, number[~fringe]))
    return unite(joined[keep], number[keep])


def merge_detections(panorama: Camera, boxes: Mapping[str, Boxes2D], iou: float = 0.3) -> Boxes2D:
    """`merge_cameras` by position, for boxes that have no ids, or ids of each camera's own.

    The rules are those of `Tiling.merge`, with room for the parallax between two cameras.
    """
    if not isinstance(panorama, CylinderCamera):
        raise InputError("expected the camera of a panorama")
    spans = {}
    for source in panorama.sources:
        row = _pixel_map(panorama, name := source.camera_from_ego.target)[0][source.height // 2]
        spans[name] = row[0] % panorama.width, row[-1] - row[0]
    names = sorted(spans, key=spans.__getitem__)
    parts = [
        Boxes2D(np.empty((0, 4)), attributes={"cut": np.empty((0, 2), bool), "window": np.empty(0)})
    ]
    for name, table in boxes.items():
        table = table.with_attributes(cut=cut_sides(table, panorama.source(name).width))
        table, fringe = _onto_panorama(panorama, name, table)
        table = table[~fringe]
        left, width = spans[name]
        turns = np.round((table.xyxy[:, :1] - left - width / 2) / panorama.width)
        xyxy = table.xyxy - (left + turns * panorama.width) * np.array([1, 0, 1, 0])
        table = table.replace(xyxy=xyxy, wrap_width=None)
        parts.append(table.with_attributes(window=np.full(len(table), names.index(name))))
    joined = Boxes2D.concatenate(parts[1:] or parts)
    attributes = dict(joined.attributes)
    window, cut = attributes.pop("window"), attributes.pop("cut")
    lefts, widths = np.array([spans[name] for name in names], np.float64).T
    # That of a point at infinity: the gap between two cameras, as an angle on the cylinder.
    fan = panorama.optics.fan
    gap = np.linalg.norm(np.diff(fan[:, :3], axis=0), axis=1).max(initial=0)
    windows = Windows(panorama.width, lefts, widths, panorama.optics.fx * gap / panorama.radius)
    return windows.merge(joined.replace(attributes=attributes), window, cut, iou)


def _onto_panorama(panorama: Camera, source: str, boxes: Boxes2D) -> tuple[Boxes2D, Mask]:
    """The rectangle round each of a camera's boxes, whose sides curve on the panorama.

    Also whether each is on the camera's fringe: further to the side than the stitcher uses it. The
    lens spreads a sliver there over tens of columns, and the next camera has the better view.
    """
    if not isinstance(panorama, CylinderCamera) or boxes.wrap_width:
        raise InputError(f"expected a panorama's camera, and boxes in the flat image of {source}")
    table = _pixel_map(panorama, source)

    def bounds(start: int) -> Floats:
        left, top, right, bottom = (
            boxes.xyxy[start : start + _BATCH].astype(np.float32).T[..., None]
        )
        across, down = left + _STEPS * (right - left), top + _STEPS * (bottom - top)
        u = np.hstack([across, across, left + 0 * down, right + 0 * down])
        v = np.hstack([top + 0 * across, bottom + 0 * across, down, down])
        u, v = (cv2.remap(one, u, v, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE) for one in table)
        return np.column_stack([u.min(axis=1), v.min(axis=1), u.max(axis=1), v.max(axis=1)])

    xyxy = np.vstack([np.empty((0, 4)), *in_threads(bounds, range(0, len(boxes), _BATCH))])
    xyxy[:, 1::2] = xyxy[:, 1::2].clip(0, panorama.height)
    moved = boxes.replace(xyxy=xyxy, wrap_width=panorama.width).wrapped()
    moved = moved[moved.area > 0]
    on_horizon = np.column_stack(
        [moved.xyxy[:, ::2].mean(axis=1), np.full(len(moved), panorama.cy)]
    )
    points, _ = replace(panorama, sources=()).unproject(on_horizon, panorama.radius)
    x, _, z = panorama.source(source).camera_from_ego.apply(points).T
    return moved, np.abs(x) > usable_slope(panorama.sources) * z


def roll(panorama: Image, labels: _Labels, shift: int) -> tuple[Image, _Labels]:
    """Turn a panorama and its boxes or poses `shift` pixels to the right, for augmentation."""
    width, shift = panorama.shape[1], operator.index(shift)
    if not isinstance(labels, Boxes2D | Poses2D):
        raise InputError(f"only Boxes2D and Poses2D roll, not {type(labels).__name__}")
    if labels.wrap_width not in (None, width):
        raise InputError(f"the image is {width} wide, but the labels wrap at {labels.wrap_width}")
    image = np.roll(panorama, shift, axis=1)
    if isinstance(labels, Boxes2D):
        xyxy = labels.xyxy + np.array([shift, 0, shift, 0])
        return image, labels.replace(xyxy=xyxy, wrap_width=width).wrapped()
    x = (labels.xy[..., 0] + shift) % width
    return image, labels.replace(xy=np.stack([x, labels.xy[..., 1]], axis=-1), wrap_width=width)


@functools.lru_cache(maxsize=16)
def _pixel_map(panorama: CylinderCamera, source: str) -> tuple[Floats, Floats]:
    """The panorama's u, unbroken by the seam, and v at each pixel corner of a source."""
    camera = panorama.source(source)
    grid = np.dstack(np.meshgrid(np.arange(camera.width + 1), np.arange(camera.height + 1)))
    uv, _ = panorama.from_camera(source, grid)
    # A corner of the image that is beyond the lens model borrows from the nearest pixel within it.
    unknown = np.isnan(uv[..., 0])
    _, nearest = cv2.distanceTransformWithLabels(
        unknown.astype(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    u, v = np.moveaxis(uv[~unknown][nearest.astype(int) - 1], -1, 0)
    u -= np.round((u - u[camera.height // 2, camera.width // 2]) / panorama.width) * panorama.width
    return u.astype(np.float32), v.astype(np.float32)
