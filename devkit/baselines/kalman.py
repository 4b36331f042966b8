"""A constant-velocity Kalman filter for many tracks at once."""

import numpy as np
from numpy.typing import ArrayLike

from devkit._compiled import compiled
from devkit.geometry.arrays import Floats, Ints, Mask


class Kalman:
    """One row for each track and one column for each measured axis, in any units.

    Noise is independent between axes, so each has its own 2×2 covariance and no matrix is
    inverted. Every spread is a standard deviation that broadcasts to (rows, axes). An axis with no
    `speed` and no `acceleration`, such as a size, keeps a velocity of 0.
    """

    def __init__(self, axes: int) -> None:
        # Position, velocity, the position's variance, their covariance, the velocity's variance.
        self._state = np.zeros((5, 0, axes))

    def __len__(self) -> int:
        return len(self.position)

    @property
    def position(self) -> Floats:
        """(N, axes) estimates. Writing to this view moves the tracks."""
        return np.asarray(self._state[0])

    @property
    def velocity(self) -> Floats:
        """(N, axes) units a second; also a view."""
        return np.asarray(self._state[1])

    @property
    def variance(self) -> Floats:
        """(N, axes) of the position."""
        return np.asarray(self._state[2])

    def add(self, measured: Floats, noise: ArrayLike, speed: ArrayLike) -> None:
        """Start tracks at (M, axes) positions, at rest give or take `speed`. They come last."""
        born = np.zeros((5, *measured.shape))
        born[0], born[2], born[4] = measured, np.square(noise), np.square(speed)
        self._state = np.concatenate([self._state, born], axis=1)

    def keep(self, rows: Ints | Mask) -> None:
        """Drop every other track."""
        self._state = np.ascontiguousarray(self._state[:, rows])

    def predict(self, seconds: float, acceleration: ArrayLike, drift: ArrayLike = 0.0) -> None:
        """Move every track on. Two short steps give the same as one long one.

        Args:
            seconds: Time since the last prediction.
            acceleration: How far the velocity wanders in one second.
            drift: How far the position wanders in one second, apart from that.
        """
        _predict(self._state, float(seconds), _variances(acceleration), _variances(drift))

    def update(self, rows: Ints, measured: Floats, noise: ArrayLike) -> None:
        """Correct (M,) distinct tracks by (M, axes) positions, or one by (axes,).

        Infinite noise skips an axis.
        """
        _update(self._state, rows, np.atleast_2d(measured), _variances(noise))


def _variances(spread: ArrayLike) -> Floats:
    return np.array(np.square(spread), float, ndmin=2)


@compiled
def _predict(state: Floats, seconds: float, acceleration: Floats, drift: Floats) -> None:
    shape = state[0].shape
    acceleration, drift = np.broadcast_to(acceleration, shape), np.broadcast_to(drift, shape)
    for row, axis in np.ndindex(shape):
        _, velocity, _, covariance, velocity_variance = cell = state[:, row, axis]
        gained = acceleration[row, axis] * seconds
        growth = 2 * covariance + seconds * (velocity_variance + gained / 3) + drift[row, axis]
        cell[0] += seconds * velocity
        cell[2] += seconds * growth
        cell[3] += seconds * (velocity_variance + gained / 2)
        cell[4] += gained


@compiled
def _update(state: Floats, rows: Ints, measured: Floats, noise: Floats) -> None:
    noise = np.broadcast_to(noise, measured.shape)
    for at, axis in np.ndindex(measured.shape):
        position, _, variance, covariance, _ = cell = state[:, rows[at], axis]
        total, surprise = variance + noise[at, axis], measured[at, axis] - position
        cell[0] += variance / total * surprise
        cell[1] += covariance / total * surprise
        cell[2] *= 1 - variance / total
        cell[3] *= 1 - variance / total
        cell[4] -= covariance / total * covariance
