"""Look-up tables: which camera pixels make each panorama pixel, and in what shares."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from devkit.geometry.arrays import Array, Floats, Mask, runs
from devkit.geometry.camera import CylinderCamera, PinholeCamera
from devkit.panorama.cylinder import look_up, usable_slope

_BAND_PIXELS = 120_000
_SAMPLE_TYPES = np.uint32, np.uint8, np.uint8, np.uint8


class Tables(NamedTuple):
    """The samples of one band of rows: patches, one camera each, laid side by side.

    Painting the patches in order, each with its opacity, gives the cross-fade. Fractions run
    from 0 to 255.

    Attributes:
        spans: (P, 2) first and past-the-last panorama column of each patch.
        offset: (rows, S) byte of each sample's top left pixel within the stacked images.
        right: (rows, S) fraction of the way to the next column.
        down: (rows, S) fraction of the way to the next row.
        opacity: (rows, S).
    """

    spans: Array
    offset: Array
    right: Array
    down: Array
    opacity: Array


def stack_shape(cameras: tuple[PinholeCamera, ...]) -> tuple[int, int, int, int]:
    """Shape of the array that holds all the images, and spare rows for reads past an edge."""
    height, width = np.max([(camera.height, camera.width) for camera in cameras], axis=0).tolist()
    return len(cameras), height + 2, width, 3


@functools.lru_cache(maxsize=2)
def build_tables(
    cameras: tuple[PinholeCamera, ...], cylinder: CylinderCamera
) -> list[tuple[slice, Tables]]:
    """The tables of each band of rows. Small bands keep the working arrays in the CPU's cache."""
    # A point of the cylinder is one on its horizon plus a step along its axis.
    columns, rows = np.arange(cylinder.width), np.arange(cylinder.height)
    horizon = _surface(cylinder, columns, cylinder.cy)
    steps = _surface(cylinder, 0, rows) - horizon[0]
    band = max(1, _BAND_PIXELS // cylinder.width)
    bands = [slice(top, top + band) for top in range(0, cylinder.height, band)]
    return [(rows, _band_tables(cameras, horizon, steps[rows])) for rows in bands]


def _surface(cylinder: CylinderCamera, u: ArrayLike, v: ArrayLike) -> Floats:
    pixels = np.column_stack(np.broadcast_arrays(u, v))
    return cylinder.unproject(pixels, cylinder.radius)[0].astype(np.float32)


def _band_tables(cameras: tuple[PinholeCamera, ...], horizon: Floats, steps: Floats) -> Tables:
    _, stack_height, stack_width, _ = stack_shape(cameras)
    painted = np.zeros((len(steps), len(horizon)), np.float32)
    spans, samples = [(0, 0)], [[np.empty((len(steps), 0), dtype) for dtype in _SAMPLE_TYPES]]
    for index, camera in enumerate(cameras):
        for span, uv, weight in _patches(camera, horizon, steps, usable_slope(cameras)):
            painted[:, span] += weight
            u, v = np.moveaxis(uv, -1, 0)
            column, row = u.astype(np.uint32), v.astype(np.uint32)
            offset = ((index * stack_height + row) * stack_width + column) * 3
            fractions = u - np.floor(u), v - np.floor(v), weight / np.maximum(painted[:, span], 1)
            spans.append((span.start, span.stop))
            samples.append([offset, *((part * 255 + 0.5).astype(np.uint8) for part in fractions)])
    return Tables(np.array(spans), *map(np.hstack, zip(*samples, strict=True)))


def _patches(
    camera: PinholeCamera, horizon: Floats, steps: Floats, slope: float
) -> Iterator[tuple[slice, Floats, Floats]]:
    """Columns, (rows, columns, 2) pixels and weights of each stretch that a camera sees."""
    ahead = np.maximum(camera.depth(horizon + steps[0]), camera.depth(horizon + steps[-1])) > 0
    on_left = camera.camera_from_ego.apply(horizon)[:, 0] < 0
    last_pixel = np.array([camera.width - 1, camera.height - 1], np.float32)
    for half in runs(ahead):
        uv, seen = look_up(camera, horizon[half] + steps[:, np.newaxis], slope)
        for span in runs(np.logical_or.reduce(seen)):
            weight = _fade(seen[:, span], on_left[half][span])
            # fmin takes NaN to the last pixel too; only samples without weight are NaN.
            pixels = np.fmin(uv[:, span], last_pixel).clip(0)
            yield slice(half.start + span.start, half.start + span.stop), pixels, weight


def _fade(seen: Mask, on_left: Mask) -> Floats:
    """Weights that count the columns to the camera's edge, which is a linear cross-fade.

    The count also stops at the panorama's edges. The overlap on the seam therefore fades twice
    and has a step, as in the official panoramas.
    """
    from_left = seen.cumsum(axis=1, dtype=np.float32)
    from_right = from_left[:, -1:] - from_left + 1
    return np.where(on_left, from_left, from_right) * seen
