import pickle
from dataclasses import replace

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

from devkit import InputError, PinholeCamera, Rig, Stitcher, Transform
from devkit.geometry import rotation
from devkit.geometry.transform import OPTICAL_FROM_BODY


def wall(points):
    """A smooth colour for every direction."""
    x, y, z = np.moveaxis(points / np.linalg.norm(points, axis=-1, keepdims=True), -1, 0)
    return 128 + 100 * np.stack([np.sin(9 * x), np.sin(9 * y), np.sin(9 * z)], axis=-1)


def directions(camera):
    return camera.unproject(np.dstack(np.meshgrid(range(camera.width), range(camera.height))))[0]


def ring(count, focal):
    cameras = {}
    for index in range(count):
        turn = rotation.from_angles(0.2 + 2 * np.pi * index / count, 0.03) @ OPTICAL_FROM_BODY.T
        pose = Transform(turn, np.zeros(3), target="ego", source=f"c{index}").inverse()
        size = {"width": 320 + 8 * index, "height": 240 - 4 * index}
        cameras[f"c{index}"] = PinholeCamera(
            **size, camera_from_ego=pose, fx=focal, fy=focal, cx=160, cy=110, distortion=[0.02]
        )
    return Rig(cameras)


def grey_levels(rig):
    levels = zip(rig.cameras, (0, 50, 100, 200, 250), strict=True)
    return {name: np.full((480, 752, 3), level, np.uint8) for name, level in levels}


def test_the_real_frame_matches_the_official_panorama(real):
    frame = real[0][0]
    assert cv2.PSNR(Stitcher(frame.rig)(frame.images()), frame.image("panorama")) >= 39


@pytest.mark.parametrize(("count", "focal"), [(4, 120), (7, 260), (12, 200)])
def test_any_ring_shows_the_scene_as_the_panorama_camera_sees_it(count, focal):
    rig = ring(count, focal)
    images = {
        n: wall(directions(camera)).round().astype(np.uint8) for n, camera in rig.cameras.items()
    }
    stitcher = Stitcher(rig)
    error = np.abs(stitcher(images) - wall(directions(stitcher.camera)))
    assert error.mean() < 0.5
    assert error.max() < 8


def test_overlaps_fade_linearly_and_the_seam_fades_twice(rig):
    row = Stitcher(rig)(grey_levels(rig))[200, :, 0]
    assert row[[400, 1100, 1880, 2600, 3400]].tolist() == [200, 250, 0, 50, 100]
    assert_allclose(row[2189:2333], np.linspace(0, 50, 144), atol=1)
    assert_allclose(row[3713:], np.linspace(100, 200, 47), atol=3)
    assert_allclose(row[:80], np.linspace(100, 200, 80), atol=2)


def test_another_radius_is_cropped_to_what_the_cameras_cover(rig):
    white = dict.fromkeys(rig.cameras, np.full((480, 752, 3), 255, np.uint8))
    assert Stitcher(rig)(white).min() == Stitcher(rig, radius=3.36)(white).min() == 255
    fitted = Stitcher(rig, radius=1.7001).camera
    assert_allclose([fitted.cy, fitted.fy], [199.44, 514.39], atol=0.05)


def test_another_size_is_the_same_picture_scaled(generated):
    frame = generated[0][0]
    small = Stitcher(frame.rig, size=(1880, 240))(frame.images())
    assert (
        cv2.PSNR(small, cv2.resize(frame.image(), (1880, 240), interpolation=cv2.INTER_AREA)) > 30
    )


def test_threads_and_pickling_change_nothing(generated):
    frame = generated[0][0]
    copy = pickle.loads(pickle.dumps(Stitcher(frame.rig, threads=3)))
    assert np.array_equal(copy(frame.images()), Stitcher(frame.rig, threads=1)(frame.images()))


def test_bad_input_is_named(rig):
    images = grey_levels(rig)
    with pytest.raises(InputError, match=r"image_4 is uint8 of shape \(240, 752, 3\)"):
        Stitcher(rig)(images | {"image_4": images["image_4"][::2]})
    with pytest.raises(InputError, match="no image for image_2"):
        Stitcher(rig)({"image_0": images["image_0"]})
    with pytest.raises(InputError, match="all the way round"):
        Stitcher(replace(rig, cameras={"image_0": rig.cameras["image_0"]}), radius=3)
    with pytest.raises(InputError, match="radius must be positive"):
        Stitcher(rig, radius=-1)
