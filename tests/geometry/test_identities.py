import numpy as np

from devkit import Boxes2D
from devkit.geometry.identities import connect, reconcile


def ids_of(rows):
    frame, view, track_id, group = np.array(rows).T
    boxes = Boxes2D(np.zeros((len(rows), 4)), frame=frame, track_id=track_id)
    return reconcile(boxes, view, group)[0].tolist()


def test_chains_connect():
    assert connect(6, np.array([4, 1, 3]), np.array([3, 5, 5])).tolist() == [0, 1, 2, 1, 1, 1]


def test_ids_that_agree_between_views_are_kept():
    assert ids_of([(0, 0, 7, 0), (1, 0, 7, 1), (1, 1, 7, 1), (2, 1, 7, 3), (2, 0, 8, 4)]) == [
        7
    ] * 4 + [8]


def test_each_views_own_ids_are_joined_where_they_met():
    walker, other = [(0, 0, 1, 0), (1, 0, 1, 1), (1, 1, 2, 1), (2, 1, 2, 3)], [(0, 1, 1, 4)]
    *ours, theirs = ids_of(walker + other)
    assert len(set(ours)) == 1
    assert theirs not in ours


def test_a_chance_meeting_never_gives_one_frame_an_id_twice():
    ids = ids_of([(0, 0, 1, 0), (0, 1, 2, 0), (1, 0, 1, 2), (1, 1, 2, 3)])
    assert ids[0] == ids[1]
    assert ids[2] != ids[3]
