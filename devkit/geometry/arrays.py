"""Array types, and the few array helpers that NumPy lacks."""

from collections.abc import Callable, Hashable, Sequence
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


def wrap_angle(angle: ArrayLike) -> Floats:
    """The same angle within [−π, π]. One that is there already is returned bit for bit."""
    radians = np.asarray(angle, np.float64)
    return np.asarray(radians - 2 * np.pi * np.round(radians / (2 * np.pi)))


def runs(mask: Mask) -> list[slice]:
    """The unbroken stretches of True in a one-dimensional mask."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return [slice(start, stop) for start, stop in edges.reshape(-1, 2).tolist()]


def map_distinct(
    function: Callable[[_Value], object], values: Sequence[_Value], dtype: DTypeLike
) -> Array:
    """`function` of every value, calling it once for each distinct one."""
    results = {value: function(value) for value in set(values)}
    return np.fromiter(map(results.__getitem__, values), dtype, len(values))
