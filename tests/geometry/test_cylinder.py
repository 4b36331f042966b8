from dataclasses import replace

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

import devkit


def around(bearing, distance, height):
    return np.stack(
        np.broadcast_arrays(distance * np.cos(bearing), distance * np.sin(bearing), height), -1
    )


@pytest.mark.parametrize("distance", [0.5, 1.7, 4, 50])
def test_a_point_lands_where_the_stitcher_puts_its_pixel(rig, rng, distance):
    """Dots are painted where OpenCV sees the points, stitched, and found again."""
    images = {name: np.zeros((480, 752, 3), np.uint8) for name in rig.cameras}
    points = []
    for name, camera in rig.cameras.items():
        bearing = camera.bearing + np.array([-0.38, 0, 0.38]) + rng.uniform(-0.03, 0.03, 3)
        points += list(
            own := around(bearing, distance, rng.uniform(-0.35, 0.3, 3) * distance + 0.06)
        )
        pose, lens = camera.camera_from_ego, (camera.intrinsics, np.array(camera.distortion))
        uv = cv2.projectPoints(own, cv2.Rodrigues(pose.rotation)[0], pose.translation, *lens)[0]
        squared = ((camera.pixel_grid()[:, :, None] - uv[:, 0]) ** 2).sum(axis=-1).min(axis=-1)
        images[name][:] = 250 * np.exp(-squared / 8)[..., None]
    panorama = devkit.Stitcher(rig)(images)[..., 0]
    uv, valid = rig.camera("panorama").project(points)
    assert valid.all()
    for u, v in uv:
        left, top = round(u) - 12, round(v) - 12
        dot = cv2.moments(panorama[top : top + 25, left : left + 25])
        found = left + dot["m10"] / dot["m00"], top + dot["m01"] / dot["m00"]
        assert_allclose(found, (u, v), atol=0.5)


def test_outside_the_overlaps_the_panorama_follows_one_camera(rig, rng):
    panorama = rig.camera("panorama")
    for name, camera in rig.cameras.items():
        pixels = rng.uniform(0, (752, 480), (5000, 2))
        expected, inside = panorama.from_camera(name, pixels)
        # In a few of the top and bottom rows, an overlap's columns are seen by one camera only.
        places = np.array([expected, expected * (1, 0) + (0, panorama.cy)])
        cameras = sum(panorama.to_camera(one, places)[1] for one in rig.cameras)
        alone = inside & (cameras == 1).all(axis=0)
        points, _ = camera.unproject(pixels[alone], 0.3 * 200 ** rng.random(alone.sum()))
        assert alone.sum() > 2000
        assert_allclose(panorama.project(points)[0], expected[alone], atol=0.5)


@pytest.mark.parametrize("distance", [0.3, 1, 100])
@pytest.mark.parametrize("slope", [-2, 0, 2])
def test_projection_is_continuous_all_round_and_beyond_the_image(rig, distance, slope):
    points = around(np.linspace(0, 2 * np.pi, 100_001), distance, slope * distance)
    uv, _ = rig.camera("panorama").project(points)
    assert np.abs(np.diff(np.unwrap(uv[:, 0], period=3760))).max() < 0.06
    assert np.abs(np.diff(uv[:, 1])).max() < 0.06


def test_the_exact_panorama_round_trips(rig, rng):
    camera = rig.camera("panorama")
    points = around(rng.uniform(0, 7, 5000), 0.07 * 999 ** rng.random(5000), rng.normal(size=5000))
    uv, _ = camera.project(points)
    assert_allclose(camera.unproject(uv, camera.depth(points))[0], points, atol=1e-7)
    assert np.isnan(camera.project([0.01, 0.02, 0])[0]).all()


def test_pixel_maps_are_inverses(rig, rng):
    panorama, pixels = rig.camera("panorama"), rng.uniform(0, (752, 480), (500, 2))
    for name in rig.cameras:
        uv, used = panorama.from_camera(name, pixels)
        assert 0.75 < used.mean() < 0.95
        assert_allclose(panorama.to_camera(name, uv[used])[0], pixels[used], atol=1e-6)
    with pytest.raises(devkit.NotAvailableError, match="its sources: image_0"):
        panorama.to_camera("image_1", pixels)


def test_the_other_models_by_name(download):
    download.image(0)
    frame = download.open()[0][0]
    points = [[5, 0, 0], [0, 5, 0], [0, -5, 0], [-5, 0, 0], [-4.20404, 0.95873, 0.11048]]
    uv, _ = frame.camera("panorama", "toolkit").project(points)
    assert_allclose(uv[:, 0], [1880, 940, 2820, 0, 134.18], atol=0.01)
    assert_allclose(uv[3:, 1], [209.383, 197.01], atol=0.01)
    assert frame.camera("panorama", "cylinder") == replace(frame.camera(), sources=())
    with pytest.raises(devkit.NotAvailableError, match="exact, cylinder, toolkit"):
        frame.camera("panorama", "plain")
