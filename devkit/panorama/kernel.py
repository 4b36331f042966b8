"""The stitcher's inner loop.

A pixel is held as one 32-bit word, so that its channels are mixed together. Fetching, mixing and
storing are separate loops because the compiler vectorises the last two only then: 4× faster.
"""

import numpy as np

from devkit._compiled import compiled
from devkit.geometry.arrays import Array, Image
from devkit.panorama.tables import Tables


def paint(stack: Image, tables: Tables, band: Image) -> None:
    """Fill a (rows, width, 3) band of the panorama from the C-contiguous stacked images."""
    # The eight bytes that start at a pixel hold its right-hand neighbour too.
    pairs: Array = np.ndarray(stack.size - 7, np.uint64, stack.data, strides=(1,))
    _paint(pairs, pairs[stack.strides[1] :], *tables, band.reshape(len(band), -1))


@compiled
def _mix(first: np.uint32, second: np.uint32, fraction: int) -> np.uint32:
    """The colour `fraction`/255 of the way from `first` to `second`, rounded."""
    share = np.uint32(fraction + (fraction >> 7))
    rest, lanes, half = np.uint32(256 - share), np.uint32(0x00FF00FF), np.uint32(0x00800080)
    one, other = np.uint32(first), np.uint32(second)
    red_blue = np.uint32((one & lanes) * rest + (other & lanes) * share + half)
    green = np.uint32((one >> 8 & 0xFF) * rest + (other >> 8 & 0xFF) * share + half)
    return np.uint32(red_blue >> 8 & lanes | green & 0xFF00)


@compiled
def _paint(
    pairs: Array,
    pairs_below: Array,
    spans: Array,
    offset: Array,
    right: Array,
    down: Array,
    opacity: Array,
    band: Array,
) -> None:
    upper, lower = np.empty(offset.shape[1], np.uint64), np.empty(offset.shape[1], np.uint64)
    canvas = np.empty(band.shape[1] // 3, np.uint32)
    for row in range(len(band)):
        for sample in range(len(upper)):
            upper[sample] = pairs[offset[row, sample]]
            lower[sample] = pairs_below[offset[row, sample]]

        canvas[:] = 0
        first = 0
        for patch in range(len(spans)):
            pixels = canvas[spans[patch, 0] : spans[patch, 1]]
            for column in range(len(pixels)):
                at = np.uint64(first + column)  # Unsigned, so there is no test for a negative.
                top = _mix(upper[at], upper[at] >> 24, right[row, at])
                bottom = _mix(lower[at], lower[at] >> 24, right[row, at])
                colour = _mix(top, bottom, down[row, at])
                pixels[column] = _mix(pixels[column], colour, opacity[row, at])
            first += len(pixels)

        channels = band[row]
        for column in range(len(canvas)):
            for channel in range(3):
                channels[3 * column + channel] = canvas[column] >> 8 * channel
