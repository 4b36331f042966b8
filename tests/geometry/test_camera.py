from dataclasses import replace

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

from devkit import InputError, PinholeCamera, PointCloud, Transform

AT_ORIGIN = Transform(np.eye(3), np.zeros(3), target="camera", source="ego")
PLAIN = PinholeCamera(
    width=752, height=480, camera_from_ego=AT_ORIGIN, fx=500, fy=500, cx=376, cy=240
)


def random_lens(rng):
    return rng.uniform(-1, 1, 5) * [0.4, 0.2, 0.005, 0.005, 0.06]


def test_projection_agrees_with_opencv(rng, rig):
    camera = replace(rig.cameras["image_2"], distortion=random_lens(rng))
    points, pose = rng.uniform(-9, 9, (5000, 3)), camera.camera_from_ego
    uv, valid = camera.project(points)
    expected, _ = cv2.projectPoints(
        points,
        cv2.Rodrigues(pose.rotation)[0],
        pose.translation,
        camera.intrinsics,
        np.array(camera.distortion),
    )
    assert valid.sum() > 200
    assert_allclose(uv[valid], expected[valid, 0], atol=1e-6)


def test_skew_shears_by_height():
    assert_allclose(replace(PLAIN, skew=10).project([0.2, 0.4, 2])[0], [376 + 50 + 2, 340])


def test_nothing_folds_back_into_the_image(rig):
    camera = replace(rig.cameras["image_0"], camera_from_ego=AT_ORIGIN)
    outside = np.array([[1.75, 0, 1], [0, 0, -1], [0.1, 0, 0]])
    zero = np.zeros(3)
    folded, _ = cv2.projectPoints(
        outside, zero, zero, camera.intrinsics, np.array(camera.distortion)
    )
    assert 0 < folded[0, 0, 0] < 752
    uv, valid = camera.project(outside)
    assert not valid.any()
    assert np.isnan(uv).all()


def test_every_valid_pixel_leads_back_to_its_own_point(rng):
    camera = replace(PLAIN, skew=rng.uniform(-3, 3), distortion=random_lens(rng))
    points = rng.normal(size=(20_000, 3))
    uv, valid = camera.project(points)
    back, found = camera.unproject(uv[valid], camera.depth(points[valid]))
    assert found.all()
    assert_allclose(back, points[valid], atol=1e-6)


def test_pixels_beyond_the_lens_model_have_no_ray(rig):
    points, valid = rig.cameras["image_6"].unproject(
        [[751, 479], [300, 200], [300, 200]], [1, 1, -1]
    )
    assert valid.tolist() == [False, True, False]
    assert np.isnan(points[0]).all()


def test_the_panorama_runs_clockwise_from_behind(rig):
    uv, valid = rig.panorama.project([[5, 0, 0], [0, 5, 0], [0, -5, 0], [-5, 0, 0], [0, 0, 1]])
    assert_allclose(uv[:4, 0], [1879, 939, 2819, 3759])
    assert_allclose(uv[:4, 1], 199.43 + 514.41 * 0.062 / 5)
    assert valid.tolist() == [True] * 4 + [False]


def test_the_panorama_round_trips(rng, rig):
    points = rng.normal(size=(10, 100, 3))
    uv, _ = rig.panorama.project(points)
    assert ((uv[..., 0] >= 0) & (uv[..., 0] < 3760)).all()
    assert_allclose(rig.panorama.unproject(uv, rig.panorama.depth(points))[0], points, atol=1e-9)


def test_a_cloud_in_another_frame_is_refused(rig):
    with pytest.raises(InputError, match="'upper_velodyne' frame"):
        rig.panorama.project(PointCloud([[1, 0, 0]], reference="upper_velodyne"))


def test_points_by_column_are_refused_and_none_are_fine():
    with pytest.raises(InputError, match=r"\(3, 10\)"):
        PLAIN.project(np.zeros((3, 10)))
    assert PLAIN.project([])[0].shape == (0, 2)


@pytest.mark.parametrize(
    "change", [{"fx": 0}, {"cx": np.nan}, {"width": 0}, {"distortion": [0] * 8}]
)
def test_impossible_cameras_are_refused(change):
    with pytest.raises(InputError):
        replace(PLAIN, **change)
