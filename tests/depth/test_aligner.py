import pickle
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

import devkit
from devkit.depth.aligner import DepthAligner
from devkit.depth.images import depth_to_cloud
from devkit.synthetic import cdtb
from devkit.synthetic.solids import group
from tests.rgbd import flying_pixels, kinect, pinhole, plane_depth


def post_before_wall():
    """A post at 1 m in columns 10 to 19, before a wall at 2.5 m."""
    depth = np.full((30, 40), 2.5)
    depth[:, 10:20] = 1
    return depth


def test_one_camera_gives_the_depth_back(rng):
    depth = np.where(rng.random((30, 40)) < 0.2, np.nan, rng.choice([1, 1.01, 3], (30, 40)))
    camera = pinhole(distortion=(0.1, -0.05, 0.01, 0.02, 0.01), skew=2)
    aligned = DepthAligner(camera, camera)(depth)
    assert aligned.dtype == np.float32
    np.testing.assert_allclose(aligned, depth, atol=1e-5)


def test_a_sample_covers_its_own_footprint_and_no_hole():
    depth = np.full((30, 40), np.nan)
    depth[0, 0], depth[10, 20], depth[10, 21], depth[29, 39] = 1, 2, 3, 4
    aligned = DepthAligner(pinhole(), pinhole(120, 90, 150))(depth)
    np.testing.assert_allclose(aligned, np.kron(depth, np.ones((3, 3))), rtol=1e-6)


def test_depth_is_linear_between_the_samples_of_a_surface():
    depth = np.tile(2 + 0.03 * (np.arange(40) % 2), (30, 1))
    aligned = DepthAligner(pinhole(), pinhole(120, 90, 150))(depth)
    np.testing.assert_allclose(aligned[40, 1:8], [2, 2.01, 2.02, 2.03, 2.02, 2.01, 2], atol=1e-5)
    stepped = DepthAligner(pinhole(), pinhole(120, 90, 150), max_jump=0.01)(depth)
    np.testing.assert_allclose(stepped[40, 1:8], [2, 2, 2.03, 2.03, 2.03, 2, 2], atol=1e-5)


@pytest.mark.parametrize("side", [1, -1])
def test_the_nearest_surface_wins_and_its_shadow_stays_unknown(side):
    """From 10 cm to the side, the post moves by 5 pixels and the wall by 2."""
    expected = np.array([2.5] * 5 + [1] * 10 + [np.nan] * 3 + [2.5] * 20 + [np.nan] * 2)
    aligner = DepthAligner(pinhole(), pinhole(at=(0.1 * side, 0, 0)))
    aligned = aligner(post_before_wall()[:, ::side])[:, ::side]
    np.testing.assert_allclose(aligned, np.tile(expected, (30, 1)), rtol=1e-6)


@pytest.mark.parametrize("roll", [0.05, np.pi / 2, 2.5])
def test_a_plane_through_any_lenses_and_pose_is_exact_and_has_no_cracks(rng, roll):
    def lens():
        return {"distortion": rng.normal(0, [0.05, 0.02, 0.004, 0.004, 0.005]), "skew": 0.5}

    source = pinhole(160, 120, 150, at=rng.normal(0, 0.1, 3), turn=rng.normal(0, 0.05, 3), **lens())
    target = pinhole(500, 400, 430, at=rng.normal(0, 0.1, 3), turn=(0.1, -0.1, roll), **lens())
    plane = np.append(rng.uniform(-0.5, 0.5, 2), 1), 2
    aligned, exact = (
        DepthAligner(source, target)(plane_depth(source, *plane)),
        plane_depth(target, *plane),
    )
    uv, _ = source.project(target.unproject(target.pixel_grid(), exact)[0])
    margin = np.minimum(uv, [159, 119] - uv).min(axis=-1)
    assert np.mean(margin > 0) > 0.5
    assert np.abs(aligned - exact)[margin > 0].max() < 1e-4
    assert np.isfinite(aligned[margin > -0.2]).all()
    assert np.isnan(aligned[margin < -0.8]).all()


def test_nothing_comes_from_behind_the_camera_or_beyond_its_lens_model():
    wall = np.ones((30, 40))
    assert np.isnan(DepthAligner(pinhole(), pinhole(at=(0, 0, 2)))(wall)).all()
    folding = pinhole(at=(1.7, 0, 0), distortion=(-0.33, 0, 0, 0, 0))
    assert np.isnan(DepthAligner(pinhole(), folding)(wall)).all()


def test_zero_and_infinity_are_unknown():
    depth = np.ones((30, 40))
    depth[5, 5:8] = 0, -1, np.inf
    assert np.argwhere(np.isnan(DepthAligner(pinhole(), pinhole())(depth))).tolist() == [
        [5, column] for column in (5, 6, 7)
    ]


def test_samples_land_where_opencv_projects_them():
    source = pinhole(160, 120, 150)
    target = pinhole(480, 360, 440, (0.05, 0.01, 0), (0, 0.03, 0), distortion=(0.1, 0, 0.01, 0, 0))
    depth = np.full((120, 160), np.nan)
    depth[15:105:9, 20:140:12] = np.linspace(1, 3, 100).reshape(10, 10)
    points = target.camera_from_ego.apply(depth_to_cloud(depth, source).xyz).astype(float)
    lens, still = np.array(target.distortion), np.zeros(3)
    u, v = cv2.projectPoints(points, still, still, target.intrinsics, lens)[0][:, 0].round().T
    aligned = DepthAligner(source, target)(depth)
    np.testing.assert_allclose(aligned[v.astype(int), u.astype(int)], points[:, 2], atol=5e-4)
    assert np.isfinite(aligned).sum() == pytest.approx(100 * (440 / 150) ** 2, rel=0.1)


def test_a_ray_traced_scene_is_right_to_a_millimetre():
    scene = group(cdtb.walker(1), cdtb.scenery())
    aligner = DepthAligner(cdtb.DEPTH_CAMERA, cdtb.COLOR_CAMERA)
    depth, exact = (cdtb.trace_depth(scene, one) for one in (cdtb.DEPTH_CAMERA, cdtb.COLOR_CAMERA))
    aligned = aligner(depth)
    assert np.nanmedian(np.abs(aligned - exact)) < 1e-3
    assert np.isfinite(aligned[np.isfinite(exact)]).mean() > 0.97
    assert flying_pixels(aligner, depth, aligned) == 0
    blurred = (aligned + np.roll(aligned, 1, axis=1)) / 2
    assert flying_pixels(aligner, depth, blurred) > 50


def test_the_real_kinect_pair_agrees_with_libfreenect2(shared):
    source, target, depth, theirs = kinect(shared)
    ours = DepthAligner(source, target)(depth)
    difference = np.abs(ours - theirs)
    assert np.mean(difference[np.isfinite(difference)] <= 0.02) >= 0.9
    assert np.isfinite(ours).sum() >= 0.9 * np.isfinite(theirs).sum()
    assert flying_pixels(DepthAligner(source, target), depth, ours) == 0


def test_colour_comes_only_from_what_the_colour_camera_sees():
    image = np.dstack([pinhole().pixel_grid()[..., 0] + 100] * 3).astype(np.uint8)
    depth = post_before_wall()
    depth[:, 30] = np.nan
    colors, known = DepthAligner(pinhole(), pinhole(at=(0.1, 0, 0))).color_on_depth(depth, image)
    unseen = [0, 1, 7, 8, 9, 30]
    expected = np.arange(40) + 100 - np.where(depth[0] == 1, 5, 2)
    expected[unseen] = 0
    assert np.flatnonzero(~known[15]).tolist() == unseen
    assert (colors == expected[:, np.newaxis]).all()


def test_an_aligner_pickles_and_serves_threads(rng):
    aligner = DepthAligner(pinhole(), pinhole(120, 90, 150, at=(0.1, 0, 0)))
    depths = rng.uniform(1, 1.05, (8, 30, 40))
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(pickle.loads(pickle.dumps(aligner)), depths))
    np.testing.assert_array_equal(together, [aligner(np.asfortranarray(d)) for d in depths])


@pytest.mark.parametrize(
    ("depth", "message"),
    [
        (np.ones((30, 40), np.uint16), "divide millimetres"),
        (np.ones((40, 30)), r"is for \(30, 40\)"),
    ],
)
def test_unusable_depth_is_refused(depth, message):
    with pytest.raises(devkit.InputError, match=message):
        DepthAligner(pinhole(), pinhole())(depth)


def test_a_cloud_projects_back_onto_its_pixels_with_their_colours(rng):
    camera = pinhole(at=(1, 2, 3), turn=(0.3, 0.2, 0.1), distortion=(0.1, 0, 0.01, 0, 0))
    depth = np.where(rng.random((30, 40)) < 0.3, np.nan, rng.uniform(1, 5, (30, 40)))
    image = rng.integers(0, 256, (30, 40, 3), np.uint8)
    cloud, known = depth_to_cloud(depth, camera, image), np.isfinite(depth)
    np.testing.assert_allclose(camera.project(cloud)[0], camera.pixel_grid()[known], atol=1e-3)
    np.testing.assert_allclose(camera.depth(cloud), depth[known], atol=1e-5)
    np.testing.assert_array_equal(cloud.attributes["color"], image[known])
