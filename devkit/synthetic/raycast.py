"""Rays against solids: the one caster behind cameras, LiDARs and labels."""

import math
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from devkit._compiled import compiled, inner
from devkit.geometry.arrays import Floats, Ints
from devkit.synthetic.solids import PENUMBRA, Solids

# Compiled loops keep vectors in tuples, which need no allocation.
_Vector: TypeAlias = tuple[float, float, float]


class Hits(NamedTuple):
    """Where N rays end.

    Attributes:
        solid: (N,) row of the solid that was met first, or −1 for the sky.
        distance: (N,) metres; infinite for the sky.
        point: (N, 3) metres; for the sky, the ray's unit direction.
        normal: (N, 3) unit vectors out of the surface; zero for the sky.
    """

    solid: Ints
    distance: Floats
    point: Floats
    normal: Floats


def cast(solids: Solids, origin: ArrayLike, directions: Floats) -> Hits:
    """Follow (..., 3) directions of any length from one origin. The result is flat."""
    point = np.array(directions, float, order="C").reshape(-1, 3)
    hits = Hits(np.empty(len(point), int), np.empty(len(point)), point, np.zeros_like(point))
    _cast(solids, np.array(origin, float), *hits)
    return hits


def sunlight(solids: Solids, hits: Hits, sun: _Vector) -> Floats:
    """(N,) light from 0 to 1 that reaches each hit from a unit direction, after slant and shade."""
    light = np.empty(len(hits.point))
    _sunlight(solids, hits.point, hits.normal, sun, light)
    return light


@compiled
def _cast(
    solids: Solids, source: Floats, rows: Ints, distances: Floats, points: Floats, normals: Floats
) -> None:
    """Fill in the hits. `points` holds the directions at first."""
    origin = (source[0], source[1], source[2])
    for at in range(len(points)):
        ray = (points[at, 0], points[at, 1], points[at, 2])
        ray = _step((0.0, 0.0, 0.0), ray, 1 / math.sqrt(_dot(ray, ray)))
        inverse = (1 / ray[0], 1 / ray[1], 1 / ray[2])
        nearest, found, normal, row = math.inf, -1, (0.0, 0.0, 0.0), 0
        while row < len(solids):
            solid = solids[row]
            if solid.radius:
                distance, outwards = _enter_capsule(solid, origin, ray)
            else:
                distance, outwards = _enter_box(solid, origin, inverse)
            if not distance < nearest:
                row += solid.members
            elif not solid.members:
                nearest, found, normal = distance, row, outwards
            row += 1
        point = _step(origin, ray, nearest) if found >= 0 else ray
        rows[at], distances[at] = found, nearest
        for axis in range(3):
            points[at, axis], normals[at, axis] = point[axis], normal[axis]


@compiled
def _sunlight(solids: Solids, points: Floats, normals: Floats, sun: _Vector, out: Floats) -> None:
    inverse = (1 / sun[0], 1 / sun[1], 1 / sun[2])
    for at in range(len(points)):
        normal = (normals[at, 0], normals[at, 1], normals[at, 2])
        origin = _step((points[at, 0], points[at, 1], points[at, 2]), normal, 0.01)
        light, row = max(_dot(normal, sun), 0.0), 0
        while light > 0 and row < len(solids):
            solid = solids[row]
            if solid.radius:
                light *= _pass_capsule(solid, origin, sun)
            elif _enter_box(solid, origin, inverse)[0] == math.inf:
                row += solid.members
            elif not solid.members:
                light = 0.0
            row += 1
        out[at] = light


@inner
def _enter_box(box: Any, origin: _Vector, inverse: _Vector) -> tuple[float, _Vector]:
    """Distance and normal, given the reciprocal of the ray. Infinite for a miss."""
    low, high = _offset(box.start, origin), _offset(box.end, origin)
    x0, y0, z0 = low[0] * inverse[0], low[1] * inverse[1], low[2] * inverse[2]
    x1, y1, z1 = high[0] * inverse[0], high[1] * inverse[1], high[2] * inverse[2]
    x, y, z = min(x0, x1), min(y0, y1), min(z0, z1)
    enter = max(max(x, y), max(z, 0.0))
    if enter > min(min(max(x0, x1), max(y0, y1)), max(z0, z1)):
        return math.inf, low
    return enter, (
        math.copysign(1.0, -inverse[0]) if enter == x else 0.0,
        math.copysign(1.0, -inverse[1]) if enter == y else 0.0,
        math.copysign(1.0, -inverse[2]) if enter == z else 0.0,
    )


@inner
def _enter_capsule(capsule: Any, origin: _Vector, ray: _Vector) -> tuple[float, _Vector]:
    """Distance and normal. A capsule is a sliding ball: find where it first touches the ray."""
    start, axis, nearest, slant = _approach(capsule, origin, ray)
    gap, _ = _sideways(_step(start, axis, nearest), ray)
    if gap > capsule.radius**2:
        return math.inf, ray
    along = _dot(axis, ray)
    slide = along * math.sqrt((capsule.radius**2 - gap) / (slant * (slant + along * along)))
    center = _step(start, axis, min(max(nearest - slide, 0.0), 1.0))
    gap, ahead = _sideways(center, ray)
    if gap > capsule.radius**2 or ahead < 0:
        return math.inf, ray
    distance = ahead - math.sqrt(capsule.radius**2 - gap)
    inwards = _step(center, ray, -distance)
    return distance, _step((0.0, 0.0, 0.0), inwards, -1 / capsule.radius)


@inner
def _pass_capsule(capsule: Any, origin: _Vector, ray: _Vector) -> float:
    """The share of light that gets past. A shadow's edge softens with distance."""
    start, axis, nearest, _ = _approach(capsule, origin, ray)
    gap, ahead = _sideways(_step(start, axis, min(max(nearest, 0.0), 1.0)), ray)
    if ahead <= 0 or gap > (capsule.radius + PENUMBRA) ** 2:
        return 1.0
    clearance = (math.sqrt(gap) - capsule.radius) / min(0.04 * ahead, PENUMBRA)
    return min(max(0.5 + 0.5 * clearance, 0.0), 1.0)


@inner
def _approach(capsule: Any, origin: _Vector, ray: _Vector) -> tuple[_Vector, _Vector, float, float]:
    """Start, axis, share of the axis at which it is nearest the ray, and its squared slant."""
    start = _offset(capsule.start, origin)
    axis = _step(_offset(capsule.end, origin), start, -1.0)
    slant, along = _sideways(axis, ray)
    slant += 1e-12  # A ball has no axis.
    return start, axis, (_dot(start, ray) * along - _dot(start, axis)) / slant, slant


@inner
def _sideways(vector: _Vector, ray: _Vector) -> tuple[float, float]:
    """A vector's squared length across a unit ray, and its length along it."""
    along = _dot(vector, ray)
    return max(_dot(vector, vector) - along * along, 0.0), along


@inner
def _offset(point: Floats, origin: _Vector) -> _Vector:
    return point[0] - origin[0], point[1] - origin[1], point[2] - origin[2]


@inner
def _step(start: _Vector, ray: _Vector, length: float) -> _Vector:
    return start[0] + ray[0] * length, start[1] + ray[1] * length, start[2] + ray[2] * length


@inner
def _dot(a: _Vector, b: _Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
