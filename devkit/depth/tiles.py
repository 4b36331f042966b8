"""Drawing a small quadrilateral into a depth buffer, 4×4 pixels at a time.

The compiler does not vectorise loops this short, so a tile is spelt out in its own vector terms.
"""

import functools
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

from devkit._compiled import inlined
from devkit.geometry.arrays import Floats

Single: TypeAlias = Any
"""A float32. Beside a plain Python number, it would turn to double precision."""

Vertex: TypeAlias = tuple[Single, Single, Single]
"""Column, row and depth."""

TILE = 4
_ZERO, ONE = np.float32(0), np.float32(1)
_SLACK = np.float32(2e-3)  # Neighbours overlap by this share, so that rounding opens no cracks.

_INTEGER = ir.IntType(32)
_PIXELS, _ROW = ir.VectorType(ir.FloatType(), TILE * TILE), ir.VectorType(_INTEGER, TILE)


@inlined
def fill(canvas: Floats, a: Vertex, b: Vertex, c: Vertex, d: Vertex) -> None:
    """Draw the triangles a b c and d b c on a contiguous float32 canvas of at least one tile."""
    height, width = canvas.shape
    left, right = _span(bounds(a[0], b[0], c[0], d[0]), width)
    top, bottom = _span(bounds(a[1], b[1], c[1], d[1]), height)
    # Each point is a + s · (b − a) + t · (c − a), with s and t linear in its column and row.
    b, c, d = _minus(b, a), _minus(c, a), _minus(d, a)
    scale = ONE / (b[0] * c[1] - b[1] * c[0])
    s_u, s_v, t_u, t_v = c[1] * scale, -c[0] * scale, -b[1] * scale, b[0] * scale
    d_s, d_t = d[0] * s_u + d[1] * s_v, d[0] * t_u + d[1] * t_v
    shape = s_u, s_v, t_u, t_v, d_s, d_t, ONE / (d_s + d_t - ONE), a[2], b[2], c[2], d[2]
    for row in range(top, bottom, TILE):
        for column in range(left, right, TILE):
            v, u = min(row, height - TILE), min(column, width - TILE)
            address = canvas.ctypes.data + np.uint64(canvas.itemsize * (v * width + u))
            _paint_tile(address, width, (np.float32(u) - a[0], np.float32(v) - a[1], *shape))


@inlined
def bounds(a: Single, b: Single, c: Single, d: Single) -> tuple[Single, Single]:
    """The least and the greatest, without the care for NaN that makes `min` and `max` slow."""
    low, high = a, a
    for value in b, c, d:
        low, high = low if low < value else value, high if high > value else value
    return low, high


@inlined
def _span(limits: tuple[Single, Single], size: int) -> tuple[int, int]:
    """The range of pixels between two coordinates."""
    low, high, last = limits[0] - _SLACK, limits[1] + _SLACK, np.float32(size - 1)
    if not (low <= last and high >= _ZERO):
        return 0, 0
    return int(np.ceil(low if low > _ZERO else _ZERO)), int(high if high < last else last) + 1


@inlined
def _minus(a: Vertex, b: Vertex) -> Vertex:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@intrinsic  # type: ignore[untyped-decorator]
def _paint_tile(_: object, address: Any, width: Any, figures: Any) -> Any:
    """Write the tile's depths, unless something nearer is there."""

    def generate(_context: object, builder: Any, _signature: object, arguments: Any) -> None:
        start, stride, values = arguments
        spread = []
        for place in range(len(figures)):
            value = builder.extract_value(values, place)
            first = builder.insert_element(_PIXELS(None), value, _INTEGER(0))
            spread.append(_pick(builder, first, [0] * TILE * TILE))
        # As integers, positive floats keep their order and NaN is the greatest. Comparing floats
        # would become a masked store, which is very slow on some processors.
        nearer = get_or_insert_function(
            builder.module, ir.FunctionType(_ROW, [_ROW, _ROW]), f"llvm.umin.v{TILE}i32"
        )
        depths, pixel = _depths(builder, *spread), builder.inttoptr(start, _INTEGER.as_pointer())
        for row in range(TILE):
            new = _pick(builder, depths, [row * TILE + column for column in range(TILE)])
            target = builder.bitcast(pixel, _ROW.as_pointer())
            both = [builder.bitcast(new, _ROW), builder.load(target, align=4)]
            builder.store(builder.call(nearer, both), target, align=4)
            pixel = builder.gep(pixel, [stride])

    return types.void(address, width, figures), generate


def _depths(builder: Any, left: Any, top: Any, *shape: Any) -> Any:
    """Code for the depth of each pixel of a tile, or NaN outside the triangles."""
    s_u, s_v, t_u, t_v, d_s, d_t, d_scale, a_z, b_z, c_z, d_z = shape
    add, subtract, times = (
        functools.partial(operation, flags=["contract"])
        for operation in (builder.fadd, builder.fsub, builder.fmul)
    )

    def constant(values: Any) -> Any:
        return _PIXELS(np.broadcast_to(values, (TILE, TILE)).astype(float).ravel().tolist())

    u, v = add(left, constant(range(TILE))), add(top, constant(np.c_[:TILE]))
    s, t = add(times(u, s_u), times(v, s_v)), add(times(u, t_u), times(v, t_v))
    # The shares of b, c and d in each pixel; d has one only past the diagonal s + t = 1.
    d = times(subtract(add(s, t), constant(1)), d_scale)
    d = builder.select(builder.fcmp_ordered(">", d, constant(0)), d, constant(0))
    b, c = subtract(s, times(d, d_s)), subtract(t, times(d, d_t))
    depth = add(times(b, b_z), add(times(c, c_z), add(times(d, d_z), a_z)))
    is_inside = builder.fcmp_ordered("<=", add(add(b, c), d), constant(ONE + _SLACK))
    for share in b, c:
        is_inside = builder.and_(is_inside, builder.fcmp_ordered(">=", share, constant(-_SLACK)))
    return builder.select(is_inside, depth, constant(np.nan))


def _pick(builder: Any, vector: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INTEGER, len(lanes))(lanes))
