import numpy as np
import pytest

from devkit import Boxes2D, Boxes3D, Transform
from devkit.baselines.ralo import RaloSettings, ralo

BYSTANDER = 99, 0, 400, 20.0, 3


def renamed(*stays, common=0, **options):
    """The new id of each stay, which is an id, its first and last frame, an x and a person."""
    track, first, last, x, person = map(np.array, zip(*stays, BYSTANDER, strict=True))
    stay = np.repeat(np.arange(len(track)), last - first + 1)
    frame = np.concatenate(list(map(np.arange, first, last + 1)))
    center = np.outer(x[stay], [1, 0, 0])
    boxes = Boxes3D(center, (0.8, 0.5, 1.7), 0, frame=frame, track_id=track[stay])
    looks = np.vstack([np.eye(4) + common, np.zeros(4)])[person[stay]]
    result = ralo(boxes, looks, **options)
    assert np.array_equal(result.center, boxes.center)
    return result.track_id[np.searchsorted(stay, range(len(stays)))].tolist()


@pytest.mark.parametrize("common", [0, 10], ids=["orthogonal", "nearly parallel"])
def test_a_person_keeps_their_first_id_through_several_absences(common):
    stays = (7, 0, 9, 1, 0), (5, 0, 9, 2, 1), (3, 50, 59, 2, 0), (1, 99, 120, 3, 0)
    assert renamed(*stays, (2, 50, 59, 1, 2), common=common) == [7, 5, 7, 7, 2]


@pytest.mark.parametrize(
    "second",
    [(2, 130, 140, 1, 0), (2, 9, 20, 1, 0), (2, 50, 59, 30, 0), (2, 50, 59, 1, -1)],
    ids=["too late", "at the same time", "too far", "looks unknown"],
)
def test_everything_must_agree(second):
    assert renamed((1, 0, 9, 1, 0), second) == [1, 2]


def test_an_id_is_taken_over_once_and_a_missing_one_never():
    stays = (1, 0, 9, 1, 0), (2, 50, 59, 3, 0), (3, 52, 59, 1.5, 0), (-1, 70, 80, 1, 0)
    assert renamed(*stays) == [1, 2, 1, -1]


def test_the_pool_time_is_in_seconds():
    stays = (1, 0, 9, 1, 0), (2, 130, 140, 1, 0)
    assert renamed(*stays, frame_rate=30) == [1, 1]
    assert renamed(*stays, settings=RaloSettings(pool_time=9)) == [1, 1]


def test_odometry_finds_someone_whom_the_robot_has_passed():
    odometry = {
        frame: Transform(np.eye(3), [30 * (frame > 30), 0, 0], target="world", source="ego")
        for frame in range(401)
    }
    assert renamed((1, 0, 9, 15, 0), (2, 50, 59, -15, 0), odometry=odometry) == [1, 1]


def test_a_person_returns_on_the_other_side_of_the_seam():
    xywh = [(3700, 0, 50, 90), (20, 0, 50, 90)]
    boxes = Boxes2D.from_xywh(xywh, frame=[0, 30], track_id=[4, 5], wrap_width=3760)
    assert ralo(boxes, [[1, 0], [1, 0]]).track_id.tolist() == [4, 4]
    assert len(ralo(boxes[:0], [])) == 0
