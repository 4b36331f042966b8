"""What a scene is made of: capsules and boxes, in nested groups that a ray can skip."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from devkit.geometry.arrays import Array, Floats

Solids: TypeAlias = Array
"""(N,) records of `_SOLID`. Lengths are metres, and z is up."""

PENUMBRA = 0.06
"""The most metres by which a soft shadow reaches past a sharp one."""

_SOLID = np.dtype(
    [
        ("start", float, 3),  # One end of a capsule's axis, or a box's lowest corner.
        ("end", float, 3),
        ("radius", float),  # Zero for a box.
        ("color", float, 3),  # RGB from 0 to 1.
        ("tile", float),  # Side of the slabs that cover a box; zero for a plain one.
        ("members", np.int64),  # If not zero, an unseen box round this many of the next rows.
    ]
)


def capsule(
    start: ArrayLike, end: ArrayLike, radius: float, color: int, tile: float = 0.0
) -> Solids:
    """All points within `radius` of a segment. `color` is 0xRRGGBB."""
    rgb = [channel / 255 for channel in color.to_bytes(3)]
    return np.array([(start, end, radius, rgb, tile, 0)], _SOLID)


def ball(center: ArrayLike, radius: float, color: int) -> Solids:
    """A sphere."""
    return capsule(center, center, radius, color)


def box(corner: ArrayLike, opposite: ArrayLike, color: int, tile: float = 0.0) -> Solids:
    """A cuboid along the axes."""
    return capsule(np.minimum(corner, opposite), np.maximum(corner, opposite), 0, color, tile)


def group(*parts: Solids) -> Solids:
    """The parts behind one bounding box, which is the first row."""
    solids = np.concatenate([box(0, 0, 0), *parts], dtype=_SOLID)
    bounds, members = solids[0], solids[1:]
    reach = np.where(members["radius"] > 0, members["radius"] + PENUMBRA, 0)[:, np.newaxis]
    bounds["start"] = (np.minimum(members["start"], members["end"]) - reach).min(axis=0)
    bounds["end"] = (np.maximum(members["start"], members["end"]) + reach).max(axis=0)
    bounds["members"] = len(members)
    return solids


def moved(solids: Solids, axes: Floats, offset: ArrayLike) -> Solids:
    """A copy turned and scaled by (3, 3) `axes`, then shifted. Boxes take quarter turns only."""
    copy, boxes = solids.copy(), solids["radius"] == 0
    ends = np.array([solids["start"], solids["end"]]) @ axes.T + np.asarray(offset)
    ends[:, boxes] = np.sort(ends[:, boxes], axis=0)
    copy["start"], copy["end"] = ends
    copy["radius"] *= np.linalg.norm(axes[0])
    return copy


def capsules_of(solids: Solids) -> Solids:
    """A copy of the capsules alone."""
    return solids[solids["radius"] > 0]
