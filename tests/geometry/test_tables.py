import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

from devkit import Boxes2D, Boxes3D, InputError, PointCloud, Transform
from devkit.geometry import rotation
from devkit.geometry.tracks import same_object

BOX_A = {"center": [[4, 1, 0.15]], "size": [[0.8, 0.5, 1.7]], "yaw": [0.3]}


@pytest.fixture
def boxes():
    xyxy = [[0, 0, 10, 20], [5, 5, 6, 6], [3740, 0, 3790, 10]]
    return Boxes2D(xyxy, track_id=[7, 8, 9], attributes={"tag": [1, 2, 3]}, wrap_width=3760)


@pytest.mark.parametrize(
    ("rows", "ids"),
    [
        ([True, False, True], [7, 9]),
        (slice(1, None), [8, 9]),
        (-1, [9]),
        ([2, 0], [9, 7]),
        ([], []),
    ],
)
def test_columns_are_sliced_together(boxes, rows, ids):
    chosen = boxes[rows]
    assert chosen.track_id.tolist() == ids == (chosen.attributes["tag"] + 6).tolist()
    assert chosen.xyxy.shape == (len(ids), 4)
    assert (chosen.wrap_width, chosen.score) == (3760, None)


def test_tables_cannot_be_changed_even_through_their_input_or_a_pickle(boxes):
    xyz = np.zeros((1, 3), np.float32)
    cloud = PointCloud(xyz)
    xyz += 1
    assert not cloud.xyz.any()
    for table in (boxes, boxes[[0]], pickle.loads(pickle.dumps(boxes))):
        with pytest.raises(ValueError, match="read-only"):
            table.attributes["tag"][0] = 1
        with pytest.raises(AttributeError):
            table.xyxy = None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"size": [[1, -1, 1]]}, "row 0: the box has a negative size"),
        ({"center": [[0, np.nan, 0]]}, "row 0: center is NaN"),
        ({"yaw": [1, 2]}, r"yaw must have shape \(1,\), not \(2,\)"),
        ({"center": [[1, 2]]}, r"center must have shape \(N, 3\)"),
        ({"track_id": [1.5]}, "not a whole number"),
        ({"attributes": {"tag": [1, 2]}}, "needs 1 rows"),
    ],
)
def test_bad_columns_are_named(change, message):
    with pytest.raises(InputError, match=message):
        Boxes3D(**BOX_A | change)


def test_one_value_serves_every_row_and_no_rows_are_fine():
    boxes = Boxes3D(np.zeros((2, 3)), [1, 2, 3], 0.5, category="pedestrian")
    assert boxes.size.tolist() == [[1, 2, 3]] * 2
    assert boxes.category.tolist() == ["pedestrian"] * 2
    assert Boxes3D([], [], []).corners.shape == (0, 8, 3)


def test_concatenation_keeps_shared_columns_and_refuses_mixed_frames(boxes):
    joined = Boxes2D.concatenate([boxes, boxes.replace(track_id=None)])
    assert (len(joined), joined.track_id, len(joined.attributes["tag"])) == (6, None, 6)
    with pytest.raises(InputError, match="world"):
        Boxes3D.concatenate([Boxes3D(**BOX_A), Boxes3D(**BOX_A, reference="world")])


def test_the_first_corner_is_front_right_and_low():
    box = Boxes3D([10, 0, 0], [4, 2, 1], np.pi / 2)
    assert_allclose(box.corners[0, :2], [[11, 2, -0.5], [9, 2, -0.5]])


def test_a_moved_box_has_the_moved_corners(rng):
    boxes = Boxes3D(rng.normal(size=(9, 3)), rng.random((9, 3)), rng.normal(size=9))
    turn = rotation.from_angles(*rng.normal(size=3))
    world_from_ego = Transform(turn, rng.normal(size=3), target="world", source="ego")
    moved = boxes.transformed(world_from_ego)
    assert_allclose(moved.corners, world_from_ego.apply(boxes.corners), atol=1e-12)
    both = Boxes3D.concatenate([moved, boxes.replace(reference="world")])
    assert_allclose(both.corners, np.vstack([moved.corners, boxes.corners]), atol=1e-12)
    with pytest.raises(InputError, match="'world' frame"):
        moved.transformed(world_from_ego)


@pytest.mark.parametrize("left", [3740, -20, 7500])
def test_a_seam_box_has_two_pieces_however_it_is_spelt(left):
    rows, xyxy = Boxes2D.from_xywh([left, -5, 50, 20], wrap_width=3760).pieces(3760, 480)
    assert rows.tolist() == [0, 0]
    assert xyxy.tolist() == [[3740, 0, 3760, 15], [0, 0, 30, 15]]


def test_rows_are_joined_by_frame_and_track():
    ours = Boxes2D(np.zeros((4, 4)), frame=[0, 1, 1, 2], track_id=[5, 5, 10**17, -1])
    theirs = Boxes2D(np.zeros((3, 4)), frame=[1, 0, 2], track_id=[10**17, 5, -1])
    assert same_object(ours, theirs).tolist() == [1, -1, 0, -1]
