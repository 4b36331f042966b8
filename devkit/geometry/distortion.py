"""The five-term lens model, on normalised coordinates (x/z, y/z)."""

import functools
from typing import Any, NamedTuple, TypeVar

import numpy as np

from devkit.geometry.arrays import Floats

_WIDEST_ANGLE = np.radians(89.9)
_NEWTON_STEPS = 30
_TOLERANCE = 1e-11

_Coordinate = TypeVar("_Coordinate", bound=Any)


class Distortion(NamedTuple):
    """Radial and tangential distortion, in OpenCV's order.

    The polynomial turns back on itself far from the axis, where it would bring points from
    outside the view into the image. Points beyond that `reach` have no pixel.
    """

    k1: float = 0.0
    k2: float = 0.0
    p1: float = 0.0
    p2: float = 0.0
    k3: float = 0.0

    @property
    def reach(self) -> float:
        """Radius of the disc of ideal points in which nothing folds."""
        return _one_to_one_radius(self)

    def curvature(self, reach: float) -> float:
        """A bound on the second derivative along any line within a disc of ideal points."""
        r = np.linspace(0, reach, 256)
        radial = r * (6 * self.k1 + r**2 * (20 * self.k2 + r**2 * 42 * self.k3))
        sideways = r * (2 * self.k1 + r**2 * (4 * self.k2 + r**2 * 6 * self.k3))
        return float(np.max(np.abs(radial) + 2 * np.abs(sideways)) + 6 * np.hypot(self.p1, self.p2))

    def remove(self, x: Floats, y: Floats) -> tuple[Floats, Floats]:
        """The ideal points that the lens puts at (x, y)."""
        if not any(self):
            return x, y
        # Invert the radial terms by table, then all five by Newton's method.
        limit = self.reach
        radii = np.tan(np.linspace(1e-9, min(np.arctan(limit), _WIDEST_ANGLE), 4096))
        gains = self._gain(radii**2)
        scale = 1 / np.interp(np.hypot(x, y), radii * gains, gains)
        guess_x, guess_y = x * scale, y * scale
        for _ in range(_NEWTON_STEPS):
            found_x, found_y = polynomial(self, guess_x, guess_y)
            miss_x, miss_y = found_x - x, found_y - y
            miss = np.hypot(miss_x, miss_y)
            if not np.any(miss > _TOLERANCE):
                break
            xx, xy, yy = self._jacobian(guess_x, guess_y)
            guess_x = guess_x - (yy * miss_x - xy * miss_y) / (xx * yy - xy * xy)
            guess_y = guess_y - (xx * miss_y - xy * miss_x) / (xx * yy - xy * xy)
            # A step that leaves the disc where the model holds is drawn back to its rim.
            shrink = np.minimum(1, limit * (1 - 1e-9) / np.hypot(guess_x, guess_y))
            guess_x, guess_y = guess_x * shrink, guess_y * shrink
        solved = miss <= _TOLERANCE
        return np.where(solved, guess_x, np.nan), np.where(solved, guess_y, np.nan)

    def _gain(self, r2: Floats) -> Floats:
        return 1 + r2 * (self.k1 + r2 * (self.k2 + r2 * self.k3))

    def _jacobian(self, x: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
        """The three distinct entries of the symmetric derivative."""
        r2 = x * x + y * y
        gain, slope = self._gain(r2), 2 * self.k1 + r2 * (4 * self.k2 + r2 * 6 * self.k3)
        return (
            gain + slope * x * x + 6 * self.p2 * x + 2 * self.p1 * y,
            slope * x * y + 2 * self.p1 * x + 2 * self.p2 * y,
            gain + slope * y * y + 2 * self.p2 * x + 6 * self.p1 * y,
        )


def polynomial(
    lens: tuple[float, ...], x: _Coordinate, y: _Coordinate
) -> tuple[_Coordinate, _Coordinate]:
    """Where a lens puts the ideal points (x, y)."""
    (k1, k2, p1, p2, k3), r2 = lens, x * x + y * y
    # Without a literal, compiled code keeps single precision.
    stretch = r2 * (k1 + r2 * (k2 + r2 * k3)) + p2 * (x + x) + p1 * (y + y)
    return x + x * stretch + p2 * r2, y + y * stretch + p1 * r2


@functools.lru_cache
def _one_to_one_radius(lens: Distortion) -> float:
    """Radius of the disc in which the derivative is positive definite, so that nothing folds."""
    tangential = 6 * np.hypot(lens.p1, lens.p2)  # The most that p1 and p2 take from an eigenvalue.
    along = np.roots([7 * lens.k3, 0, 5 * lens.k2, 0, 3 * lens.k1, -tangential, 1])
    across = np.roots([lens.k3, 0, lens.k2, 0, lens.k1, -tangential, 1])
    roots = np.concatenate([along, across])
    return float(roots.real[(np.abs(roots.imag) < 1e-7) & (roots.real > 0)].min(initial=np.inf))
