"""The four attributes that CDTB computes from its boxes and depth.

Inputs have one row for each frame, NaN where the target is absent. Results are (N,) masks.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from devkit.geometry.arrays import Floats, Mask

_FAST = 0.3  # Of the target's size, from one frame to the next.
_CHANGE = 1.5
_REACH = 10  # Frames on either side.


def from_boxes(xywh: Floats) -> dict[str, Mask]:
    """The three that (N, 4) boxes give. Size is √(width · height); a step tags its later frame."""
    size = np.sqrt(xywh[:, 2] * xywh[:, 3])
    steps = np.hypot(*np.diff(xywh[:, :2] + xywh[:, 2:] / 2, axis=0).T)
    return {
        "fast-motion": np.append(False, steps >= _FAST * size[:-1]),
        "size-change": changes(size),
        "aspect-change": changes(xywh[:, 2] / xywh[:, 3]),
    }


def changes(values: Floats) -> Mask:
    """Within 10 frames either way, the largest value is over 1.5 times the smallest."""
    windows = sliding_window_view(np.pad(values, _REACH, constant_values=np.nan), 2 * _REACH + 1)
    largest, smallest = np.fmax.reduce(windows, axis=1), np.fmin.reduce(windows, axis=1)
    return np.asarray(~np.isnan(values) & (largest > _CHANGE * smallest))


def median_depth(depth: Floats, xywh: Floats) -> float:
    """Metres over the known pixels in one (4,) box, or NaN if it has none."""
    left, top, right, bottom = np.append(xywh[:2], xywh[:2] + xywh[2:]).round().clip(0).astype(int)
    inside = depth[top:bottom, left:right]
    known = inside[~np.isnan(inside)]
    return float(np.median(known)) if known.size else np.nan
