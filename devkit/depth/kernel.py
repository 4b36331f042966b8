"""The aligner's inner loops.

Four neighbouring samples make a cell. If they lie on one surface, the cell is drawn whole.
Otherwise each sample draws the quarter beside it, so a surface ends half a pixel past its samples.
"""

from typing import NamedTuple

import numpy as np

from devkit._compiled import compiled, inlined
from devkit.depth.tiles import Single, Vertex, bounds, fill
from devkit.geometry.arrays import Floats
from devkit.geometry.distortion import Distortion
from devkit.geometry.projection import distort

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
            u[at], v[at], ahead[at] = _vertex((x[at], y[at], z[at]), metres[at], view)
    return vertices


@compiled
def draw(depth: Floats, rays: Floats, view: View, max_jump: Single, canvas: Floats) -> None:
    """Draw the surfaces of a depth image with a border of NaN, wherever they are the nearest."""
    vertices = project(depth, rays, view)

    def neighbour(metres: Single, v: int, u: int) -> Vertex:
        """A sample's vertex, or if it is not on the surface at `metres`, where it would be."""
        if _joined(metres, depth[v, u], max_jump):
            return _at(vertices, v, u)
        return _vertex(_at(rays, v, u), metres, view)

    def fill_quarter(v: int, u: int, far_v: int, far_u: int) -> None:
        own, metres = _at(vertices, v, u), depth[v, u]
        beside, below = neighbour(metres, v, far_u), neighbour(metres, far_v, u)
        # Either diagonal gives the centre. One between true samples is the same for both of them.
        if _joined(metres, depth[far_v, far_u], max_jump):
            center = _midway(own, _at(vertices, far_v, far_u))
        else:
            center = _midway(beside, below)
        fill(canvas, own, _midway(own, beside), _midway(own, below), center)

    for row in range(len(depth) - 1):
        for column in range(depth.shape[1] - 1):
            a, b = depth[row, column], depth[row, column + 1]
            c, d = depth[row + 1, column], depth[row + 1, column + 1]
            if a + b + c + d > 0 and _joined(*bounds(a, b, c, d), max_jump):
                upper = _at(vertices, row, column), _at(vertices, row, column + 1)
                lower = _at(vertices, row + 1, column), _at(vertices, row + 1, column + 1)
                fill(canvas, upper[0], upper[1], lower[0], lower[1])
            elif (a > 0) | (b > 0) | (c > 0) | (d > 0):
                for corner in range(4):
                    down, right = corner >> 1, corner & 1
                    if depth[row + down, column + right] > 0:
                        fill_quarter(row + down, column + right, row + 1 - down, column + 1 - right)


@inlined
def _joined(one: Single, other: Single, max_jump: Single) -> bool:
    """Whether two depths lie on one surface. An unknown one lies on none."""
    return bool(abs(one - other) <= max_jump * (one if one < other else other))


@inlined
def _at(planes: Floats, v: int, u: int) -> Vertex:
    return planes[0, v, u], planes[1, v, u], planes[2, v, u]


@inlined
def _midway(a: Vertex, b: Vertex) -> Vertex:
    return (a[0] + b[0]) * _HALF, (a[1] + b[1]) * _HALF, (a[2] + b[2]) * _HALF


@inlined
def _vertex(ray: Vertex, metres: Single, view: View) -> Vertex:
    """`PinholeCamera.project` and `depth` of the point so many metres along a ray."""
    fx, skew, cx, fy, cy = view.matrix
    z = ray[2] * metres + view.origin[2]
    x, y = (ray[0] * metres + view.origin[0]) / z, (ray[1] * metres + view.origin[1]) / z
    is_seen = (metres > 0) & (z > 0) & (x * x + y * y < view.reach)
    x, y = distort(view.lens, x if is_seen else _NAN, y)
    return fx * x + skew * y + cx, fy * y + cy, z
