"""Re-identification after long occlusion (RALO), from the JRDB paper."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from devkit.baselines.appearance import likeness, unit_vectors
from devkit.baselines.matching import assign
from devkit.baselines.spaces import space_of
from devkit.geometry.arrays import Floats, Ints
from devkit.geometry.boxes import SameBoxes
from devkit.geometry.identities import connect
from devkit.geometry.overlap import giou
from devkit.geometry.tracks import track_numbers
from devkit.geometry.transform import Transform


@dataclass(frozen=True, kw_only=True)
class RaloSettings:
    """When a new track takes over the id of one that has ended.

    Attributes:
        pool_time: Seconds for which an ended track waits.
        min_likeness: Of their looks, where two people score 0 on average and one person 1.
        min_giou: Of the old track's last box with the new track's first.
    """

    pool_time: float = 8.0
    min_likeness: float = 0.55
    min_giou: float = -0.9


def ralo(
    tracks: SameBoxes,
    embeddings: ArrayLike,
    settings: RaloSettings | None = None,
    *,
    frame_rate: float = 15.0,
    odometry: Mapping[int, Transform] | None = None,
) -> SameBoxes:
    """A sequence's tracks, in which those who return have their old ids. Nothing else changes.

    Args:
        tracks: Any tracker's boxes, with `frame` and `track_id`. A negative id stays as it is.
        embeddings: (N, D) a row for each box.
        settings: The pool time and the thresholds.
        frame_rate: Frames a second.
        odometry: `world_from_ego` for every frame, if the robot moves.
    """
    settings, ids = settings or RaloSettings(), tracks.require("track_id").copy()
    vectors = unit_vectors(embeddings, len(tracks))
    if not (named := ids >= 0).any():
        return tracks
    boxes, vectors = tracks[named], vectors[named]
    frame, track = boxes.require("frame"), track_numbers(boxes)
    order, lengths = np.lexsort((frame, track)), np.bincount(track)
    first, last = boxes[order[lengths.cumsum() - lengths]], boxes[order[lengths.cumsum() - 1]]

    sums, counts = _sums(vectors, track)
    looks, same = sums / counts.clip(1)[:, None], _usual_cosine(sums, counts, otherwise=1)
    moment = np.unique(frame, return_inverse=True)[1]
    different = _usual_cosine(*_sums(vectors, moment), otherwise=0)

    candidates = []
    for new, old, nearness in _meetings(first, last, settings.pool_time * frame_rate, odometry):
        alike = likeness(looks[new] @ looks[old].T, same, different)
        agree = (alike > settings.min_likeness) & (nearness > settings.min_giou)
        rows, columns = np.nonzero(agree & np.outer(counts[new] > 0, counts[old] > 0))
        weight = alike - settings.min_likeness + nearness - settings.min_giou
        candidates.append((new[rows], old[columns], weight[rows, columns]))
    new, old, weight = map(np.concatenate, zip(*candidates, strict=True))
    forerunner = assign(new, old, weight, (len(first), len(last)))

    returned = np.flatnonzero(forerunner >= 0)
    person = connect(len(first), returned, forerunner[returned])
    earliest = np.empty_like(person)
    earliest[person[forerunner < 0]] = first.require("track_id")[forerunner < 0]
    ids[named] = earliest[person[track]]
    return tracks.replace(track_id=ids)


def _meetings(
    first: SameBoxes, last: SameBoxes, wait: float, odometry: Mapping[int, Transform] | None
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """For each frame with births: the new tracks, the tracks in the pool, and their GIoU."""
    starts, ends, poses = first.require("frame"), last.require("frame"), odometry or {}
    by_end = np.argsort(ends, kind="stable")
    places = np.vstack(
        [
            space_of(last, poses.get(frame)).states(last[ends == frame])
            for frame in np.unique(ends).tolist()
        ]
    )
    for frame in np.unique(starts).tolist():
        new = np.flatnonzero(starts == frame)
        pool = slice(*np.searchsorted(ends[by_end], [frame - wait, frame]))
        waiting = space_of(last, poses.get(frame)).boxes(places[pool])
        yield new, by_end[pool], giou(first[new], waiting)


def _sums(vectors: Floats, group: Ints) -> tuple[Floats, Ints]:
    """The sum of each group's unit vectors, and how many are known."""
    order, sizes = np.argsort(group, kind="stable"), np.bincount(group)
    sums = np.add.reduceat(vectors[order], sizes.cumsum() - sizes)
    return sums, np.bincount(group[vectors.any(axis=1)], minlength=len(sizes))


def _usual_cosine(sums: Floats, counts: Ints, otherwise: float) -> float:
    """The mean over all pairs of vectors that are in one group."""
    pairs = np.sum(counts * (counts - 1))
    return (
        float((np.square(sums, dtype=float).sum() - counts.sum()) / pairs) if pairs else otherwise
    )
