"""A small long-term RGB-D tracker: the worked example for `run_tracker`."""

from typing import NamedTuple

import cv2
import numpy as np

from devkit.errors import InputError
from devkit.geometry.arrays import Floats, Image, Ints, Mask, ratio

_LEVELS = 8  # Of each colour channel.
_SAMPLES = 32  # Across the first box; the frames are thinned to match.
_THICKNESS = 0.15  # Share of the target's depth within which a pixel may be part of it.
_LEAST_KNOWN = 0.1  # Share of the first box that must have a depth, for depth to be used.
_FOUND, _LOST = 0.6, 0.4  # Confidence at which the target is taken up, and given up.
_SEARCHED = 1.2 ** np.arange(-6, 7)  # Multiples of the first depth.


class _Sighting(NamedTuple):
    """The middle of the target's colours in thinned pixels, and metres to them."""

    center: Floats
    metres: float
    confidence: float


class RGBDTracker:
    """Follows the target's colours among the pixels at the target's depth.

    Whatever passes in front is at another depth, so it takes the confidence down instead of
    dragging the box away. Once the target is lost, every frame is searched whole, at each depth in
    turn. The box keeps its first shape and scales with depth. If the first box has no depth, the
    tracker goes by colour alone and the size is fixed.
    """

    def initialize(self, image: Image, depth: Floats | None, xywh: Floats) -> None:
        """Learn the target's depth, its colours, and how rare they are elsewhere."""
        if not image[_window(xywh[:2] + xywh[2:] / 2, xywh[2:])].size:
            raise InputError(f"the first box, {xywh.tolist()}, is outside the image; mend it")
        self._step = max(int(np.sqrt(xywh[2] * xywh[3]) / _SAMPLES), 1)
        corner, self._size = xywh.reshape(2, 2) / self._step
        center = corner + self._size / 2
        box = _window(center, self._size)
        colours, depths = self._thinned(image, depth)
        self._has_depth = depth is not None and np.mean(depths[box] > 0) >= _LEAST_KNOWN
        depths = depths if self._has_depth else np.ones(colours.shape)
        self._metres = _standing_out(depths[box], depths[_window(center, 2 * self._size)])

        is_target = _at_depth(depths, self._metres)
        self._histogram = _histogram(colours[box][is_target[box]])
        self._telling = ratio(self._histogram, _histogram(colours))
        evidence = self._telling[colours] * is_target
        self._fill, middle = evidence[box].sum() / self._size.prod(), _middle(evidence, box, center)
        self._anchor = (middle - corner) / self._size
        self._last: _Sighting | None = _Sighting(middle, self._metres, 1.0)

    def update(self, image: Image, depth: Floats | None) -> tuple[Floats | None, float]:
        """The box, or None while the target is lost, and a confidence from 0 to 1."""
        colours, depths = self._thinned(image, depth if self._has_depth else None)
        best = self._last and self._look(colours, depths, self._last.metres, self._last.center)
        if not best or best.confidence < _LOST:
            tried = self._metres * _SEARCHED if self._has_depth else [self._metres]
            sightings = (self._look(colours, depths, metres) for metres in tried)
            best = max(sightings, key=lambda sighting: sighting.confidence)
            if best.confidence < _FOUND:
                self._last = None
                return None, 0.0
        self._last, size = best, self._size_at(best.metres)
        return np.append(best.center - self._anchor * size, size) * self._step, best.confidence

    def _look(
        self, colours: Ints, depths: Floats, metres: float, near: Floats | None = None
    ) -> _Sighting:
        """The best place at one depth: within a box's diagonal of `near`, or else anywhere."""
        size, corner = self._size_at(metres), np.zeros(2)
        if near is not None:
            rows, columns = _window(near, size + 2 * np.hypot(*size))
            colours, depths = colours[rows, columns], depths[rows, columns]
            corner += columns.start, rows.start
        is_there = _at_depth(depths, metres)
        evidence = self._telling[colours] * is_there
        fill = cv2.blur(
            evidence, np.ceil(size).astype(int).tolist(), borderType=cv2.BORDER_CONSTANT
        )
        _, most, _, peak = cv2.minMaxLoc(fill)
        box = _window(center := np.add(peak, 0.5), size)
        histogram = _histogram(colours[box][is_there[box]])
        likeness = np.sqrt(_shares(histogram) * _shares(self._histogram)).sum()
        shown = np.clip(most / self._fill, 0, 1)
        return _Sighting(
            corner + _middle(evidence, box, center),
            _median(depths[box][evidence[box] > 0], metres),
            float(likeness * np.sqrt(shown)),
        )

    def _size_at(self, metres: float) -> Floats:
        return np.asarray(self._size * self._metres / metres)

    def _thinned(self, image: Image, depth: Floats | None) -> tuple[Ints, Floats]:
        """The colour's bin and the depth of one pixel in every `_step`; with no depth, all 1 m."""
        some = (slice(self._step // 2, None, self._step),) * 2
        red, green, blue = np.moveaxis(image[some] // (256 // _LEVELS), -1, 0).astype(np.intp)
        depths = np.ones(red.shape) if depth is None else depth[some]
        return (red * _LEVELS + green) * _LEVELS + blue, depths


def _window(center: Floats, size: Floats) -> tuple[slice, slice]:
    """The rows and columns that a box touches."""
    left, top = np.floor(center - size / 2).clip(0).astype(int)
    right, bottom = np.ceil(center + size / 2).clip(0).astype(int)
    return slice(top, bottom), slice(left, right)


def _middle(evidence: Floats, box: tuple[slice, slice], otherwise: Floats) -> Floats:
    """(2,) x and y of the centre of mass within a box."""
    moments = cv2.moments(evidence[box])
    if not (mass := moments["m00"]):
        return otherwise
    within = np.array([moments["m10"], moments["m01"]]) / mass + 0.5
    return np.asarray(np.add(within, (box[1].start, box[0].start)))


def _at_depth(depths: Floats, metres: float) -> Mask:
    return np.asarray(np.abs(depths - metres) <= _THICKNESS * metres)


def _standing_out(inside: Floats, around: Floats) -> float:
    """The depth that a box has most of, less what lies round it. Its median may be the backdrop."""
    tried = np.quantile(inside[inside > 0], np.linspace(0.05, 0.95, 10), method="lower").tolist()
    best = max(tried, key=lambda z: 2 * _at_depth(inside, z).sum() - _at_depth(around, z).sum())
    return _median(inside[_at_depth(inside, best)], best)


def _median(depths: Floats, otherwise: float) -> float:
    return float(np.median(depths)) if len(depths) else otherwise


def _histogram(colours: Ints) -> Floats:
    return np.bincount(colours.ravel(), minlength=_LEVELS**3).astype(np.float64)


def _shares(histogram: Floats) -> Floats:
    return ratio(histogram, histogram.sum())
