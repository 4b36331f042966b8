"""Numba, set up alike for every compiled loop. Slow to import, so import its users late."""

import contextlib
from collections.abc import Callable
from typing import TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., object])


def compiled(function: _Function) -> _Function:
    """Compile on first call and cache on disk. The GIL is released, so threads run in parallel."""
    return _compile(function)


def inlined(function: _Function) -> _Function:
    """`compiled`, for a small function in an inner loop. It may not make arrays.

    Counting references to its arguments would cost more than its own work.
    """
    return _compile(function, forceinline=True, _nrt=False)


def _compile(function: _Function, **options: bool) -> _Function:
    kernel = numba.njit(function, nogil=True, error_model="numpy", **options)
    with contextlib.suppress(RuntimeError):  # Nowhere to write: compile in each process.
        kernel.enable_caching()
    return cast(_Function, kernel)
