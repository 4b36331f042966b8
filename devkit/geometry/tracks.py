"""Relating the rows of tables by frame and track."""

from typing import NamedTuple

import numpy as np

from devkit.errors import InputError
from devkit.geometry.arrays import Ints, find
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.table import Annotations


class Joined(NamedTuple):
    """`boxes2d[i]` and `boxes3d[i]` are one person at one moment. The rest have no partner."""

    boxes2d: Boxes2D
    boxes3d: Boxes3D
    only2d: Boxes2D
    only3d: Boxes3D


def join_boxes(boxes2d: Boxes2D, boxes3d: Boxes3D) -> Joined:
    """Pair the 2D and 3D boxes of a frame or a sequence by `frame` and `track_id`."""
    partner = same_object(boxes2d, boxes3d)
    paired = partner >= 0
    unpaired = np.delete(np.arange(len(boxes3d)), partner[paired])
    return Joined(boxes2d[paired], boxes3d[partner[paired]], boxes2d[~paired], boxes3d[unpaired])


def object_numbers(*tables: Annotations) -> Ints:
    """For the rows of the tables in turn, a number that those of one frame and id share.

    It rises by frame. A row with no id has a number of its own.
    """
    ids = np.concatenate([table.require("track_id") for table in tables])
    frames = [table.frame for table in tables if table.frame is not None]
    if 0 < len(frames) < len(tables):
        raise InputError("only some of the tables have a frame column; add it with .replace()")
    return np.concatenate(frames) * len(ids) + _ranks(ids) if frames else _ranks(ids)


def track_numbers(table: Annotations) -> Ints:
    """(N,) the tracks, numbered from 0 in order of id. A row with no id is a track of its own."""
    return _ranks(table.require("track_id"))


def _ranks(ids: Ints) -> Ints:
    distinct, ranks = np.unique(ids[ids >= 0], return_inverse=True)
    numbers = len(distinct) + np.cumsum(ids < 0) - 1
    numbers[ids >= 0] = ranks
    return numbers


def same_object(table: Annotations, other: Annotations) -> Ints:
    """(N,) for each row of `table`, the row of `other` with its frame and track id, or −1."""
    if not (len(table) and len(other)):
        return np.full(len(table), -1)
    ours, theirs = np.split(object_numbers(table, other), [len(table)])
    return find(theirs, ours)
