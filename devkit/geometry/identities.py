"""Telling when two views of a scene show the same object, and giving it one id."""

from collections import defaultdict

import numpy as np

from devkit._compiled import compiled
from devkit.geometry.arrays import Ints
from devkit.geometry.table import Annotations
from devkit.geometry.tracks import object_numbers


@compiled
def connect(count: int, first: Ints, second: Ints) -> Ints:
    """(count,) for each row, the lowest row that a chain of pairs links it to."""
    root = np.arange(count)
    for pair in range(len(first)):
        one, other = first[pair], second[pair]
        while root[one] != one or root[other] != other:
            one, other = root[one], root[other]
        root[max(one, other)] = min(one, other)
    for row in range(count):
        root[row] = root[root[row]]
    return root


def reconcile(boxes: Annotations, view: Ints, group: Ints) -> tuple[Ints | None, Ints]:
    """(N,) track ids that hold across views, and (N,) groups, from groups found by position.

    Ids that already agree with nine in ten of the groups are trusted over them. Otherwise each
    view had its own tracker, and tracks are joined where they showed the same object.
    """
    if boxes.track_id is None:
        return None, group
    by_id = np.unique(object_numbers(boxes), return_inverse=True)[1]
    # A box without an id takes the best of its group's.
    ids = np.full(len(boxes), -1)
    np.maximum.at(ids, group, boxes.track_id)
    named = boxes.track_id >= 0
    by_both = group * len(boxes) + by_id
    repeats = [named.sum() - len(np.unique(one[named])) for one in (by_id, group, by_both)]
    if repeats[2] >= 0.9 * max(repeats):
        ids = np.where(named, boxes.track_id, ids[group])
        return ids, np.where(ids < 0, -1 - group, object_numbers(boxes.replace(track_id=ids)))
    frame = np.zeros(len(boxes), int) if boxes.frame is None else boxes.frame
    ranks = np.unique(boxes.track_id[named], return_inverse=True)[1]
    tracks = np.unique(ranks * (view.max() + 1) + view[named], return_inverse=True)[1]
    ids[:] = -1
    np.maximum.at(ids, group[named], _join_tracks(tracks, frame[named], group[named])[tracks])
    return ids[group], group


def _join_tracks(track: Ints, frame: Ints, group: Ints) -> Ints:
    """The new id of each track. The longest acquaintances go first, and none makes a duplicate."""
    places: defaultdict[int, dict[int, int]] = defaultdict(dict)
    for one, moment, place in zip(track.tolist(), frame.tolist(), group.tolist(), strict=True):
        places[one][moment] = place
    order = np.lexsort((track, group))
    linked = group[order][1:] == group[order][:-1]
    pairs = np.column_stack([track[order][:-1], track[order][1:]])[linked]
    pairs, meetings = np.unique(pairs, axis=0, return_counts=True)
    joined = np.arange(len(places))
    for pair in pairs[np.argsort(-meetings, kind="stable")]:
        ours, theirs = joined[pair].tolist()
        common = places[ours].keys() & places[theirs].keys()
        if ours != theirs and all(places[ours][at] == places[theirs][at] for at in common):
            places[ours] |= places.pop(theirs)
            joined[joined == theirs] = ours
    return joined
