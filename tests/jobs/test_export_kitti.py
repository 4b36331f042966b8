import csv

import cv2
import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose

import devkit
from devkit import Boxes3D, PinholeCamera, Transform
from devkit.formats.kitti import KittiView
from devkit.geometry import rotation
from devkit.geometry.transform import OPTICAL_FROM_BODY
from tests.downloads import TEST, TRAIN, VAL, person2d, person3d


def level_view(bearing):
    turn = rotation.from_angles(bearing) @ OPTICAL_FROM_BODY.T
    pose = Transform(turn, np.zeros(3), target="ego", source="camera").inverse()
    figures = {"width": 752, "height": 480, "fx": 500, "fy": 500, "cx": 376, "cy": 240}
    return KittiView(PinholeCamera(camera_from_ego=pose, **figures))


def row_of(view, center, yaw, size=(0.8, 0.5, 1.7)):
    box = Boxes3D(center, size, yaw, frame=0, category="pedestrian")
    (text,) = view.object_files(view.labelled(box.with_attributes(occlusion=[2])), np.array([0]))
    return text.decode().removesuffix("\n").split(" ")


def samples(out):
    with (out / "samples.csv").open() as file:
        return list(csv.DictReader(file))


def calibration(out, id_):
    lines = (out / f"training/calib/{id_}.txt").read_text().splitlines()
    return [np.array(line.split(" ")[1:], float).reshape(3, -1) for line in lines]


@pytest.mark.parametrize(
    ("bearing", "center", "yaw"), [(0, (4, 1, 0.15), 0.3), (np.pi, (-4, -1, 0.15), 0.3 + np.pi)]
)
def test_the_worked_example_from_the_front_and_the_back(bearing, center, yaw):
    row = row_of(level_view(bearing), center, yaw)
    assert row[:4] == ["Pedestrian", "0", "2", "-1.6258"]
    assert " ".join(row[8:]) == "1.7 0.5 0.8 -1 0.7 4 -1.8708"


def test_a_box_that_faces_away_from_a_turned_camera():
    assert row_of(level_view(np.pi / 3), (2, 3, 0), np.pi / 3)[-1] == "-1.5708"


def test_a_box_that_reaches_behind_the_camera_is_not_mirrored():
    row = row_of(level_view(0), (0.1, -1.25, 0), 0, size=(3.8, 0.5, 1))
    assert (row[4], row[6]) == ("626", "751")
    assert float(row[1]) > 0.9


def test_image_cloud_and_calibration_agree(download, rig, tmp_path):
    """A white dot, painted where OpenCV sees a LiDAR point, must be where KITTI's chain puts it."""
    download.labels3d({0: []})
    points = [rotation.from_angles(c.bearing + 0.55) @ [5, 0, -1.5] for c in rig.cameras.values()]
    download.scan(0, "lower", points)
    for point, (name, camera) in zip(points, rig.cameras.items(), strict=True):
        pose, image = camera.camera_from_ego, np.zeros((480, 752, 3), np.uint8)
        lens = camera.intrinsics, np.array(camera.distortion)
        ego = np.array([point - (0, 0, 0.13511)])
        uv = cv2.projectPoints(ego, cv2.Rodrigues(pose.rotation)[0], pose.translation, *lens)[0]
        centre = (uv.ravel() * 16).round().astype(int).tolist()
        cv2.circle(image, centre, 64, (255,) * 3, -1, cv2.LINE_AA, 4)
        download.write(
            f"images/{name}/{TRAIN}/000000.png", cv2.imencode(".png", image)[1].tobytes()
        )
    devkit.export("kitti", download.open(), out := tmp_path / "out")
    for index, sample in enumerate(samples(out)):
        _, _, p2, _, r0, tr, _ = calibration(out, sample["id"])
        cloud = np.fromfile(out / f"training/velodyne/{sample['id']}.bin", "<f4").reshape(-1, 4)
        u, v, w = p2 @ np.r_[r0 @ tr @ np.r_[cloud[index, :3], 1], 1]
        dot = cv2.moments(cv2.imread(str(out / f"training/image_2/{sample['id']}.png"), 0))
        assert_allclose(
            [dot["m10"] / dot["m00"], dot["m01"] / dot["m00"]], [u / w, v / w], atol=0.5
        )
        assert_allclose(tr[:, :3], OPTICAL_FROM_BODY, atol=1e-9)
        assert_allclose(cloud[:, 3], 0.2)
        plane = (out / f"training/planes/{sample['id']}.txt").read_text().splitlines()[3]
        assert_allclose(np.array(plane.split(), float), [0, -1, 0, 0.987], atol=0.003)


@pytest.mark.numpy1
def test_the_nuscenes_reader_gets_the_boxes_back_from_every_camera(either, tmp_path):
    kitti = pytest.importorskip("nuscenes.utils.kitti", reason="needs nuscenes-devkit")
    devkit.export("kitti", either, tmp_path)
    reader, found, cameras = kitti.KittiDB(str(tmp_path), ("training",)), set(), set()
    for sample in samples(tmp_path):
        frame, token = either[0].frame(int(sample["frame"])), f"training_{sample['id']}"
        original, bearing = frame.boxes3d(), frame.camera(sample["camera"]).bearing
        cloud = reader.get_pointcloud(token, root=str(tmp_path)).points[:3].T
        assert_allclose(cloud @ rotation.from_angles(bearing).T, frame.points().xyz, atol=1e-4)
        for box in reader.get_boxes(token):
            turn = rotation.from_angles(bearing - np.pi / 2)  # nuScenes turns its boxes by 90°.
            row = np.linalg.norm(original.center - turn @ box.center, axis=1).argmin()
            assert_allclose(turn @ box.center, original.center[row], atol=1e-3)
            assert_allclose(turn @ box.rotation_matrix, original.rotation[row], atol=1e-3)
            assert_allclose(box.wlh[[1, 0, 2]], original.size[row], atol=1e-3)
            found.add((frame.number, row))
            cameras.add(sample["camera"])
    assert len(cameras) == 5
    assert len(found) == sum(len(frame.boxes3d()) for frame in either[0] if frame.has("points"))


def test_splits_lists_and_empty_views(download, tmp_path):
    for sequence in (TRAIN, VAL, TEST):
        download.sensors([0, 1], sequence)
    for sequence in (TRAIN, VAL):
        download.labels3d({0: [person3d()], 1: [], 2: [person3d()]}, sequence)
    report = devkit.export("kitti", download.open(), out := tmp_path / "out")
    lists = {path.stem: path.read_text().split() for path in (out / "ImageSets").iterdir()}
    assert lists["train"] == ["000000"]
    assert (len(lists["val"]), len(lists["test"])) == (10, 10)
    for split, ids in lists.items():
        half, kinds = ("testing", 4) if split == "test" else ("training", 5)
        assert all(len(list(out.glob(f"{half}/*/{id_}.*"))) == kinds for id_ in ids)
    assert (out / "training/label_2/000001.txt").read_text().startswith("DontCare ")
    assert list(samples(out)[26].values()) == ["750006", TEST, "1", "image_2", "test"]
    assert report.left_out["boxes in frames that were left out"] == 2


def test_labels_only_opens_no_sensor_file_and_joins_occlusion(download, tmp_path):
    download.labels3d({0: [person3d(1), person3d(2), person3d(3, center=(0, 0, 9))]})
    download.labels2d({0: [person2d(9), person2d(1, occlusion="Mostly_visible")]})
    download.write(f"images/image_0/{TRAIN}/000000.jpg", "broken")
    report = devkit.export("kitti", download.open(), out := tmp_path / "out", labels_only=True)
    rows = (out / "training/label_2/000000.txt").read_text().splitlines()
    assert [row.split(" ")[2] for row in rows] == ["1", "3"]
    assert report.left_out["3D boxes that no camera sees"] == 1
    assert report.left_out["2D boxes of people with no 3D box"] == 1
    assert sorted(path.name for path in (out / "training").iterdir()) == ["calib", "label_2"]


def test_a_whole_sweep_and_its_config_keep_people_all_round(download, tmp_path):
    centers = [(4, 1, 0.15), (-4, 1, 0.15), (0, -6, 0.15)]
    download.sensors([0])
    download.labels3d({0: [person3d(n, center) for n, center in enumerate(centers)]})
    devkit.export("kitti", download.open(), out := tmp_path / "out", whole_sweep=True)
    rows = np.loadtxt(out / "training/label_2/000000.txt", usecols=range(1, 15))
    assert len(samples(out)) == 1
    assert np.all(rows[:, 6] - rows[:, 4] > 40)
    config = yaml.safe_load((out / "dataset.yaml").read_text())
    low, high = np.reshape(config["POINT_CLOUD_RANGE"], (2, 3))
    assert (config["DATASET"], config["FOV_POINTS_ONLY"], len(rows)) == ("KittiDataset", False, 3)
    assert np.all((low < centers) & (centers < high))
