import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

import devkit
from devkit.datasets.argoverse.download import open_argoverse
from devkit.datasets.parts import Part
from tests.argoverse_files import (
    MILLISECOND,
    START,
    cuboid,
    write_cuboids,
    write_log,
    write_pose,
)

CAMERA = "ring_front_center"


def at(*milliseconds):
    return [START + round(time * MILLISECOND) for time in milliseconds]


def labelled(tmp_path, *frames):
    write_log(tmp_path / "log")
    files = dict(zip(at(0, 100, 200), frames, strict=False))
    return open_argoverse(write_cuboids(tmp_path, {"log": files}))[0]


def test_logs_are_found_from_any_level(tmp_path):
    top = tmp_path / "argoverse-tracking"
    for name in ("train4/c", "sample/c", "val/a", "test/b", "val/.trash"):
        write_log(top / name, at(0))
    dataset = open_argoverse(tmp_path)
    assert [(log.name, log.split) for log in dataset] == [
        ("a", "val"),
        ("b", "test"),
        ("c", "train"),
    ]
    assert dataset["c"].path.parent.name == "train4"
    assert open_argoverse(top / "val").sequences == open_argoverse(top / "val/a").sequences == ["a"]
    write_log(top / "train1/a")
    with pytest.raises(devkit.InputError, match="a is in both"):
        open_argoverse(top)


def test_other_datasets(tmp_path):
    (tmp_path / "sensor/val/log").mkdir(parents=True)
    assert open_argoverse(tmp_path) is None
    (tmp_path / "sensor/val/log/city_SE3_egovehicle.feather").touch()
    with pytest.raises(devkit.InputError, match=r"Argoverse 2.*pip install av2"):
        open_argoverse(tmp_path)


def test_a_dropped_image_leaves_a_gap_in_place(tmp_path):
    images = at(5, 38, 72, 138, 172, 205)
    log = open_argoverse(write_log(tmp_path, at(0, 100, 200), ring_front_center=images))[0]
    assert [frame.has("image") for frame in log] == [True, False, True]
    assert log[2].path("image").name == f"{CAMERA}_{images[-1]}.jpg"
    assert log[2].timestamp() - log[2].timestamp("lidar") == 5 * MILLISECOND
    assert list(log.nearest_frames(CAMERA).values()) == [0, 0, 1, 1, 2, 2]
    assert list(log.recording(CAMERA)) == images
    assert log.frame_rate == pytest.approx(10)
    with pytest.raises(devkit.NotAvailableError, match="frame 1 is not among"):
        log[1].image()


def test_a_stereo_image_far_from_any_sweep_has_no_frame(tmp_path):
    log = open_argoverse(write_log(tmp_path, at(0, 100, 200), stereo_front_left=at(40, 400)))[0]
    assert log.nearest_frames("stereo_front_left") == {at(40)[0]: 0}
    assert log.frames_with("image", "stereo_front_left").tolist() == [0, 1]
    assert log.image_size("stereo_front_left") == (2464, 2056)
    assert list(log.rig.cameras) == [CAMERA]


def test_points_and_boxes_are_seen_from_where_the_camera_was(tmp_path):
    sweep, image = at(0, 16)
    folder = write_log(tmp_path / "log", [sweep], point=(20, 2, 0), ring_front_center=[image])
    write_cuboids(tmp_path, {"log": {sweep: [cuboid(20, 2)]}})
    write_pose(folder, sweep, 1000, 500, yaw=np.pi / 2)
    with pytest.raises(devkit.NotAvailableError, match=f"city_SE3_egovehicle_{image}.json is miss"):
        open_argoverse(folder)[0][0].camera()
    write_pose(folder, image, 1000, 500.2, yaw=np.pi / 2)
    frame = open_argoverse(folder)[0][0]
    for xyz in (frame.points(), frame.boxes3d().center):
        assert_allclose(frame.camera().depth(xyz), [19.8], rtol=1e-6)
        assert_allclose(frame.camera().project(xyz)[0], [(960 - 2000 / 19.8, 600)], rtol=1e-6)
    assert_allclose(frame.rig.camera(CAMERA).depth(frame.points()), [20])


def test_sweeps_accumulate_in_the_world_frame(tmp_path):
    write_log(tmp_path, times := at(0, 100, 200))
    write_pose(tmp_path, times[0], 100)
    write_pose(tmp_path, times[2], 100, 50, yaw=np.pi / 2)
    log = open_argoverse(tmp_path)[0]
    cloud = log.accumulate([0, 2])
    assert (cloud.reference, cloud.attributes["frame"].tolist()) == ("world", [0, 2])
    assert_allclose(cloud.xyz, [(120, 0, 0), (100, 70, 0)])
    assert log.frames_with("odometry").tolist() == [0, 2]
    assert len(log.files_behind(Part("odometry"), np.arange(2))) == 1
    with pytest.raises(devkit.NotAvailableError, match=f"{times[1]}.json is missing"):
        log.accumulate()


def test_labels(tmp_path):
    turned = Rotation.from_euler("ZYX", (2, 0.1, -0.2))
    tilted = cuboid(5, uuid="z", kind={"name": "BUS"})
    tilted["rotation"] = dict(zip("wzyx", (-turned.as_quat()[::-1]).tolist(), strict=True))
    log = labelled(tmp_path, [tilted, cuboid(9), cuboid(9)], [], [cuboid(8), cuboid(1, uuid=None)])
    boxes = log.boxes3d()
    assert boxes.frame.tolist() == [0, 0, 2, 2]
    assert boxes.track_id.tolist() == [0, 1, 1, -1]
    assert boxes.attributes["uuid"].tolist() == ["z", "a", "a", ""]
    assert boxes.category.tolist() == ["bus", "vehicle", "vehicle", "vehicle"]
    assert boxes.score is None
    assert_allclose(boxes.rotation[0], turned.as_matrix(), atol=1e-12)
    assert len(log[1].boxes3d()) == 0
    assert pickle.loads(pickle.dumps(log[2])).boxes3d().center[0, 0] == 8


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"width": -1}, r"negative size - at `\$\[1\]`"),
        ({"rotation": dict.fromkeys("xyzw", 0)}, r"not a quaternion - at `\$\[1\]`"),
        ({"center": {"x": 1, "y": 2}}, r"missing required field `z` - at `\$\[1\]"),
        ({"length": "nan"}, "size is NaN"),
    ],
)
def test_a_bad_record_is_named(tmp_path, change, message):
    log = labelled(tmp_path, [cuboid(1)], [cuboid(1), cuboid(2, uuid="b") | change])
    with pytest.raises(devkit.InputError, match=f"labels_{at(100)[0]}.json.*{message}"):
        log.boxes3d()


def test_the_city_is_never_guessed(tmp_path):
    assert open_argoverse(write_log(tmp_path))[0].city == "PIT"
    (tmp_path / "city_info.json").unlink()
    with pytest.raises(devkit.NotAvailableError, match=r"city_info\.json is missing"):
        _ = open_argoverse(tmp_path)[0].city
