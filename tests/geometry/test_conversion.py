import numpy as np
import pytest

import devkit

pytestmark = [pytest.mark.numpy2, pytest.mark.usefixtures("open3d")]


def test_open3d_finds_the_same_points_in_each_box():
    cloud = devkit.PointCloud(np.random.default_rng(0).uniform(-3, 3, (5000, 3)))
    boxes = devkit.Boxes3D([(1, 0, 0), (-1, 1, 0)], (3, 1, 2), [0.5, -2], tilt=[(0, 0), (0.3, 0.2)])
    points = cloud.to_open3d().points
    inside = [len(box.get_point_indices_within_bounding_box(points)) for box in boxes.to_open3d()]
    assert np.array_equal(np.asarray(points), cloud.xyz)
    assert inside == devkit.count_points(cloud, boxes).tolist()
    assert min(inside) > 100


def test_empty_tables_convert():
    assert devkit.PointCloud([]).to_open3d().is_empty()
    assert devkit.Boxes3D([], [], []).to_open3d() == []
