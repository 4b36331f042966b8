import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose

from devkit import InputError, NotAvailableError
from tests.downloads import TRAIN, person3d

DEFAULTS = """
calibrated:
  lidar_upper_to_rgb: {translation: [0, 0, -0.33529], rotation: [0, 0, 0.105]}
  lidar_lower_to_rgb: {translation: [0, 0, 0.13511], rotation: [0, 0, 1e-09]}
"""


def test_both_scans_merge_in_the_ego_frame(download):
    download.sensors([0])
    cloud = download.open()[0][0].points()
    assert_allclose(cloud.xyz, [[9.9639, 0.8490, 0.3353], [10, 0, -0.1351]], atol=1e-4)
    assert (cloud.sensor.tolist(), cloud.ring.tolist()) == ([0, 1], [7, 7])
    assert (cloud.intensity.tolist(), cloud.reference) == ([51, 51], "ego")


def test_a_missing_lidar_is_fine_but_a_missing_scan_is_not(download):
    download.scan(0, "lower")
    assert download.open()[0][0].points().sensor.tolist() == [1]
    download.scan(1, "upper")
    with pytest.raises(NotAvailableError, match="upper_velodyne"):
        download.open()[0][0].points()


def test_an_edited_calibration_is_used_and_named(download):
    download.scan(0, "upper")

    def column():
        frame = download.open()[0][0]
        return frame.camera("panorama", "cylinder").project(frame.points())[0][0, 0]

    before, path = column(), download.write("calibration/defaults.yaml", DEFAULTS)
    assert before - column() == pytest.approx(11.97, abs=0.01)
    provenance = download.open()[0].rig.lidars["upper_velodyne"].provenance
    assert provenance == f"{path}: calibrated.lidar_upper_to_rgb"


def test_a_broken_calibration_is_not_replaced_in_silence(download):
    download.image(0)
    download.write("calibration/cameras.yaml", "cameras: {}")
    with pytest.raises(InputError, match=r"cameras\.yaml: cameras\.sensor_0: missing"):
        download.open()[0][0].camera("image_0")


def test_the_built_in_calibration_is_the_downloaded_one(either, rig):
    found = either[0].rig
    for name, camera in rig.cameras.items():
        other = found.cameras[name]
        assert "cameras.yaml" in other.camera_from_ego.provenance
        assert_allclose(
            other.camera_from_ego.as_matrix(), camera.camera_from_ego.as_matrix(), atol=2e-6
        )
        assert_allclose(other.intrinsics, camera.intrinsics)
        assert_allclose(other.distortion, camera.distortion)
    for name, ego_from_lidar in rig.lidars.items():
        assert_allclose(found.lidars[name].as_matrix(), ego_from_lidar.as_matrix(), atol=1e-8)
    bearings = [np.degrees(camera.bearing) for camera in found.cameras.values()]
    assert_allclose(bearings, [0.2, -72.2, -143.8, 144.2, 71.9], atol=0.05)


def test_the_real_scans(real):
    frame = real[0][0]
    upper = frame.points("upper_velodyne").transformed(frame.rig.lidars["upper_velodyne"].inverse())
    assert_allclose(upper.xyz[0], [-1.3810302, -0.563026, -0.3996166], atol=1e-6)
    assert (upper.intensity[0], upper.ring.max()) == (67, 15)
    assert np.bincount(frame.points().sensor).tolist() == [18_417, 17_297]


def test_3d_boxes_project_onto_the_same_peoples_2d_boxes(either):
    frame = either[0][0]
    solid, flat = frame.boxes3d(), frame.boxes2d()
    _, ours, theirs = np.intersect1d(solid.track_id, flat.track_id, return_indices=True)
    u, v = frame.camera().project(solid.center[ours])[0].T
    left, top, right, bottom = flat.xyxy[theirs].T
    assert len(ours) >= 10
    assert np.mean(((u - left) % 3760 < right - left) & (top < v) & (v < bottom)) >= 0.9


def write_times(download, file, key, name, seconds):
    rows = [
        {"frame_id": n + 2, key: [{"name": name, "url": f"x/y/{n:06d}.ext", "timestamp": time}]}
        for n, time in enumerate(seconds)
    ]
    download.write(f"timestamps/{TRAIN}/{file}", {"data": rows})


def test_timestamps_are_exact_and_pair_sensors(download):
    start = 1555960991
    write_times(
        download, "frames_img.json", "cameras", "image0", [start + 0.04, f"{start}.4668088"]
    )
    scans = [start, start + 0.1, start + 0.2]
    write_times(download, "frames_pc.json", "pointclouds", "upper_velodyne", scans)
    sequence = download.open()[0]
    assert sequence[1].timestamp("image_0") == 1555960991_466808800
    assert sequence.pair("image_0", "upper_velodyne") == {0: 0}
    assert [frame.has("timestamps", "image_0") for frame in sequence] == [True, True, False]
    shutil.rmtree(download.root / "timestamps")
    write_times(download, "frames_pc.json", "pointclouds", "upper_velodyne", scans)
    assert download.open()[0].frame_rate == pytest.approx(10)


def test_odometry_keeps_a_still_person_still(download):
    download.labels3d({0: [person3d(center=(0, -5, 0))], 1: [person3d(center=(0, -4, 0))]})
    facing_left = {"x": 0, "y": 0, "z": 0.5**0.5, "w": 0.5**0.5}
    poses = {
        f"00000{x}.pcd": {"position": {"x": x, "y": 0, "z": 0}, "orientation": facing_left}
        for x in (0, 1)
    }
    download.write(f"odometry/{TRAIN}.json", {"odometry": poses})
    seen = [frame.boxes3d().transformed(frame.world_from_ego()) for frame in download.open()[0]]
    assert_allclose([boxes.center[0] for boxes in seen], [[5, 0, 0]] * 2, atol=1e-12)
