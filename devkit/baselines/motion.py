"""Where tracks are and where they are going, in 2D or in 3D."""

from dataclasses import astuple, dataclass
from typing import Any, Generic

import numpy as np

from devkit._compiled import compiled
from devkit.baselines.kalman import Kalman
from devkit.baselines.spaces import Space, space_of
from devkit.geometry.arrays import Floats, Ints, Mask
from devkit.geometry.boxes import SameBoxes
from devkit.geometry.transform import Transform


@dataclass(frozen=True, kw_only=True)
class Dynamics:
    """How people move and how well they are detected, as a standard deviation for each axis.

    In 2D the axes are the centre's x and y, width and height, in heights of the box. In 3D they
    are x, y, z, length, width and height in metres, and yaw in radians.

    Attributes:
        noise: Of a detection.
        speed: Of someone first seen, each second.
        acceleration: How far the velocity wanders in one second.
        drift: How far the position wanders in one second, apart from that.
        margin: Deviations of its position by which a prediction is widened before it is compared.
    """

    noise: tuple[float, ...]
    speed: tuple[float, ...]
    acceleration: tuple[float, ...]
    drift: tuple[float, ...]
    margin: float


PEOPLE_2D = Dynamics(
    noise=(0.02, 0.02, 0.02, 0.03),
    speed=(0.7, 0, 0, 0),
    acceleration=(0.8, 0, 0, 0),
    drift=(0.15, 0.08, 0.15, 0.15),
    margin=1.0,
)
PEOPLE_3D = Dynamics(
    noise=(0.05, 0.05, 0.05, 0.05, 0.05, 0.05, 0.15),
    speed=(1, 1, 0, 0, 0, 0, 0),
    acceleration=(0.5, 0.5, 0, 0, 0, 0, 0),
    drift=(0.2, 0.2, 0.15, 0.05, 0.05, 0.05, 1.5),
    margin=1.0,
)


class Motion(Generic[SameBoxes]):
    """A filter for those of a tracker's tracks that have been seen with one kind of box.

    Attributes:
        track: (N,) the tracker's row for each row here.
        unseen: (N,) seconds since each had a detection.
        source_row: (N,) the detection that each has in this frame, or −1.
    """

    _space: Space[SameBoxes]
    _measured: Floats

    def __init__(self, dynamics: Dynamics) -> None:
        *spreads, self._margin = astuple(dynamics)
        self._noise, self._speed, self._acceleration, self._drift = np.array(spreads, float)
        self._kalman = Kalman(len(self._noise))
        self.track: Ints = np.zeros(0, int)
        self.source_row: Ints = np.zeros(0, int)
        self.unseen: Floats = np.zeros(0)

    def predict(
        self, seconds: float, detections: SameBoxes, world_from_ego: Transform | None, tracks: int
    ) -> Floats:
        """Move on to a frame. Returns the (tracks, detections) IoU; 0 for a track not here."""
        kalman, space = self._kalman, space_of(detections, world_from_ego)
        self._space, self._measured = space, space.states(detections)
        unit = space.unit(kalman.position)
        kalman.predict(seconds, self._acceleration * unit, self._drift * unit)
        self.unseen += seconds
        margin = self._margin * np.sqrt(kalman.variance)
        overlap = np.zeros((tracks, len(detections)))
        overlap[self.track] = space.overlap(kalman.position, margin, self._measured)
        return overlap

    def correct(self, source_row: Ints) -> None:
        """Give each of the tracker's tracks its detection, or −1. A track may be new here."""
        kalman, space = self._kalman, self._space
        rows, matched, born = _sort_out(self.track, source_row)
        measured = self._measured.take(matched, axis=0)
        space.unwrap(measured, kalman.position.take(rows, axis=0))
        kalman.update(rows, measured, self._noise * space.unit(measured))
        self.unseen[rows] = 0
        if len(born):
            unit = space.unit(first := self._measured[source_row[born]])
            kalman.add(first, self._noise * unit, self._speed * unit)
            self.track = np.concatenate([self.track, born])
            self.unseen = np.concatenate([self.unseen, np.zeros(len(born))])
        self.source_row = source_row[self.track]

    def keep(self, tracks: Mask, lifetime: float) -> None:
        """Follow the tracker in dropping its other tracks, and forget those long unseen here."""
        rows = tracks[self.track] & (self.unseen <= lifetime)
        self._kalman.keep(rows)
        self.track = (tracks.cumsum() - 1)[self.track[rows]]
        self.unseen, self.source_row = self.unseen[rows], self.source_row[rows]

    def boxes(self, rows: Ints, **columns: Any) -> SameBoxes:
        """The estimates of some rows, as the robot sees them now."""
        attributes = {"source_row": self.source_row[rows]}
        states = self._kalman.position.take(rows, axis=0)
        return self._space.boxes(states, attributes=attributes, **columns)


@compiled
def _sort_out(track: Ints, source_row: Ints) -> tuple[Ints, Ints, Ints]:
    """The rows that have a detection, their detections, and the tracks that have one but no row."""
    ours, others = source_row[track], source_row.copy()
    others[track] = -1
    rows = np.flatnonzero(ours >= 0)
    return rows, ours[rows], np.flatnonzero(others >= 0)
