"""Array types, and the few array helpers that NumPy lacks."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from devkit.errors import InputError

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Image: TypeAlias = NDArray[np.uint8]

_Value = TypeVar("_Value", bound=Hashable)


def coordinates(values: ArrayLike, width: int, name: str) -> Floats:
    """`values` as floats of shape (..., width). Single precision is kept; the rest is double."""
    array = np.asarray(values)
    if array.shape == (0,):
        array = array.reshape(0, width)
    if array.shape[-1:] != (width,):
        raise InputError(f"{name} must have shape (N, {width}), not {array.shape}")
    return array if array.dtype == np.float32 else array.astype(np.float64, copy=False)


def read_only(array: Array) -> Array:
    """The same array, locked so that it can be shared."""
    array.flags.writeable = False
    return array


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> Floats:
    """The quotient, or 0 where the denominator is 0."""
    above, below = np.broadcast_arrays(numerator, denominator)
    quotient = np.zeros(above.shape)
    np.divide(above, below, out=quotient, where=below != 0)
    return quotient


def wrap_angle(angle: ArrayLike) -> Floats:
    """The same angle within [−π, π]. One that is there already is returned bit for bit."""
    radians = np.asarray(angle, np.float64)
    return np.asarray(radians - 2 * np.pi * np.round(radians / (2 * np.pi)))


def runs(mask: Mask) -> list[slice]:
    """The unbroken stretches of True in a one-dimensional mask."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return [slice(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]


def ranges(starts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Runs of consecutive numbers, end to end: which run each is from, and the number."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) + (starts - counts.cumsum() + counts)[run]


def find(ids: Ints, wanted: Ints) -> Ints:
    """Where each of `wanted` first is among one or more `ids`, or −1."""
    order = np.argsort(ids, kind="stable")
    rows = order[np.searchsorted(ids[order], wanted).clip(max=len(ids) - 1)]
    return np.where(ids[rows] == wanted, rows, -1)


def repeats(*columns: Array) -> Mask:
    """(N,) True for each row that agrees with an earlier one in all these (N,) columns."""
    order = np.lexsort(columns)
    is_repeat = np.zeros(len(order), bool)
    is_repeat[order[1:]] = np.all([c[order[1:]] == c[order[:-1]] for c in columns], axis=0)
    return is_repeat


def factorize(values: Collection[_Value]) -> tuple[list[_Value], Ints]:
    """The distinct values in order of appearance, and the place of each value among them."""
    places: defaultdict[_Value, int] = defaultdict(itertools.count().__next__)
    codes = np.fromiter(map(places.__getitem__, values), np.intp, len(values))
    return list(places), codes


def map_distinct(
    function: Callable[[_Value], object], values: Collection[_Value], dtype: DTypeLike
) -> Array:
    """`function` of every value, calling it once for each distinct one."""
    distinct, codes = factorize(values)
    return np.fromiter(map(function, distinct), dtype)[codes]
