"""Numba, set up alike for every compiled loop. Slow to import, so import its users late."""

import contextlib
from collections.abc import Callable
from typing import TypeVar, cast

import numba
from numba.extending import register_jitable

_Function = TypeVar("_Function", bound=Callable[..., object])


def compiled(function: _Function) -> _Function:
    """Compile on first call and cache on disk. The GIL is released, so threads run in parallel."""
    kernel = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    with contextlib.suppress(RuntimeError):  # Nowhere to write: compile in each process.
        kernel.enable_caching()
    return cast(_Function, kernel)


def inner(function: _Function) -> _Function:
    """A function that only compiled ones call. With no way in from Python, it compiles sooner."""
    return cast(_Function, register_jitable(error_model="numpy")(function))


def inlined(function: _Function) -> _Function:
    """`inner`, for a small function in a hot loop. It may not make arrays.

    Counting references to its arguments would cost more than its own work.
    """
    register = register_jitable(error_model="numpy", forceinline=True, _nrt=False)
    return cast(_Function, register(function))
