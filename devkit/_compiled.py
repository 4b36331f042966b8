"""Numba, set up alike for every compiled loop. Slow to import, so import its users late."""

import contextlib
from collections.abc import Callable
from typing import TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., object])


def compiled(function: _Function) -> _Function:
    """Compile on first call and cache on disk. The GIL is released, so threads run in parallel."""
    kernel = numba.njit(function, nogil=True, error_model="numpy")
    with contextlib.suppress(RuntimeError):  # Nowhere to write: compile in each process.
        kernel.enable_caching()
    return cast(_Function, kernel)
