"""Hiding the joins of a panorama: even exposure, and optical flow against parallax ghosts."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import cv2
import numpy as np

from devkit._cores import in_threads
from devkit.geometry.arrays import Array, Floats, Image, Ints, Mask
from devkit.geometry.cylinder import CylinderCamera, look_up, usable_slope

_MARGIN = 8  # Columns of context for the flow, on either side of an overlap.


@dataclass(frozen=True)
class Overlap:
    """The strip of a panorama that two neighbouring sources share.

    Attributes:
        sources: Places of the left and the right one.
        columns: (w,) of the panorama; they may pass the seam.
        pixels: (2, height, w, 2) where each source has each pixel of the strip.
        seen: (2, height, w) whether it has it.
        share: (height, w) the right source's part in the blend, from 0 to 1 along each row.
    """

    sources: tuple[int, int]
    columns: Ints
    pixels: Floats
    seen: Mask
    share: Floats

    @functools.cached_property
    def both(self) -> Mask:
        """(height, w) the pixels that are covered twice."""
        return np.asarray(self.seen[0] & self.seen[1])

    @functools.cached_property
    def _grid(self) -> Floats:
        rows, columns = np.indices(self.share.shape, np.float32)
        return np.dstack([columns, rows])

    def views(self, images: Sequence[Image]) -> list[Array]:
        """The strip as each source shows it."""
        return [_sample(images[at], uv) for at, uv in zip(self.sources, self.pixels, strict=True)]

    def aligned(self, images: Sequence[Image]) -> list[Array]:
        """The two `views`, each moved towards the other as far as it has faded out."""
        left, right = (cv2.cvtColor(view, cv2.COLOR_RGB2GRAY) for view in self.views(images))
        left, right = np.where(self.seen[0], left, right), np.where(self.seen[1], right, left)
        flow, share = _flow(left, right), cv2.merge([self.share, self.share])
        # The flow belongs to the left view's pixels; carry it to where they will be.
        flow = _sample(flow, self._grid - share * flow)
        in_left = self._grid - share * flow
        places = in_left, in_left + flow
        return [
            _sample(images[at], _sample(uv, place))
            for at, uv, place in zip(self.sources, self.pixels, places, strict=True)
        ]

    def mend(self, images: Sequence[Image], panorama: Image) -> None:
        """Paint the doubly covered pixels anew."""
        left, right = self.aligned(images)
        blend = cv2.blendLinear(left, right, 1 - self.share, self.share)
        strip = panorama.take(self.columns, axis=1)
        panorama[:, self.columns] = cv2.copyTo(blend, self.both.view(np.uint8), strip)


@functools.lru_cache(maxsize=2)
def find_overlaps(panorama: CylinderCamera) -> list[Overlap]:
    """One for each pair of neighbouring sources that share pixels."""
    cameras, cylinder = panorama.sources, replace(panorama, sources=())
    ahead = [camera.unproject([camera.cx, camera.cy], 1e6)[0] for camera in cameras]
    middles, slope = cylinder.project(ahead)[0][:, 0].round().astype(int), usable_slope(cameras)

    def between(sources: tuple[int, int]) -> Overlap | None:
        first, last = middles[list(sources)]
        columns = first + np.arange((last - first) % panorama.width)
        grid = np.dstack(np.meshgrid(columns, np.arange(panorama.height)))
        points = cylinder.unproject(grid, cylinder.radius)[0].astype(np.float32)
        uv, seen = map(
            np.array, zip(*(look_up(cameras[at], points, slope) for at in sources), strict=True)
        )
        if not len(shared := np.flatnonzero(seen.all(axis=0).any(axis=0))):
            return None
        strip = slice(max(0, shared[0] - _MARGIN), shared[-1] + 1 + _MARGIN)
        uv, seen = np.nan_to_num(uv[:, :, strip]), seen[:, :, strip].copy()
        passed = seen.all(axis=0).cumsum(axis=1, dtype=np.float32)
        share = np.where(seen.all(axis=0), passed / (passed[:, -1:] + 1), seen[1])
        return Overlap(sources, columns[strip] % panorama.width, uv, seen, share)

    order = np.argsort(middles).tolist()
    found = in_threads(between, list(zip(order, order[1:] + order[:1], strict=True)))
    return [overlap for overlap in found if overlap]


def even_exposure(overlaps: Sequence[Overlap], images: Sequence[Image]) -> list[Image]:
    """The images, with each channel scaled so that the overlaps agree and the mean is kept."""
    differences, ratios = np.zeros((len(overlaps), len(images))), np.zeros((len(overlaps), 3))
    for row, overlap in enumerate(overlaps):
        left, right = (
            _sample(images[at], uv[::4, ::4])[overlap.both[::4, ::4]]
            for at, uv in zip(overlap.sources, overlap.pixels, strict=True)
        )
        unclipped = np.maximum(left, right) < 250
        differences[row, overlap.sources] = 1, -1
        left, right = (
            np.sum(side * unclipped, axis=0) + 10.0 * len(side) + 1 for side in (left, right)
        )
        ratios[row] = np.log(right / left)
    log_gains = np.linalg.lstsq(differences, ratios, rcond=None)[0].clip(-0.7, 0.7)
    level = np.linspace(0, 1, 256)[:, np.newaxis]
    # The gain fades out towards white, so that a clipped sky stays white.
    curves = 255 * level * np.exp(log_gains[:, np.newaxis] * (1 - level**8))
    tables = curves.round().clip(0, 255).astype(np.uint8)[:, np.newaxis]
    return [np.asarray(cv2.LUT(*pair), np.uint8) for pair in zip(images, tables, strict=True)]


def _flow(left: Array, right: Array) -> Array:
    """(height, w, 2) from each pixel of one grey strip to the same thing in the other."""
    if min(left.shape) < 24:  # Too small for the search's pyramid.
        return np.zeros((*left.shape, 2), np.float32)
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    search.setFinestScale(1)
    search.setVariationalRefinementIterations(1)
    return np.asarray(search.calc(left, right, cast(Any, None)))


def _sample(image: Array, uv: Array) -> Array:
    return cv2.remap(image, uv, cast(Any, None), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
