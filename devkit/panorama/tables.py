"""Look-up tables: which camera pixels make each panorama pixel, and in what shares."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from devkit._cores import in_threads
from devkit.geometry.arrays import Array, Floats, Mask, runs
from devkit.geometry.camera import PinholeCamera
from devkit.geometry.cylinder import CylinderCamera, look_up, usable_slope

_BAND_PIXELS = 120_000
_SAMPLE_TYPES = np.uint32, np.uint8, np.uint8, np.uint8


class Tables(NamedTuple):
    """The samples of one band of rows: patches, one camera each, laid side by side.

    Painting the patches in order, each with its opacity, gives the cross-fade. Fractions run
    from 0 to 255.

    Attributes:
        patches: (P, 3) camera, first column and past-the-last column of each patch.
        offset: (rows, S) byte of each sample's top left pixel in its camera's image.
        right: (rows, S) fraction of the way to the next column.
        down: (rows, S) fraction of the way to the next row.
        opacity: (rows, S).
    """

    patches: Array
    offset: Array
    right: Array
    down: Array
    opacity: Array


@functools.lru_cache(maxsize=2)
def build_tables(cylinder: CylinderCamera) -> list[tuple[slice, Tables]]:
    """The tables of each band of rows. Small bands keep the working arrays in the CPU's cache."""
    # A point of the cylinder is one on its horizon plus a step along its axis.
    columns, rows = np.arange(cylinder.width), np.arange(cylinder.height)
    horizon = _surface(cylinder, columns, cylinder.cy)
    steps = _surface(cylinder, 0, rows) - horizon[0]
    band = max(1, _BAND_PIXELS // cylinder.width)
    bands = [slice(top, top + band) for top in range(0, cylinder.height, band)]
    tables = in_threads(lambda rows: _band_tables(cylinder.sources, horizon, steps[rows]), bands)
    return list(zip(bands, tables, strict=True))


def _surface(cylinder: CylinderCamera, u: ArrayLike, v: ArrayLike) -> Floats:
    pixels = np.column_stack(np.broadcast_arrays(u, v))
    return cylinder.unproject(pixels, cylinder.radius)[0].astype(np.float32)


def _band_tables(cameras: tuple[PinholeCamera, ...], horizon: Floats, steps: Floats) -> Tables:
    painted, slope = np.zeros((len(steps), len(horizon)), np.float32), usable_slope(cameras)
    patches, samples = [], [[np.empty((len(steps), 0), dtype) for dtype in _SAMPLE_TYPES]]
    for index, camera in enumerate(cameras):
        for span, uv, weight in _patches(camera, horizon, steps, slope):
            painted[:, span] += weight
            column, right = _pixel_and_fraction(uv[..., 0], camera.width)
            row, down = _pixel_and_fraction(uv[..., 1], camera.height)
            fractions = right, down, weight / np.maximum(painted[:, span], 1)
            as_bytes = ((fraction * 255 + 0.5).astype(np.uint8) for fraction in fractions)
            samples.append([(row * camera.width + column) * 3, *as_bytes])
            patches.append((index, span.start, span.stop))
    columns = map(np.hstack, zip(*samples, strict=True))
    return Tables(np.array(patches, np.int64).reshape(-1, 3), *columns)


def _pixel_and_fraction(position: Floats, size: int) -> tuple[Array, Floats]:
    """A pixel that has a next one, whatever the position, and the way from it to the next."""
    inside = np.fmin(position, size - 1).clip(0)  # NaN goes too; such a sample has no weight.
    pixel = np.minimum(np.floor(inside), size - 2)
    return pixel.astype(np.uint32), inside - pixel


def _patches(
    camera: PinholeCamera, horizon: Floats, steps: Floats, slope: float
) -> Iterator[tuple[slice, Floats, Floats]]:
    """Columns, (rows, columns, 2) pixels and weights of each stretch that a camera sees."""
    ahead = np.maximum(camera.depth(horizon + steps[0]), camera.depth(horizon + steps[-1])) > 0
    on_left = camera.camera_from_ego.apply(horizon)[:, 0] < 0
    for half in runs(ahead):
        uv, seen = look_up(camera, horizon[half] + steps[:, np.newaxis], slope)
        for span in runs(np.logical_or.reduce(seen)):
            weight = _fade(seen[:, span], on_left[half][span])
            yield slice(half.start + span.start, half.start + span.stop), uv[:, span], weight


def _fade(seen: Mask, on_left: Mask) -> Floats:
    """Weights that count the columns to the camera's edge, which is a linear cross-fade.

    The count also stops at the panorama's edges. The overlap on the seam therefore fades twice
    and has a step, as in the official panoramas.
    """
    from_left = seen.cumsum(axis=1, dtype=np.float32)
    from_right = from_left[:, -1:] - from_left + 1
    return np.where(on_left, from_left, from_right) * seen
