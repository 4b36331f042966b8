"""The aligner's inner loops.

Four neighbouring samples make a cell. If they lie on one surface, the cell is drawn whole.
Otherwise each sample draws the quarter beside it, so a surface ends half a pixel past its samples.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

from devkit._compiled import compiled
from devkit.geometry.arrays import Floats
from devkit.geometry.distortion import Distortion

_Single: TypeAlias = Any  # A float32.
_Vertex: TypeAlias = tuple[_Single, _Single, _Single]
"""Column, row and depth in the colour camera."""

# A plain Python number would turn the arithmetic to double precision.
_ZERO, _HALF, _ONE, _NAN = map(np.float32, (0, 0.5, 1, np.nan))
_SLACK = np.float32(2e-3)  # Triangles overlap by this share, so that rounding opens no cracks.


class View(NamedTuple):
    """A `PinholeCamera` as compiled code takes it, in single precision.

    Attributes:
        origin: The depth camera's place in this camera's axes, in metres.
        matrix: fx, skew, cx, fy and cy.
        lens: Its distortion.
        reach: The square of the radius within which the distortion holds.
    """

    origin: tuple[_Single, ...]
    matrix: tuple[_Single, ...]
    lens: Distortion
    reach: _Single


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
def draw(depth: Floats, rays: Floats, view: View, max_jump: _Single, canvas: Floats) -> None:
    """Draw the surfaces of a depth image with a border of NaN, wherever they are the nearest."""
    vertices = project(depth, rays, view)
    for row in range(len(depth) - 1):
        for column in range(depth.shape[1] - 1):
            a, b = depth[row, column], depth[row, column + 1]
            c, d = depth[row + 1, column], depth[row + 1, column + 1]
            if a + b + c + d > 0 and _joined(min(a, b, c, d), max(a, b, c, d), max_jump):
                _fill(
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
                        _fill(
                            canvas,
                            _at(vertices, v, u),
                            _halfway(depth, rays, view, max_jump, v, u, v, far_u),
                            _halfway(depth, rays, view, max_jump, v, u, far_v, u),
                            _halfway(depth, rays, view, max_jump, v, u, far_v, far_u),
                        )


@compiled
def _joined(one: _Single, other: _Single, max_jump: _Single) -> bool:
    """Whether two depths lie on one surface. An unknown one lies on none."""
    return bool(abs(one - other) <= max_jump * min(one, other))


@compiled
def _at(vertices: Floats, v: int, u: int) -> _Vertex:
    return vertices[0, v, u], vertices[1, v, u], vertices[2, v, u]


@compiled
def _halfway(
    depth: Floats,
    rays: Floats,
    view: View,
    max_jump: _Single,
    v: int,
    u: int,
    far_v: int,
    far_u: int,
) -> _Vertex:
    """The vertex midway from a sample to a neighbour, on the sample's own surface."""
    total, count = _ZERO, _ZERO
    for other in depth[v, u], depth[v, far_u], depth[far_v, u], depth[far_v, far_u]:
        if _joined(depth[v, u], other, max_jump):
            total, count = total + _ONE / other, count + _ONE
    own, far = _at(rays, v, u), _at(rays, far_v, far_u)
    # The harmonic mean keeps the vertex on the edge of a whole cell next door.
    return _vertex(own[0] + far[0], own[1] + far[1], own[2] + far[2], _HALF * count / total, view)


@compiled
def _vertex(x: _Single, y: _Single, z: _Single, metres: _Single, view: View) -> _Vertex:
    """`PinholeCamera.project` and `depth` of the point so many metres along a ray."""
    (fx, skew, cx, fy, cy), (k1, k2, p1, p2, k3) = view.matrix, view.lens
    z = z * metres + view.origin[2]
    x, y = (x * metres + view.origin[0]) / z, (y * metres + view.origin[1]) / z
    r2 = x * x + y * y
    r2 = r2 if (z > 0) & (r2 < view.reach) else _NAN
    scale = _ONE + r2 * (k1 + r2 * (k2 + r2 * k3)) + p2 * (x + x) + p1 * (y + y)
    x, y = x * scale + p2 * r2, y * scale + p1 * r2
    return fx * x + skew * y + cx, fy * y + cy, z


@compiled
def _fill(canvas: Floats, a: _Vertex, b: _Vertex, c: _Vertex, d: _Vertex) -> None:
    """Draw the triangles a b c and d b c in one sweep."""
    first_column, end_column = _span(a[0], b[0], c[0], d[0], canvas.shape[1])
    first_row, end_row = _span(a[1], b[1], c[1], d[1], canvas.shape[0])
    # A point is a + s · (b − a) + t · (c − a). Past the diagonal s + t = 1, d has a share in it.
    b, c, d = _minus(b, a), _minus(c, a), _minus(d, a)
    scale = _ONE / (b[0] * c[1] - b[1] * c[0])
    s_x, s_y, t_x, t_y = c[1] * scale, -c[0] * scale, -b[1] * scale, b[0] * scale
    d_s, d_t = d[0] * s_x + d[1] * s_y, d[0] * t_x + d[1] * t_y
    per_step, bend = _ONE / (d_s + d_t - _ONE), d[2] - d_s * b[2] - d_t * c[2]
    for row in range(first_row, end_row):
        for column in range(first_column, end_column):
            x, y = np.float32(column) - a[0], np.float32(row) - a[1]
            s, t = x * s_x + y * s_y, x * t_x + y * t_y
            share = max((s + t - _ONE) * per_step, _ZERO)
            is_inside = (s - share * d_s >= -_SLACK) & (t - share * d_t >= -_SLACK)
            new, old = a[2] + s * b[2] + t * c[2] + share * bend, canvas[row, column]
            canvas[row, column] = new if is_inside & (not old < new) else old


@compiled
def _span(a: _Single, b: _Single, c: _Single, d: _Single, size: int) -> tuple[np.uint32, np.uint32]:
    """The range of pixels among four coordinates. Unsigned indices need no test for negatives."""
    low = max(min(a, b, c, d) - _SLACK, _ZERO)
    high = min(max(a, b, c, d) + _SLACK, np.float32(size - 1))
    if not low <= high:
        return np.uint32(0), np.uint32(0)
    return np.uint32(np.ceil(low)), np.uint32(np.floor(high) + _ONE)


@compiled
def _minus(a: _Vertex, b: _Vertex) -> _Vertex:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]
