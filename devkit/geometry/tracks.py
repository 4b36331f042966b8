"""Relating the rows of tables by frame and track."""

import numpy as np

from devkit.geometry.arrays import Ints
from devkit.geometry.table import Annotations


def same_object(table: Annotations, other: Annotations) -> Ints:
    """(N,) for each row of `table`, the row of `other` with its frame and track id, or −1."""
    if not len(other):
        return np.full(len(table), -1)
    tracks = np.concatenate([table.require("track_id"), other.require("track_id")])
    frames = np.concatenate([table.require("frame"), other.require("frame")])
    distinct, ranks = np.unique(tracks, return_inverse=True)
    ours, theirs = np.split(frames * len(distinct) + ranks, [len(table)])
    order = np.argsort(theirs, kind="stable")
    rows = order[np.searchsorted(theirs[order], ours).clip(max=len(order) - 1)]
    return np.where((theirs[rows] == ours) & (tracks[: len(table)] >= 0), rows, -1)
