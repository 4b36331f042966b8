"""The stitcher's inner loop.

A pixel is held as one 32-bit word, so that its channels are mixed together. Fetching, mixing and
storing are separate loops because the compiler vectorises the last two only then: 4× faster.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from devkit._compiled import compiled
from devkit.geometry.arrays import Array, Image

_BLOCK = 64  # Short enough that the processor fetches the next block while it mixes this one.
_ROWS_AHEAD = 3


def pixel_pairs(image: Image) -> tuple[Array, Array]:
    """Two views of an image, indexed by byte: a pixel with the next one, and the two below them.

    Each entry is eight bytes. The lower ones start two bytes early, to end within the image.
    """
    pixels = np.ascontiguousarray(image)
    words: Array = np.ndarray(pixels.size - 7, np.uint64, pixels.data.toreadonly(), strides=(1,))
    return words, words[pixels.strides[0] - 2 :]


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(_: object, address: Any) -> Any:
    """Start loading an address, which need not be valid, into the cache.

    A panorama row is a curve in each image, which the processor cannot foresee. This saves a third.
    """

    def generate(_context: object, builder: Any, _signature: object, arguments: Any) -> None:
        pointer, integer = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, integer, integer, integer])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        for_reading, keep_near, as_data = integer(0), integer(2), integer(1)
        where = builder.inttoptr(arguments[0], pointer)
        builder.call(prefetch, [where, for_reading, keep_near, as_data])

    return types.void(address), generate


@compiled
def _mix(first: np.uint32, second: np.uint32, fraction: int) -> np.uint32:
    """The colour `fraction`/255 of the way from `first` to `second`, rounded."""
    share = np.uint32(fraction + (fraction >> 7))
    rest, lanes, half = np.uint32(256 - share), np.uint32(0x00FF00FF), np.uint32(0x00800080)
    red_blue = np.uint32((first & lanes) * rest + (second & lanes) * share + half)
    green = np.uint32((first >> 8 & 0xFF) * rest + (second >> 8 & 0xFF) * share + half)
    return np.uint32(red_blue >> 8 & lanes | green & 0xFF00)


@compiled
def _between(pair: np.uint64, fraction: int) -> np.uint32:
    return _mix(np.uint32(pair), np.uint32(pair >> 24), fraction)


@compiled
def paint(
    images: tuple[tuple[Array, Array], ...],
    patches: Array,
    offset: Array,
    right: Array,
    down: Array,
    opacity: Array,
    band: Array,
) -> None:
    """Fill (rows, 3 · width) bytes of the panorama from `pixel_pairs` and the band's `Tables`."""
    upper, lower = np.empty(_BLOCK, np.uint64), np.empty(_BLOCK, np.uint64)
    canvas = np.empty(band.shape[1] // 3, np.uint32)
    for row in range(len(band)):
        canvas[:] = 0
        first = 0
        for patch in range(len(patches)):
            pairs, pairs_below = images[patches[patch, 0]]
            ahead = _ROWS_AHEAD * (len(pairs) - len(pairs_below))
            for start in range(patches[patch, 1], patches[patch, 2], _BLOCK):
                count = min(_BLOCK, patches[patch, 2] - start)
                for step in range(0, count, 16):
                    _prefetch(pairs.ctypes.data + offset[row, first + step] + ahead)
                for step in range(count):
                    byte = offset[row, np.uint64(first + step)]  # Unsigned: no test for negatives.
                    upper[step], lower[step] = pairs[byte], pairs_below[byte]
                for step in range(count):
                    at, column = np.uint64(first + step), np.uint64(start + step)
                    top = _between(upper[step], right[row, at])
                    bottom = _between(lower[step] >> 16, right[row, at])
                    colour = _mix(top, bottom, down[row, at])
                    canvas[column] = _mix(canvas[column], colour, opacity[row, at])
                first += count

        channels = band[row]
        for pixel in range(len(canvas)):
            for channel in range(3):
                channels[3 * pixel + channel] = canvas[pixel] >> 8 * channel
