"""The colour of a ray on a sunny day."""

import math

import numpy as np

from devkit._compiled import compiled, inner
from devkit.geometry.arrays import Floats, Image, Ints
from devkit.synthetic.raycast import cast, sunlight
from devkit.synthetic.solids import Solids

SUN = (-0.6, 0.36, math.sqrt(1 - 0.6**2 - 0.36**2))
"""Unit vector towards the sun."""

_SUNSHINE, _SKYLIGHT, _GROUNDLIGHT = (0.8, 0.7, 0.52), (0.46, 0.52, 0.64), (0.78, 0.7, 0.6)
_HORIZON, _ZENITH = (0.84, 0.91, 0.96), (0.25, 0.52, 0.88)


def look(solids: Solids, origin: Floats, directions: Floats) -> Image:
    """(N, 3) RGB seen along (..., 3) directions."""
    hits = cast(solids, origin, directions)
    colors = np.empty(hits.point.shape, np.uint8)
    _paint(solids, *hits, sunlight(solids, hits, SUN), colors)
    return colors


@compiled
def _paint(
    solids: Solids,
    rows: Ints,
    distances: Floats,
    points: Floats,
    normals: Floats,
    sunshine: Floats,
    out: Image,
) -> None:
    for at in range(len(rows)):
        x, y, z = points[at, 0], points[at, 1], points[at, 2]
        if rows[at] < 0:
            blue = min(2.2 * max(z, 0.0), 1.0) * (1 - _cloud(x, y, z))
            for c in range(3):
                out[at, c] = 255 * (_HORIZON[c] + blue * (_ZENITH[c] - _HORIZON[c]))
            continue
        solid, up = solids[rows[at]], 0.5 + 0.5 * normals[at, 2]
        tint = _paving(x / solid.tile, y / solid.tile, distances[at]) if solid.tile else 1.0
        haze = distances[at] / (distances[at] + 250)
        for c in range(3):
            light = sunshine[at] * _SUNSHINE[c] + up * _SKYLIGHT[c] + (1 - up) * _GROUNDLIGHT[c]
            color = solid.color[c] * tint * math.sqrt(light)  # The root stands in for gamma.
            out[at, c] = 255 * min(color + haze * (_HORIZON[c] - color), 1.0)


@inner
def _cloud(x: float, y: float, z: float) -> float:
    """Cover from 0 to 1 in a direction: a few waves on a ceiling."""
    u, v = x / (abs(z) + 0.2), y / (abs(z) + 0.2)
    billow = math.sin(2.9 * u + 1.5 * math.sin(2.3 * v)) * math.sin(3.1 * v + 1.1 * u)
    cover = min(max(1.3 * billow + 0.2 * math.sin(13 * u) * math.sin(11 * v) - 0.3, 0.0), 1.0)
    return cover * cover * (3 - 2 * cover)


@inner
def _paving(u: float, v: float, distance: float) -> float:
    """Brightness of uneven slabs of side 1, with dark bands, and joints that fade far away."""
    column, row = math.floor(u), math.floor(v)
    shade = (column * column * 37 + row * row * 59 + column * row * 17 + column * 7) % 23 / 23
    band = 0.1 if column % 8 == 4 or row % 8 == 4 else 0.0
    to_joint = 0.5 - max(abs(u - column - 0.5), abs(v - row - 0.5))
    joint = max(1 - to_joint / (0.012 + 0.006 * distance), 0.0) / (3 + 0.6 * distance)
    return 1 - 0.07 * shade - band - joint
