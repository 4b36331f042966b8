import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial import Delaunay

import devkit
from devkit import Boxes2D, Boxes3D, InputError, PointCloud


def test_points_in_boxes_agree_with_convex_hulls(rng):
    cloud = PointCloud(rng.uniform(-4, 4, (5000, 3)))
    center, size = rng.uniform(-4, 4, (20, 3)), rng.uniform(0.2, 9, (20, 3))
    boxes = Boxes3D(center, size, rng.uniform(-4, 4, 20), tilt=rng.normal(size=(20, 2)))
    found = np.zeros((20, 5000), bool)
    found[devkit.points_in_boxes(cloud, boxes)] = True
    assert np.array_equal(found, [Delaunay(c).find_simplex(cloud.xyz) >= 0 for c in boxes.corners])


def test_a_face_is_inside_and_frames_must_agree():
    box, cloud = Boxes3D([0, 0, 0], [2, 2, 2], 0), PointCloud([[1, 1, -1], [1.001, 0, 0]])
    assert devkit.count_points(cloud, box).tolist() == [1]
    assert devkit.count_points(cloud[:0], box).tolist() == [0]
    with pytest.raises(InputError, match="'world' frame"):
        devkit.count_points(cloud, box.replace(reference="world"))


def test_attributes_of_a_sequence():
    centers = [[4, 1, 0.15], [25, 0, 0], [25, 1, 0], [4, 1, 0.15]]
    boxes = Boxes3D(centers, [0.8, 0.5, 1.7], 0.3, frame=[3, 3, 3, 1])
    scans = {3: PointCloud(centers[:3] * 10), 1: PointCloud(centers[:1] * 9)}
    derived = devkit.derive_attributes(boxes, scans.__getitem__).attributes
    assert derived["num_points"].tolist() == [10, 10, 10, 9]
    assert derived["scored"].tolist() == [True, True, False, False]
    assert_allclose(
        [derived["distance"][0], derived["observation_angle"][0]], [4.1231, -1.6258], 1e-4
    )
    with pytest.raises(InputError, match="several frames"):
        devkit.derive_attributes(boxes, scans[1])
    flat = Boxes2D(
        [[0, 0, 20, 25], [0, 0, 20, 24], [0, 0, 99, 99]], attributes={"occlusion": [2, 0, 3]}
    )
    assert devkit.derive_attributes(flat).attributes["scored"].tolist() == [True, False, False]


def test_joining_by_frame_and_id():
    flat = Boxes2D(np.zeros((4, 4)), frame=[0, 0, 1, 1], track_id=[5, 7, 5, -1])
    solid = Boxes3D(
        np.zeros((4, 3)), [1, 1, 1], range(4), frame=[1, 1, 0, 1], track_id=[7, 5, 5, -1]
    )
    joined = devkit.join_boxes(flat, solid)
    assert (joined.boxes2d.frame.tolist(), joined.boxes3d.yaw.tolist()) == ([0, 1], [2, 1])
    assert joined.only2d.track_id.tolist() == joined.only3d.track_id.tolist() == [7, -1]


def test_real_solids_enclose_to_their_own_2d_labels(real):
    joined = devkit.join_boxes(real[0].boxes2d()[::7], real[0].boxes3d())
    enclosed = real[0][0].camera().enclose(joined.boxes3d)
    assert np.median(np.diag(devkit.iou(enclosed, joined.boxes2d))) > 0.35
