"""Overlap of two boxes in each frame. Both sides are (N, 4) x, y, width and height, or NaN.

`geometry.overlap` would cost more to import than a whole benchmark takes to score.
"""

import numpy as np

from devkit.geometry.arrays import Array, Floats, ratio


def exact_overlap(first: Floats, second: Floats) -> Floats:
    """(N,) IoU; 0 where either box is missing or has no area."""
    return _iou(_corners(np.nan_to_num(first)), _corners(np.nan_to_num(second)))


def pixel_overlap(
    first: Floats, second: Floats, size: tuple[int, int], degenerate: float
) -> Floats:
    """(N,) IoU as the VOT toolkit counts it, in whole pixels within an image's width and height.

    A pair that together spans at most one row or column gets `degenerate`.
    """
    boxes = np.stack([first, second])
    corners = _corners(np.nan_to_num(boxes).astype(np.float32).round().astype(np.int64))
    # A missing box covers nothing, yet its extent is the top left pixel.
    extents = np.where(np.isnan(boxes), [0, 0, 1, 1], corners)
    low, high = extents[..., :2].min(axis=0), extents[..., 2:].max(axis=0)
    is_thin = (high - low <= 1).any(axis=1)
    is_thin_inside = (np.minimum(high, size) - np.maximum(low, 0) <= 1).any(axis=1)
    overlap = _iou(*corners.clip(0, [*size, *size]))
    return np.select([is_thin, is_thin_inside], [degenerate, 0.0], overlap)


def _corners(xywh: Array) -> Array:
    return np.concatenate([xywh[..., :2], xywh[..., :2] + xywh[..., 2:]], axis=-1)


def _iou(first: Array, second: Array) -> Floats:
    low, high = np.maximum(first[:, :2], second[:, :2]), np.minimum(first[:, 2:], second[:, 2:])
    shared = _area(low, high)
    total = _area(first[:, :2], first[:, 2:]) + _area(second[:, :2], second[:, 2:])
    return ratio(shared, total - shared)


def _area(low: Array, high: Array) -> Array:
    width, height = np.maximum(high - low, 0).T
    return np.asarray(width * height)
