"""The rectangle round what a camera sees of a solid, by branch and bound along the solid's edges.

An extreme of the visible part lies on an edge, or else at a corner of the view: a landmark.
A solid is its (8, 3) corners in optical axes. A box is left, top, right, bottom and truncation.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from devkit._compiled import compiled, inlined
from devkit.geometry.arrays import Floats
from devkit.geometry.boxes3d import EDGES
from devkit.geometry.projection import Optics, pixel, wrapped

TOLERANCE = 0.05
"""Pixels."""

_DEEPEST = 24
_AXIS_ENDS = 1, 3, 4  # The neighbours of corner 0.
# Spread evenly through the unit cube, and along each of its axes: Roberts' sequence.
_SAMPLES = (0.5 + np.arange(64)[:, np.newaxis] / 1.2207440846 ** np.arange(1, 4)) % 1

_Spot: TypeAlias = tuple[float, float, float, float, float]
"""A point's x, y and z, and its u and v."""


class View(NamedTuple):
    """A camera, with the rays that bound its view. A ray is its u and v, and two points on it.

    Attributes:
        optics: Its `reach` need only cover the image.
        curvature: A bound on a lens's second derivative within that reach.
        cuts: (C,) evenly spaced columns at which a panorama may be laid flat; for a pinhole, 0.
        landmarks: (C, L, 8) the rays at the corners of the view, for each cut.
        rim: (R, 8) rays all along a stitched panorama's top and bottom. A face that passes amid
            its sources shows an outline that is no edge's, which only these find.
    """

    optics: Optics
    curvature: float
    cuts: Floats
    landmarks: Floats
    rim: Floats


@compiled
def bound(view: View, solids: Floats) -> Floats:
    """(N, 5) boxes; the left of one that is out of view is ∞."""
    optics, cuts = view.optics, len(view.cuts)
    boxes, trial, uv = np.empty((len(solids), 5)), np.empty(5), np.empty((8, 2))
    stack, marks = np.empty((_DEEPEST + 1, 6)), np.empty((len(view.rim), 2))
    for row in range(len(solids)):
        solid, box = solids[row], boxes[row]
        for corner in range(8):
            x, y, z = solid[corner, 0], solid[corner, 1], solid[corner, 2]
            uv[corner, 0], uv[corner, 1] = pixel(optics, x, y, z)
        count = _mark_rim(view, solid, marks)
        # The far side is the best place to cut, unless the solid reaches round the axis.
        far_side = np.rint((uv[0, 0] / optics.width + 0.5) * cuts)
        first = int(far_side) % cuts if np.isfinite(far_side) else 0
        _bound_from_cut(view, first, solid, uv, marks[:count], stack, box)
        for cut in range(cuts if optics.radius and box[2] - box[0] > optics.width / 3 else 0):
            _bound_from_cut(view, cut, solid, uv, marks[:count], stack, trial)
            if trial[2] - trial[0] < box[2] - box[0] - 1:
                box[0], box[2] = trial[0], trial[2]
        if box[4] and box[0] < np.inf:
            box[4] = _share_out_of_view(optics, solid)
    return boxes


@inlined
def _bound_from_cut(
    view: View, cut: int, solid: Floats, uv: Floats, marks: Floats, stack: Floats, box: Floats
) -> None:
    optics, left = view.optics, view.cuts[cut]
    box[0], box[1], box[2], box[3], box[4] = np.inf, np.inf, -np.inf, -np.inf, len(marks)
    for mark in range(len(marks)):
        _include(optics, left, marks[mark, 0], marks[mark, 1], box)
    for corner in range(8):
        uv[corner, 0] = _include(optics, left, uv[corner, 0], uv[corner, 1], box)
    for edge in range(len(EDGES)):
        start, stop = _spot(solid, uv, EDGES[edge, 0]), _spot(solid, uv, EDGES[edge, 1])
        depth, waiting = 0, 0
        while True:
            if depth < _DEEPEST and _may_widen(view, left, start, stop, box):
                x, y = (start[0] + stop[0]) / 2, (start[1] + stop[1]) / 2
                z = (start[2] + stop[2]) / 2
                u, v = pixel(optics, x, y, z)
                for field in range(5):
                    stack[waiting, field] = stop[field]
                stack[waiting, 5], depth, waiting = depth + 1, depth + 1, waiting + 1
                stop = x, y, z, _include(optics, left, u, v, box), v
            elif waiting:
                waiting -= 1
                start, stop = stop, _spot(stack, stack[:, 3:], waiting)
                depth = int(stack[waiting, 5])
            else:
                break
    if box[4] or box[2] - box[0] > optics.width / 3:
        for ray in view.landmarks[cut]:
            if _ray_hits(solid, ray):
                _widen(box, ray[0], ray[1])
                box[4] = 1


@inlined
def _spot(xyz: Floats, uv: Floats, row: int) -> _Spot:
    return xyz[row, 0], xyz[row, 1], xyz[row, 2], uv[row, 0], uv[row, 1]


@inlined
def _include(optics: Optics, left: float, u: float, v: float, box: Floats) -> float:
    """Widen the box to a pixel, or mark it as truncated. Returns u as counted from the cut."""
    u = wrapped(u, left, optics.width) if optics.radius else u
    if left <= u <= left + optics.width and 0 <= v <= optics.height:
        _widen(box, u, v)
    else:
        box[4] = 1
    return u


@inlined
def _widen(box: Floats, u: float, v: float) -> None:
    box[0], box[1], box[2], box[3] = min(box[0], u), min(box[1], v), max(box[2], u), max(box[3], v)


@inlined
def _may_widen(view: View, cut: float, start: _Spot, stop: _Spot, box: Floats) -> bool:
    """Whether a piece of an edge may have a pixel that is in the image and outside the box."""
    optics, (x0, y0, z0, u0, v0), (x1, y1, z1, u1, v1) = view.optics, start, stop
    if np.isnan(u0 + u1):
        x, y, z = x0 + x1, y0 + y1, z0 + z1  # The middle and the half length, both doubled.
        length = np.sqrt((x1 - x0) ** 2 + (y1 - y0) ** 2 + (z1 - z0) ** 2)
        if optics.radius:
            sideways = np.sqrt((x1 - x0) ** 2 + (z1 - z0) ** 2)
            return bool(sideways > max(1e-7, 2 * optics.near - np.sqrt(x * x + z * z)))
        clearance = (np.sqrt(x * x + y * y) - optics.reach * z) / np.sqrt(1 + optics.reach**2)
        return bool(length > max(clearance, 1e-5 * (abs(x) + abs(y) + abs(z))))
    # The piece stays between its ends and its middle ± twice the most that it can bulge.
    if optics.radius:  # A line shows as a sine wave, bent a little as the viewpoint moves.
        angle, height = abs(u1 - u0) / optics.fx, max(abs(v0 - optics.cy), abs(v1 - optics.cy))
        parallax = optics.near / (1e-9 + min(abs(x0) + abs(z0), abs(x1) + abs(z1)))
        across, down = 0.0, angle * (0.3 * angle + parallax) * (height + 30)
        down = down if angle < 0.7 else np.inf
    else:
        ideal = (x1 / z1 - x0 / z0) ** 2 + (y1 / z1 - y0 / z0) ** 2
        across = down = max(optics.fx, optics.fy) * view.curvature * ideal / 4
    left = max(min(u0, u1, (u0 + u1) / 2 - across), cut)
    right = min(max(u0, u1, (u0 + u1) / 2 + across), cut + optics.width)
    top = max(min(v0, v1, (v0 + v1) / 2 - down), 0.0)
    bottom = min(max(v0, v1, (v0 + v1) / 2 + down), optics.height)
    beyond = max(box[0] - left, box[1] - top, right - box[2], bottom - box[3])
    return bool(left <= right and top <= bottom and beyond > TOLERANCE)


@inlined
def _mark_rim(view: View, solid: Floats, marks: Floats) -> int:
    """Write the pixels of the rim's rays that hit a solid which has a face amid the sources."""
    gap, count = -np.inf, 0
    for end in _AXIS_ENDS:
        origin, length = _along(solid, end, 0.0, 0.0, 0.0)
        gap = max(gap, -origin, origin - length)
    for ray in view.rim[: len(view.rim) if abs(gap) < 1.2 * view.optics.near else 0]:
        marks[count, 0], marks[count, 1] = ray[0], ray[1]
        count += _ray_hits(solid, ray)
    return count


@inlined
def _along(solid: Floats, end: int, x: float, y: float, z: float) -> tuple[float, float]:
    """How far a point is along one of the solid's axes from corner 0, and that axis's length."""
    x0, y0, z0 = solid[0, 0], solid[0, 1], solid[0, 2]
    dx, dy, dz = solid[end, 0] - x0, solid[end, 1] - y0, solid[end, 2] - z0
    length = np.sqrt(dx * dx + dy * dy + dz * dz)
    return ((x - x0) * dx + (y - y0) * dy + (z - z0) * dz) / length, length


@inlined
def _ray_hits(solid: Floats, ray: Floats) -> bool:
    enter, leave = 0.0, np.inf
    for end in _AXIS_ENDS:
        start, length = _along(solid, end, ray[2], ray[3], ray[4])
        speed = _along(solid, end, ray[5], ray[6], ray[7])[0] - start
        near, far = -start / speed, (length - start) / speed
        if np.isnan(near) or np.isnan(far):  # A flat solid, or a ray that lies in a face.
            return False
        enter, leave = max(enter, min(near, far)), min(leave, max(near, far))
    return enter < leave


@inlined
def _share_out_of_view(optics: Optics, solid: Floats) -> float:
    """Of the volume. It is never quite 0 or 1, as the solid is known to be partly in view."""
    outside = 0
    for sample in range(len(_SAMPLES)):
        x, y, z = solid[0, 0], solid[0, 1], solid[0, 2]
        for side in range(3):
            end, share = _AXIS_ENDS[side], _SAMPLES[sample, side]
            x += share * (solid[end, 0] - solid[0, 0])
            y += share * (solid[end, 1] - solid[0, 1])
            z += share * (solid[end, 2] - solid[0, 2])
        u, v = pixel(optics, x, y, z)
        outside += not (0 <= v <= optics.height and (optics.radius or 0 <= u <= optics.width))
    return (outside + 0.5) / (len(_SAMPLES) + 1)
