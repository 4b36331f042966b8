"""Pairing sensors by time."""

import numpy as np
from numpy.typing import ArrayLike

from devkit.errors import InputError
from devkit.geometry.arrays import Ints


def nanoseconds(times: ArrayLike) -> Ints:
    """Times as int64. Floats are refused: they are seconds, or have lost their last digits."""
    if (array := np.asarray(times)).size and array.dtype.kind not in "iu":
        raise InputError(f"times must be integer nanoseconds, not {array.dtype}")
    return array.astype(np.int64)


def nearest_in_time(times_ns: ArrayLike, candidates_ns: ArrayLike, tolerance_ns: int) -> Ints:
    """(N,) index of the candidate nearest each time, or −1 if none is within the tolerance.

    Candidates may be in any order. The earlier of two equally near ones wins.
    """
    times, candidates = nanoseconds(times_ns), nanoseconds(candidates_ns)
    if not len(candidates):
        return np.full(times.shape, -1)
    order = np.argsort(candidates, kind="stable")
    after = np.searchsorted(candidates, times, sorter=order)
    earlier, later = order[np.maximum(after - 1, 0)], order[np.minimum(after, len(order) - 1)]
    nearest = np.where(times - candidates[earlier] <= candidates[later] - times, earlier, later)
    return np.where(np.abs(candidates[nearest] - times) <= tolerance_ns, nearest, -1)
