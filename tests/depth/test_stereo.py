import cv2
import numpy as np
import pytest

import devkit
from devkit.depth.bayer import demosaic
from devkit.depth.stereo import StereoMatcher
from tests.rgbd import middlebury_figures, pinhole, plane_depth

WALL = np.array([0.3, -0.1, 1]), 1.5


def photograph(camera, texture):
    points, _ = camera.unproject(camera.pixel_grid(), plane_depth(camera, *WALL))
    texels = (points[..., :2] * 60 + 128).astype(np.float32)
    return cv2.remap(texture, texels, None, cv2.INTER_CUBIC)


@pytest.mark.parametrize("toe_in", [-0.08, 0, 0.08])
def test_a_textured_wall_through_skewed_cameras(rng, toe_in):
    left = pinhole(200, 150, 220, turn=(0.02, toe_in, 0.03), distortion=(-0.15, 0.02, 0.003, 0, 0))
    right = pinhole(210, 150, 230, (0.2, 0.01, 0.01), (-0.01, -toe_in, 0), distortion=(0.1,), cx=99)
    texture = rng.integers(0, 256, (256, 256, 3), np.uint8)
    matcher = StereoMatcher(left, right, nearest=1)
    depth = matcher(photograph(left, texture), photograph(right, texture))
    error = np.abs(depth / plane_depth(matcher.camera, *WALL) - 1)
    assert depth.dtype == np.float32
    assert np.isfinite(depth[15:-15, 80:-50]).mean() > 0.99
    assert np.nanmedian(error) < 0.01
    assert np.mean(error > 0.05) < 0.02


def test_a_rectified_pair_is_left_as_it_is(rng):
    left, right = pinhole(), pinhole(at=(0.1, 0, 0), cx=23)
    images = rng.integers(0, 256, (2, 30, 40, 3), np.uint8)
    matcher = StereoMatcher(left, right)
    assert (matcher.camera, matcher.baseline) == (left, 0.1)
    np.testing.assert_array_equal(matcher.rectify(*images), images)


def test_middlebury_is_no_worse_than_plain_opencv(shared):
    found, wrong, median = middlebury_figures(shared, StereoMatcher)
    assert found >= 0.870
    assert wrong <= 0.061
    assert median <= 0.17


@pytest.mark.parametrize("at", [(-0.1, 0, 0), (0, 0.1, 0), (0, 0, 0)])
def test_cameras_must_stand_side_by_side(at):
    with pytest.raises(devkit.InputError, match="not to its right"):
        StereoMatcher(pinhole(), pinhole(at=at))


@pytest.mark.parametrize("pattern", ["RGGB", "BGGR", "GRBG", "GBRG"])
def test_a_pattern_names_the_top_left_pixels(pattern):
    levels = {"R": 200, "G": 120, "B": 40}
    mosaic = np.tile(np.array([levels[c] for c in pattern], np.uint8).reshape(2, 2), (4, 5))
    assert (demosaic(mosaic, pattern) == [200, 120, 40]).all()
    assert (demosaic(np.dstack([mosaic] * 3), pattern) == [200, 120, 40]).all()
    with pytest.raises(devkit.InputError, match="in colour already"):
        demosaic(demosaic(mosaic, pattern), pattern)
