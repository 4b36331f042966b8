"""Pairing sensors by time."""

import numpy as np
from numpy.typing import ArrayLike

from devkit.geometry.arrays import Ints


def nearest_in_time(times_ns: ArrayLike, candidates_ns: ArrayLike, tolerance_ns: int) -> Ints:
    """(N,) index of the candidate nearest each time, or −1 if none is within the tolerance.

    Candidates may be in any order. The earlier of two equally near ones wins.
    """
    times, candidates = np.asarray(times_ns, np.int64), np.asarray(candidates_ns, np.int64)
    if not len(candidates):
        return np.full(times.shape, -1)
    order = np.argsort(candidates, kind="stable")
    after = np.searchsorted(candidates, times, sorter=order)
    earlier, later = order[np.maximum(after - 1, 0)], order[np.minimum(after, len(order) - 1)]
    nearest = np.where(times - candidates[earlier] <= candidates[later] - times, earlier, later)
    return np.where(np.abs(candidates[nearest] - times) <= tolerance_ns, nearest, -1)
