"""What the tracking metrics are given: pairs, and the track of every label and result."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from devkit.geometry.arrays import Floats, Ints
from devkit.metrics.pairs import Pairs


class Side:
    """The tracks of the labels, or of the results. An id occurs at most once in a frame.

    Attributes:
        track: (N,) the track of each row, numbered from 0 whatever the ids were.
        lengths: (T,) rows in each track.
    """

    def __init__(self, frame: Ints, ids: Ints) -> None:
        self._frame = frame
        _, self.track, self.lengths = np.unique(ids, return_inverse=True, return_counts=True)

    @cached_property
    def runs(self) -> tuple[Ints, Ints]:
        """(T + 1,) the first run of each track, and (R, 2) each run's first and end frames."""
        stride = int(self._frame.max(initial=0)) + 2
        places = np.sort(self.track * stride + self._frame)
        firsts = places[np.diff(places, prepend=-2) > 1]
        lasts = places[np.diff(places, append=np.iinfo(np.int64).max) > 1]
        starts = np.searchsorted(firsts // stride, np.arange(len(self.lengths) + 1))
        return starts, np.column_stack([firsts % stride, lasts % stride + 1])

    @property
    def spans(self) -> Ints:
        """(T, 2) each track's first frame, and the one after its last."""
        starts, runs = self.runs
        return np.column_stack([runs[starts[:-1], 0], runs[starts[1:] - 1, 1]])


@dataclass(frozen=True)
class Tracks:
    """One sequence of labels and a tracker's results."""

    pairs: Pairs
    labels: Side
    results: Side

    @classmethod
    def of(cls, pairs: Pairs, label_ids: Ints, result_ids: Ints) -> "Tracks":
        """From (N,) and (M,) track ids of any size."""
        return cls(pairs, Side(pairs.label_frame, label_ids), Side(pairs.result_frame, result_ids))

    @cached_property
    def links(self) -> tuple[Ints, Ints, Ints]:
        """The L pairs of tracks that meet: sorted label track, result track, and (P,) which."""
        stride = max(len(self.results.lengths), 1)
        keys = self.labels.track[self.pairs.label] * stride + self.results.track[self.pairs.result]
        distinct, link = np.unique(keys, return_inverse=True)
        return distinct // stride, distinct % stride, link

    def as_one_frame(self, label: Ints, result: Ints, similarity: Floats) -> Pairs:
        """Pairs of whole tracks, to be matched as if they were the boxes of one frame."""
        frames = (np.zeros(len(side.lengths), np.int64) for side in (self.labels, self.results))
        return Pairs(1, next(frames), next(frames), label, result, similarity)
