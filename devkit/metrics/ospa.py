"""OSPA, the distance between two sets (order 1, cut-off 1), for boxes and for whole tracks."""

import numpy as np

from devkit._compiled import compiled
from devkit.geometry.arrays import Floats, Ints, ratio
from devkit.metrics.assignment import best_matching
from devkit.metrics.pairs import Pairs
from devkit.metrics.tracks import Tracks


def ospa(pairs: Pairs) -> Floats:
    """(frames, 3) OSPA with its cardinality and localisation parts; distance is 1 − similarity."""
    matched = pairs.where(best_matching(pairs))
    similarity = np.bincount(pairs.label_frame[matched.label], matched.similarity, pairs.frames)
    labels, results = np.diff(pairs.starts[:2])
    most, fewest = np.maximum(labels, results), np.minimum(labels, results)
    cardinality, localisation = ratio(most - fewest, most), ratio(fewest - similarity, most)
    return np.column_stack([cardinality + localisation, cardinality, localisation])


def ospa2(tracks: Tracks, *, over_span: bool = False) -> Floats:
    """(3,) OSPA(2) and its parts: the OSPA of tracks, whose distance is their mean over time.

    The mean is over the frames that hold either track, or with `over_span` over all frames from
    the first of those to the last. A frame that holds neither adds no distance.
    """
    if over_span:
        return np.asarray(ospa(_similarity_over_span(tracks))[0])
    label, result, link = tracks.links
    total = np.bincount(link, tracks.pairs.similarity, len(label))
    similarity = total / _frames_with_either(tracks, label, result)
    return np.asarray(ospa(tracks.as_one_frame(label, result, similarity))[0])


def _frames_with_either(tracks: Tracks, label: Ints, result: Ints) -> Ints:
    both = _frames_with_both(*tracks.labels.runs, *tracks.results.runs, label, result)
    return np.asarray(tracks.labels.lengths[label] + tracks.results.lengths[result] - both)


@compiled
def _frames_with_both(
    our_starts: Ints, our_runs: Ints, their_starts: Ints, their_runs: Ints, ours: Ints, theirs: Ints
) -> Ints:
    both = np.zeros(len(ours), np.int64)
    for pair in range(len(ours)):
        one, other = our_starts[ours[pair]], their_starts[theirs[pair]]
        while one < our_starts[ours[pair] + 1] and other < their_starts[theirs[pair] + 1]:
            stop = min(our_runs[one, 1], their_runs[other, 1])
            both[pair] += max(0, stop - max(our_runs[one, 0], their_runs[other, 0]))
            if our_runs[one, 1] == stop:
                one += 1
            else:
                other += 1
    return both


def _similarity_over_span(tracks: Tracks) -> Pairs:
    """Any two tracks with a gap between them are somewhat alike, so all pairs are looked at."""
    label, result, link = tracks.links
    total = np.bincount(link, tracks.pairs.similarity, len(label))
    our_spans, their_spans = tracks.labels.spans, tracks.results.spans
    everyone = np.arange(len(their_spans))
    # Some best matching uses only each label's nearest results, as many as there are labels.
    kept = min(len(our_spans), len(everyone))
    nearest = np.empty((len(our_spans), kept), np.int64)
    similarity = np.empty(nearest.shape)
    for track, (start, stop) in enumerate(our_spans):
        distance = 1.0 * _frames_with_either(tracks, np.full(len(everyone), track), everyone)
        links = slice(*np.searchsorted(label, [track, track + 1]))
        distance[result[links]] -= total[links]
        distance /= np.maximum(stop, their_spans[:, 1]) - np.minimum(start, their_spans[:, 0])
        nearest[track] = np.argsort(distance)[:kept]
        similarity[track] = 1 - distance[nearest[track]]
    labels = np.repeat(np.arange(len(our_spans)), kept)
    return tracks.as_one_frame(labels, nearest.ravel(), similarity.ravel())
