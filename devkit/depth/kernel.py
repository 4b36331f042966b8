"""The aligner's inner loops.

Four neighbouring samples make a cell. If they lie on one surface, the cell is drawn whole.
Otherwise each sample draws the quarter beside it, so a surface ends half a pixel past its samples.
"""

from typing import NamedTuple

import numpy as np

from devkit._compiled import compiled
from devkit.depth.tiles import ONE, ZERO, Single, Vertex, bounds, fill, inlined
from devkit.geometry.arrays import Floats
from devkit.geometry.distortion import Distortion

_HALF, _NAN = np.float32(0.5), np.float32(np.nan)


class View(NamedTuple):
    """A `PinholeCamera` as compiled code takes it, in single precision.

    Attributes:
        origin: The depth camera's place in this camera's axes, in metres.
        matrix: fx, skew, cx, fy and cy.
        lens: Its distortion.
        reach: The square of the radius within which the distortion holds.
    """

    origin: tuple[Single, ...]
    matrix: tuple[Single, ...]
    lens: Distortion
    reach: Single


@compiled
def project(depth: Floats, rays: Floats, view: View) -> Floats:
    """(3, H, W) vertices of (H, W) depths along (3, H, W) rays; NaN where there is none."""
    vertices = np.empty_like(rays)
    for row in range(len(depth)):
        x, y, z, metres = rays[0, row], rays[1, row], rays[2, row], depth[row]
        u, v, ahead = vertices[0, row], vertices[1, row], vertices[2, row]
        for at in range(len(metres)):
            u[at], v[at], ahead[at] = _vertex(x[at], y[at], z[at], metres[at], view)
    return vertices


@compiled
def draw(depth: Floats, rays: Floats, view: View, max_jump: Single, canvas: Floats) -> None:
    """Draw the surfaces of a depth image with a border of NaN, wherever they are the nearest."""
    vertices = project(depth, rays, view)
    for row in range(len(depth) - 1):
        for column in range(depth.shape[1] - 1):
            a, b = depth[row, column], depth[row, column + 1]
            c, d = depth[row + 1, column], depth[row + 1, column + 1]
            if a + b + c + d > 0 and _joined(*bounds(a, b, c, d), max_jump):
                fill(
                    canvas,
                    _at(vertices, row, column),
                    _at(vertices, row, column + 1),
                    _at(vertices, row + 1, column),
                    _at(vertices, row + 1, column + 1),
                )
            elif a > 0 or b > 0 or c > 0 or d > 0:
                for corner in range(4):
                    down, right = corner >> 1, corner & 1
                    v, u = row + down, column + right
                    if depth[v, u] > 0:
                        far_v, far_u = row + 1 - down, column + 1 - right
                        fill(
                            canvas,
                            _at(vertices, v, u),
                            _halfway(depth, rays, view, max_jump, v, u, v, far_u),
                            _halfway(depth, rays, view, max_jump, v, u, far_v, u),
                            _halfway(depth, rays, view, max_jump, v, u, far_v, far_u),
                        )


@inlined
def _joined(one: Single, other: Single, max_jump: Single) -> bool:
    """Whether two depths lie on one surface. An unknown one lies on none."""
    return bool(abs(one - other) <= max_jump * (one if one < other else other))


@inlined
def _at(vertices: Floats, v: int, u: int) -> Vertex:
    return vertices[0, v, u], vertices[1, v, u], vertices[2, v, u]


@inlined
def _halfway(
    depth: Floats,
    rays: Floats,
    view: View,
    max_jump: Single,
    v: int,
    u: int,
    far_v: int,
    far_u: int,
) -> Vertex:
    """The vertex midway from a sample to a neighbour, on the sample's own surface."""
    total, count = ZERO, ZERO
    for other in depth[v, u], depth[v, far_u], depth[far_v, u], depth[far_v, far_u]:
        if _joined(depth[v, u], other, max_jump):
            total, count = total + ONE / other, count + ONE
    own, far = _at(rays, v, u), _at(rays, far_v, far_u)
    # The harmonic mean keeps the vertex on the edge of a whole cell next door.
    return _vertex(own[0] + far[0], own[1] + far[1], own[2] + far[2], _HALF * count / total, view)


@inlined
def _vertex(x: Single, y: Single, z: Single, metres: Single, view: View) -> Vertex:
    """`PinholeCamera.project` and `depth` of the point so many metres along a ray."""
    (fx, skew, cx, fy, cy), (k1, k2, p1, p2, k3) = view.matrix, view.lens
    z = z * metres + view.origin[2]
    x, y = (x * metres + view.origin[0]) / z, (y * metres + view.origin[1]) / z
    r2 = x * x + y * y
    r2 = r2 if (z > 0) & (r2 < view.reach) else _NAN
    scale = ONE + r2 * (k1 + r2 * (k2 + r2 * k3)) + p2 * (x + x) + p1 * (y + y)
    x, y = x * scale + p2 * r2, y * scale + p1 * r2
    return fx * x + skew * y + cx, fy * y + cy, z
