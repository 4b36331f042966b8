"""Overlap of two boxes in each frame. Both sides are (N, 4) x, y, width and height, or NaN.

`geometry.overlap` would cost more to import than a whole benchmark takes to score.
"""

import numpy as np

from devkit.geometry.arrays import Floats, ratio


def exact_overlap(first: Floats, second: Floats) -> Floats:
    """(N,) IoU; 0 where either box is missing or has no area."""
    return _iou(_corners(first), _corners(second))


def pixel_overlap(
    first: Floats, second: Floats, size: tuple[int, int], degenerate: float
) -> Floats:
    """(N,) IoU as the VOT toolkit counts it, in whole pixels within an image's width and height.

    A pair that together spans at most one row or column gets `degenerate`.
    """
    ours, theirs = (_corners(one.astype(np.float32).round()) for one in (first, second))
    # A missing box covers nothing, yet its extent is the top left pixel.
    low = np.minimum(ours[:2], theirs[:2])
    high = np.maximum(ours[2:] + np.isnan(first[:, 0]), theirs[2:] + np.isnan(second[:, 0]))
    limit = np.array(size)[:, np.newaxis]
    is_thin = (high - low <= 1).any(axis=0)
    is_thin_inside = (np.minimum(high, limit) - np.maximum(low, 0) <= 1).any(axis=0)
    overlap = _iou(*(one.clip(0, np.vstack([limit, limit])) for one in (ours, theirs)))
    return np.select([is_thin, is_thin_inside], [degenerate, 0.0], overlap)


def _corners(xywh: Floats) -> Floats:
    """(4, N) left, top, right and bottom; all 0 for a missing box."""
    x, y, width, height = np.where(np.isnan(xywh), 0, xywh).T.astype(np.float64)
    return np.array([x, y, x + width, y + height])


def _iou(first: Floats, second: Floats) -> Floats:
    shared = _area(np.maximum(first[:2], second[:2]), np.minimum(first[2:], second[2:]))
    return ratio(shared, _area(first[:2], first[2:]) + _area(second[:2], second[2:]) - shared)


def _area(low: Floats, high: Floats) -> Floats:
    width, height = np.maximum(high - low, 0)
    return np.asarray(width * height)
