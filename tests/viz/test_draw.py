import numpy as np

from devkit import Boxes2D, Boxes3D, PointCloud, draw_boxes2d, draw_boxes3d, draw_points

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
