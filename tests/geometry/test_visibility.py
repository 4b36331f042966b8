import numpy as np
import pytest

import devkit
from devkit import PointCloud


def scan(surface):
    """A 16-beam sweep ahead, from 0.4 m above the cameras. `surface` gives each ray's length."""
    up, left = (
        a.ravel() for a in np.meshgrid(np.radians(range(-15, 16, 2)), np.arange(-0.4, 0.4, 0.005))
    )
    rays = np.c_[np.cos(up) * np.cos(left), np.cos(up) * np.sin(left), np.sin(up)]
    return PointCloud((0, 0, 0.46) + rays * surface(rays)[:, None])


@pytest.mark.parametrize("name", ["panorama", "image_0"])
def test_the_nearest_point_wins_a_pixel(rig, name):
    camera = rig.camera(name)
    points, _ = camera.unproject([[300.2, 100], [299.8, 100.3], [10, 20]], [5, 2, 7])
    depth = devkit.depth_image(camera, PointCloud(points))
    assert (depth.dtype, np.isfinite(depth).sum()) == (np.float32, 2)
    assert (depth[100, 300], depth[20, 10]) == pytest.approx((2, 7))


@pytest.mark.parametrize("name", ["panorama", "image_0"])
def test_a_wall_is_hidden_where_the_lidar_looks_over_a_screen(rig, name):
    def screen_or_wall(rays):
        _, y, z = (rays * (2 / rays[:, :1])).T
        return np.where((np.abs(y) < 0.4) & (z + 0.46 < 0.5), 2, 8) / rays[:, 0]

    camera, cloud = rig.camera(name), scan(screen_or_wall)
    x, y, z = cloud.xyz.T
    visible, in_image = devkit.visible_points(camera, cloud), camera.project(cloud)[1]
    behind = (x > 7) & (np.abs(y) < 1.5) & (z < 1.5)
    clear = (x < 3) | (np.abs(y) > 1.8) | (z > 2)
    assert behind.sum() > 100
    assert not visible[behind].any()
    assert np.array_equal(visible[clear], in_image[clear])


def test_receding_ground_hides_nothing(rig):
    cloud = scan(lambda rays: np.where(rays[:, 2] < 0, -1.39 / rays[:, 2], 100))
    camera = rig.camera("image_0")
    assert np.array_equal(devkit.visible_points(camera, cloud), camera.project(cloud)[1])


def test_points_take_the_colour_of_the_camera_that_faces_them(rig):
    images = {
        name: np.full((480, 752, 3), (n, 9, 0), np.uint8) for n, name in enumerate(rig.cameras)
    }
    bearings = np.radians([30, 42, 180 - 10])
    xyz = np.vstack([[0, 0, 9], 5 * np.c_[np.cos(bearings), np.sin(bearings), [0] * 3]])
    colored = devkit.color_points(PointCloud(xyz, intensity=range(4)), rig, images)
    assert colored.attributes["color"].tolist() == [[0, 9, 0], [4, 9, 0], [3, 9, 0]]
    assert colored.intensity.tolist() == colored.attributes["source_row"].tolist() == [1, 2, 3]
    assert len(devkit.color_points(PointCloud([]), rig, images)) == 0


def test_the_panorama_gives_the_cameras_colours(real):
    frame = real[0][0]
    cameras, stitched = (
        devkit.color_points(frame.points(), frame.rig, images).attributes
        for images in (frame.images(), {"panorama": frame.image()})
    )
    _, ours, theirs = np.intersect1d(
        cameras["source_row"], stitched["source_row"], return_indices=True
    )
    assert len(ours) > 25_000
    assert np.median(np.abs(cameras["color"][ours].astype(int) - stitched["color"][theirs])) <= 2
