import numpy as np

from devkit import Boxes2D, Boxes3D, PointCloud, Poses2D
from devkit.viz.colours import PALETTE
from devkit.viz.draw import draw_boxes2d, draw_boxes3d, draw_points, draw_poses

BLACK = np.zeros((480, 3760, 3), np.uint8)


def painted_columns(image):
    return np.flatnonzero(image.any(axis=(0, 2)))


def test_boxes_on_the_seam_show_at_both_edges_and_nowhere_between(rig):
    flat = draw_boxes2d(BLACK, Boxes2D([3700, 100, 3820, 200], wrap_width=3760))
    solid = draw_boxes3d(BLACK, rig.panorama, Boxes3D([-5, 0, 0], [1, 1, 1.7], 0))
    for image in (flat, solid):
        columns = painted_columns(image)
        assert {0, 50, 3710, 3759} <= set(columns)
        assert not np.any((columns > 75) & (columns < 3685))
    assert not BLACK.any()


def test_the_nearer_point_is_on_top(rig):
    near, far = [2, 0, 0.062], [20, 0, 0.062]
    both = draw_points(BLACK, rig.panorama, PointCloud([near, far]), size=1)
    assert painted_columns(both).tolist() == [1879]
    assert np.array_equal(both, draw_points(BLACK, rig.panorama, PointCloud(near), size=1))


def test_a_track_keeps_its_colour_in_every_kind_of_drawing(rig):
    pose = Poses2D([[[10, 10], [10, 90]]], [[2, 2]], skeleton=((0, 1),), track_id=8)
    drawings = (
        draw_boxes2d(BLACK, Boxes2D([10, 10, 90, 90], track_id=8)),
        draw_boxes3d(BLACK, rig.panorama, Boxes3D([5, 0, 0], [1, 1, 1.7], 0, track_id=8)),
        draw_poses(BLACK, pose),
    )
    assert [tuple(image.max(axis=0).max(axis=0)) for image in drawings] == [PALETTE[1]] * 3


def test_a_limb_crosses_the_seam_the_short_way_and_an_invisible_one_is_left_out():
    joints, skeleton = [[[3740, 100], [20, 100], [900, 300]]], ((0, 1), (1, 2))
    pose = Poses2D(joints, [[2, 1, 0]], skeleton=skeleton, wrap_width=3760)
    columns = painted_columns(draw_poses(BLACK, pose))
    assert {0, 20, 3740, 3759} <= set(columns)
    assert not np.any((columns > 24) & (columns < 3736))


def test_a_wireframe_fills_the_box_that_encloses_it(rig):
    solid = Boxes3D([1.5, 0.5, 0], [1, 1.5, 0.6], 0.3)
    rows, columns = np.nonzero(draw_boxes3d(BLACK, rig.panorama, solid, thickness=1).any(axis=2))
    extent = columns.min(), rows.min(), columns.max(), rows.max()
    np.testing.assert_allclose(extent, rig.panorama.enclose(solid).xyxy[0], atol=2.5)


def test_nothing_to_draw_leaves_the_image_as_it_was(rig):
    assert not draw_boxes2d(BLACK, Boxes2D([], wrap_width=3760)).any()
    assert not draw_boxes3d(BLACK, rig.panorama, Boxes3D([], [], [])).any()
    assert not draw_points(BLACK, rig.panorama, PointCloud([])).any()
