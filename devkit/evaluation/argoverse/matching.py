"""CLEAR MOT's matching as py-motmetrics does it, which is how Argoverse defines its benchmark.

It differs from `metrics.clear` in that a track keeps its latest partner over any gap, and in that
only a miss, not an absence, breaks a track.
"""

import numpy as np

from devkit._compiled import compiled
from devkit.geometry.arrays import Floats, Ints, Mask
from devkit.metrics.assignment import match_frame
from devkit.metrics.clear import Events
from devkit.metrics.pairs import Pairs
from devkit.metrics.tracks import Tracks

_PRICELESS = 1e4  # Metres that a match is worth, where no closeness may outweigh one.


def match(tracks: Tracks, trades_matches: bool) -> tuple[Events, Pairs]:
    """What happened, and the matched pairs. The pairs' `similarity` is their distance."""
    pairs = tracks.pairs
    chosen = np.zeros(len(pairs.label), bool)
    edges = pairs.starts, pairs.label, pairs.result, pairs.similarity
    _choose(*edges, tracks.labels.track, tracks.results.track, trades_matches, chosen)
    matched = pairs.where(chosen)
    distance, partner = np.full(len(pairs.label_frame), np.nan), np.full(len(pairs.label_frame), -1)
    distance[matched.label] = matched.similarity
    partner[matched.label] = tracks.results.track[matched.result]

    rows = np.argsort(tracks.labels.track, kind="stable")
    hits = rows[partner[rows] >= 0]
    switched, resumed = np.zeros((2, len(rows)), bool)
    switched[hits[1:]] = (np.diff(tracks.labels.track[hits]) == 0) & (np.diff(partner[hits]) != 0)
    resumed[hits] = True
    resumed[rows[1:]] &= (np.diff(tracks.labels.track[rows]) != 0) | (partner[rows[:-1]] < 0)
    false = np.bincount(matched.result, minlength=len(pairs.result_frame)) == 0
    return Events(distance, switched, resumed, false), matched


@compiled
def _choose(
    starts: Ints,
    label: Ints,
    result: Ints,
    distance: Floats,
    label_track: Ints,
    result_track: Ints,
    trades_matches: bool,
    chosen: Mask,
) -> None:
    partner, weight = np.full(len(label_track), -1), np.zeros(len(label))
    has_label = np.zeros(len(label_track), np.bool_)
    has_result = np.zeros(len(result_track), np.bool_)
    assigned = np.zeros(len(label), np.bool_)
    for frame in range(starts.shape[1] - 1):
        pairs = range(starts[2, frame], starts[2, frame + 1])
        for pair in pairs:
            is_kept = partner[label_track[label[pair]]] == result_track[result[pair]]
            if is_kept and not has_result[result[pair]]:
                chosen[pair] = has_label[label[pair]] = has_result[result[pair]] = True
        farthest = 0.0
        for pair in pairs:
            weight[pair] = not (has_label[label[pair]] or has_result[result[pair]])
            farthest = max(farthest, weight[pair] * distance[pair])
        for pair in pairs:
            weight[pair] *= (2 * farthest + 1 if trades_matches else _PRICELESS) - distance[pair]
        match_frame(starts, frame, label, result, weight, assigned)
        for pair in pairs:
            if assigned[pair] and weight[pair] > 0:
                chosen[pair], partner[label_track[label[pair]]] = True, result_track[result[pair]]
