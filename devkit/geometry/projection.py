"""Projection of single points, compiled, for the cameras and for the code that walks their images.

Points are in a camera's optical axes: x right, y down, z forward.
"""

from typing import NamedTuple

import numpy as np

from devkit._compiled import compiled, inlined
from devkit.geometry import distortion
from devkit.geometry.arrays import Floats, Mask

distort = inlined(distortion.polynomial)


class Optics(NamedTuple):
    """A camera's figures.

    Attributes:
        lens: The five distortion terms.
        reach: A pinhole has no pixel for a point further than this from its axis, at z = 1.
        radius: Of a panorama's cylinder; 0 for a pinhole.
        near: A panorama has no pixel for a point within this distance of its axis.
        fan: (K, 5) a panorama's rays at which the viewpoint starts or stops moving, from left to
            right: the viewpoint's x, y and z, then x and z of the step to the cylinder. The last
            row repeats the first. One row stands for a viewpoint that never moves.
    """

    width: float
    height: float
    fx: float
    fy: float
    cx: float
    cy: float
    skew: float = 0.0
    lens: tuple[float, ...] = (0.0,) * 5
    reach: float = np.inf
    radius: float = 0.0
    near: float = 0.0
    fan: Floats = np.zeros((1, 5))


@inlined
def pixel(optics: Optics, x: float, y: float, z: float) -> tuple[float, float]:
    """A point's u and v, or NaN. A panorama's u is not yet wrapped."""
    if optics.radius:
        if x * x + z * z < optics.near**2:
            return np.nan, np.nan
        from_x, from_y, from_z = _viewpoint(optics.fan, x, z)
        x, y, z = x - from_x, y - from_y, z - from_z
        step = _step_to_radius(from_x, from_z, x, z, optics.radius)
        x, z = from_x + step * x, from_z + step * z
        angle = np.arctan(x / z) + np.pi * np.signbit(z)  # Twice as fast as arctan2.
        slope = (from_y + step * y) / optics.radius
        return optics.cx + optics.fx * angle, optics.cy + optics.fy * slope
    return _through_pinhole(optics, x, y, z)


@inlined
def _through_pinhole(optics: Optics, x: float, y: float, z: float) -> tuple[float, float]:
    if not z > 0:
        return np.nan, np.nan
    scale = 1 / z
    x, y = x * scale, y * scale
    x, y = distort(optics.lens, x if x * x + y * y < optics.reach**2 else np.nan, y)
    return optics.fx * x + optics.skew * y + optics.cx, optics.fy * y + optics.cy


@inlined
def wrapped(u: float, left: float, width: float) -> float:
    """The same column within `width` of `left`."""
    u -= np.floor((u - left) / width) * width
    return left if u < left or u >= left + width else u  # By rounding.


@compiled
def project(
    optics: Optics, pose: tuple[float, ...], points: Floats, uv: Floats, valid: Mask
) -> None:
    """Write the pixels of points, and whether each is in the image.

    `pose` is the three rows of camera_from_ego. With flat arrays, unsigned indices and a loop of
    its own, the pinhole's work is vectorised.
    """
    rows, one, two = np.uint64(len(valid)), np.uint64(1), np.uint64(2)
    if optics.radius:
        for row in range(rows):
            x, y, z = _moved(pose, points, row)
            uv[two * row], uv[two * row + one] = pixel(optics, x, y, z)
            # Twice, since single precision may round up to the width.
            uv[two * row] = wrapped(uv[two * row], 0.0, optics.width)
            uv[two * row] *= uv[two * row] < optics.width
    else:
        for row in range(rows):
            x, y, z = _moved(pose, points, row)
            uv[two * row], uv[two * row + one] = _through_pinhole(optics, x, y, z)
    for row in range(rows):
        u, v = uv[two * row], uv[two * row + one]
        valid[row] = (u >= 0) & (u < optics.width) & (v >= 0) & (v < optics.height)


@inlined
def _moved(pose: tuple[float, ...], points: Floats, row: int) -> tuple[float, float, float]:
    at = np.uint64(3) * np.uint64(row)
    x, y, z = points[at], points[at + np.uint64(1)], points[at + np.uint64(2)]
    return (
        pose[0] * x + pose[1] * y + pose[2] * z + pose[3],
        pose[4] * x + pose[5] * y + pose[6] * z + pose[7],
        pose[8] * x + pose[9] * y + pose[10] * z + pose[11],
    )


@compiled
def slide_along_rays(fan: Floats, points: Floats, radii: Floats) -> None:
    """Move (N, 3) points along a panorama's rays until they are (N,) metres from its axis."""
    for row in range(len(points)):
        start = _viewpoint(fan, points[row, 0], points[row, 2])
        x, z = points[row, 0] - start[0], points[row, 2] - start[2]
        step = _step_to_radius(start[0], start[2], x, z, radii[row])
        for axis in range(3):
            points[row, axis] = start[axis] + step * (points[row, axis] - start[axis])


@inlined
def _step_to_radius(from_x: float, from_z: float, x: float, z: float, radius: float) -> float:
    """How many times (x, z) leads from a viewpoint out to a circle about the origin."""
    length, outward = x * x + z * z, from_x * x + from_z * z
    room = radius * radius - from_x * from_x - from_z * from_z
    if not (length > 0 and room > 0):
        return np.nan
    return float((np.sqrt(outward * outward + length * room) - outward) / length)


@inlined
def _viewpoint(fan: Floats, x: float, z: float) -> tuple[float, float, float]:
    """Where the ray through a point starts; NaN for a point amid the viewpoints.

    Between two rows of the fan, a ray's two ends move evenly. The one that meets the point is
    the root of a quadratic.
    """
    if len(fan) == 1:
        return fan[0, 0], fan[0, 1], fan[0, 2]
    before = -1.0
    for ray in range(len(fan)):
        to_right = fan[ray, 4] * (x - fan[ray, 0]) - fan[ray, 3] * (z - fan[ray, 2])
        if before >= 0 > to_right:
            last = ray - 1
            move_x, move_z = fan[ray, 0] - fan[last, 0], fan[ray, 2] - fan[last, 2]
            share = 0.0
            if move_x or move_z:
                bend = (fan[ray, 3] - fan[last, 3]) * move_z - (fan[ray, 4] - fan[last, 4]) * move_x
                fall = before - to_right + bend
                share = 2 * before / (fall + np.sqrt(fall * fall - 4 * bend * before))
            from_x, from_z = fan[last, 0] + share * move_x, fan[last, 2] + share * move_z
            ahead_x, ahead_z = fan[last, 3] + fan[ray, 3], fan[last, 4] + fan[ray, 4]
            if (x - from_x) * ahead_x + (z - from_z) * ahead_z > 0:
                return from_x, fan[last, 1] + share * (fan[ray, 1] - fan[last, 1]), from_z
        before = to_right
    return np.nan, np.nan, np.nan
