"""CLEAR MOT: MOTA, MOTP, identity switches and fragmentation."""

import math
from typing import NamedTuple

import numpy as np

from devkit._compiled import compiled
from devkit.geometry.arrays import Floats, Ints, Mask
from devkit.metrics.assignment import match_frame
from devkit.metrics.pairs import EPSILON
from devkit.metrics.tracks import Tracks

_LOYALTY = 1000.0  # Added to last frame's pairs, so that they are kept whenever they can be.


class Events(NamedTuple):
    """What happened to each label and result.

    Attributes:
        similarity: (N,) to the matched result; NaN for a miss.
        switched: (N,) matched to another track than at the label's latest match.
        resumed: (N,) matched, though not in the frame before.
        false: (M,) results without a match.
    """

    similarity: Floats
    switched: Mask
    resumed: Mask
    false: Mask


def match(tracks: Tracks, threshold: float, *, skip_empty_frames: bool = False) -> Events:
    """Match frame by frame, at a similarity of at least `threshold`.

    With `skip_empty_frames`, as in TrackEval, a frame with no labels or no results interrupts
    nothing.
    """
    pairs = tracks.pairs.where(tracks.pairs.similarity >= threshold - EPSILON)
    labels, results = len(pairs.label_frame), len(pairs.result_frame)
    similarity, false = np.full(labels, np.nan), np.ones(results, bool)
    switched, resumed = np.zeros((2, labels), bool)
    edges = pairs.starts, pairs.label, pairs.result, pairs.similarity
    ids = tracks.labels.track, tracks.results.track, len(tracks.labels.lengths)
    _follow(*edges, *ids, skip_empty_frames, similarity, switched, resumed, false)
    return Events(similarity, switched, resumed, false)


@compiled
def _follow(
    starts: Ints,
    label: Ints,
    result: Ints,
    similarity: Floats,
    label_track: Ints,
    result_track: Ints,
    label_tracks: int,
    skip_empty_frames: bool,
    matched_similarity: Floats,
    switched: Mask,
    resumed: Mask,
    false: Mask,
) -> None:
    weight, chosen = np.zeros(len(label)), np.zeros(len(label), np.bool_)
    partner, matched_at, now = np.full(label_tracks, -1), np.full(label_tracks, -1), 0
    for frame in range(starts.shape[1] - 1):
        has_both = (
            starts[0, frame] < starts[0, frame + 1] and starts[1, frame] < starts[1, frame + 1]
        )
        now += has_both or not skip_empty_frames
        for pair in range(starts[2, frame], starts[2, frame + 1]):
            track = label_track[label[pair]]
            kept = matched_at[track] == now - 1 and partner[track] == result_track[result[pair]]
            weight[pair] = similarity[pair] + _LOYALTY * kept
        match_frame(starts, frame, label, result, weight, chosen)
        for pair in range(starts[2, frame], starts[2, frame + 1]):
            if chosen[pair]:
                row = label[pair]
                track, other = label_track[row], result_track[result[pair]]
                matched_similarity[row], false[result[pair]] = similarity[pair], False
                switched[row] = partner[track] >= 0 and partner[track] != other
                resumed[row] = matched_at[track] != now - 1
                partner[track], matched_at[track] = other, now


class Clear(NamedTuple):
    """Counts that add up over sequences. `closeness` is the sum behind MOTP."""

    true: int
    missed: int
    false: int
    switches: int
    closeness: float
    fragments: int = 0
    mostly_tracked: int = 0
    partly_tracked: int = 0
    mostly_lost: int = 0
    frames: int = 0

    @classmethod
    def of_rows(cls, similarity: Floats, switched: Mask, false: Mask) -> "Clear":
        """The counts that any selection of `Events` has."""
        matched = similarity[~np.isnan(similarity)]
        missed = len(similarity) - len(matched)
        return cls(
            len(matched), missed, int(false.sum()), int(switched.sum()), float(matched.sum())
        )

    @classmethod
    def of(cls, tracks: Tracks, events: Events) -> "Clear":
        """All counts of a sequence."""
        track, lengths = tracks.labels.track, tracks.labels.lengths
        share = np.bincount(track, ~np.isnan(events.similarity), len(lengths)) / lengths
        return cls.of_rows(events.similarity, events.switched, events.false)._replace(
            fragments=int(events.resumed.sum() - np.count_nonzero(share)),
            mostly_tracked=int(np.sum(share > 0.8)),
            partly_tracked=int(np.sum((share >= 0.2) & (share <= 0.8))),
            mostly_lost=int(np.sum(share < 0.2)),
            frames=tracks.pairs.frames,
        )

    def figures(self) -> dict[str, float]:
        """The ratios and counts under their usual names."""
        true, missed, false, switches = self[:4]
        labels = max(1, true + missed)
        tracks = max(1, self.mostly_tracked + self.partly_tracked + self.mostly_lost)
        return {
            "MOTA": (true - false - switches) / labels,
            "MOTP": self.closeness / max(1, true),
            "MODA": (true - false) / labels,
            "sMOTA": (self.closeness - false - switches) / labels,
            "MOTAL": (true - false - math.log10(max(1, switches))) / labels,
            "recall": true / labels,
            "precision": true / max(1, true + false),
            "F1": true / max(1, true + missed / 2 + false / 2),
            "TP": true,
            "FP": false,
            "FN": missed,
            "IDSW": switches,
            "Frag": self.fragments,
            "MT": self.mostly_tracked,
            "PT": self.partly_tracked,
            "ML": self.mostly_lost,
            "MTR": self.mostly_tracked / tracks,
            "PTR": self.partly_tracked / tracks,
            "MLR": self.mostly_lost / tracks,
            "FP_per_frame": false / max(1, self.frames),
        }
