"""The written files, read without the devkit's own reader."""

import json

import cv2
import numpy as np
import pypcd4
import pytest
import yaml

from devkit.errors import InputError
from devkit.io.runner import Runner
from devkit.synthetic import plaza
from devkit.synthetic.jrdb import SEQUENCE, write_jrdb

FRAMES = 8
STITCHED = f"labels/labels_2d_activity_social_stitched/{SEQUENCE}.json"
SPATIAL = f"labels/labels_3d/{SEQUENCE}.json"


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_jrdb(tmp_path_factory.mktemp("jrdb"), frames=FRAMES)


def load(path):
    return (json.loads if path.suffix == ".json" else yaml.safe_load)(path.read_text())


def labels(path, frame=0):
    rows = list(load(path)["labels"].values())[frame]
    return {int(row["label_id"].removeprefix("pedestrian:")): row for row in rows}


def image(root, folder):
    return cv2.imread(str(root / f"images/{folder}/{SEQUENCE}/000000.jpg"))[..., ::-1]


def scan(root, lidar):
    path = root / f"pointclouds/{lidar}_velodyne/{SEQUENCE}/000000.pcd"
    return pypcd4.PointCloud.from_path(path).numpy(("x", "y", "z", "intensity", "ring"))


def ego_points(root):
    mounts, clouds = load(root / "calibration/defaults.yaml")["calibrated"], []
    for lidar in "upper", "lower":
        mount = mounts[f"lidar_{lidar}_to_rgb"]
        turn = cv2.Rodrigues(np.array(mount["rotation"], float))[0]
        clouds.append((scan(root, lidar)[:, :3] - mount["translation"]) @ turn.T)
    return np.concatenate(clouds)


def inside(points, box):
    turn = cv2.Rodrigues(np.array([0, 0, np.pi - box["rot_z"]]))[0]
    local = (points - [box["cx"], box["cy"], box["cz"]]) @ turn
    return points[(2 * np.abs(local) <= [box["l"], box["w"], box["h"]]).all(axis=1)]


def contents(root):
    return {path.relative_to(root): path.read_bytes() for path in root.glob("[!.]*/**/*.*[gdnl]")}


def test_timestamps_name_every_image_and_scan_at_15_hz(root):
    named = set()
    for file, kind in ("frames_img", "cameras"), ("frames_pc", "pointclouds"):
        rows = load(root / f"timestamps/{SEQUENCE}/{file}.json")["data"]
        assert np.diff([row["timestamp"] for row in rows]) == pytest.approx(1 / 15, abs=1e-6)
        named |= {root / entry["url"] for row in rows for entry in row[kind]}
    assert named == {*root.rglob("*.jpg"), *root.rglob("*.pcd")}
    assert len(named) == 8 * FRAMES


def test_calibration_has_the_published_figures(root):
    sensor = load(root / "calibration/cameras.yaml")["cameras"]["sensor_1"]
    assert sensor["K"] == "483.254 0 365.33 0 485.78 210.953 0 0 1"
    assert np.array(sensor["T"].split(), float) == pytest.approx([0.94, -4.05, -52.03], abs=0.01)
    upper = load(root / "calibration/defaults.yaml")["calibrated"]["lidar_upper_to_rgb"]
    assert upper == {"translation": [0, 0, -0.33529], "rotation": [0, 0, 0.085]}


@pytest.mark.parametrize("lidar", ["upper", "lower"])
def test_scans_are_a_velodynes(root, lidar):
    x, y, z, intensity, ring = scan(root, lidar).T
    assert np.degrees(np.arctan2(z, np.hypot(x, y))) == pytest.approx(2 * ring - 15, abs=1e-3)
    assert np.array_equal(intensity, intensity.round().clip(0, 255))
    assert np.sum(ring == 0) == 1100
    assert np.sum(ring == 15) < 900  # The sky returns nothing.


def test_heading_is_pi_minus_rot_z(root):
    before, now, after = (labels(root / SPATIAL, frame) for frame in range(3))
    for person, row in labels(root / STITCHED).items():
        step = [after[person]["box"][key] - before[person]["box"][key] for key in ("cx", "cy")]
        if "walking" in row["action_label"]:
            heading = np.pi - now[person]["box"]["rot_z"]
            assert step / np.hypot(*step) == pytest.approx([np.cos(heading), np.sin(heading)])
        else:
            assert step == [0, 0]


def test_boxes_hold_the_points_they_claim_and_leave_none_of_a_body_out(root):
    points, rows = ego_points(root), labels(root / SPATIAL).values()
    bodies = points[(points[:, 2] > -0.9) & (np.hypot(points[:, 0], points[:, 1]) < 12)]
    for row in rows:
        assert row["attributes"]["num_points"] == len(inside(points, row["box"])) > 0
        assert row["box"]["cz"] - row["box"]["h"] / 2 == pytest.approx(-0.93)
    assert sum(len(inside(bodies, row["box"])) for row in rows) > 0.995 * len(bodies)


@pytest.mark.parametrize(("sensor", "person"), [(0, 3), (1, 7), (2, 10), (3, 9), (4, 2)])
def test_opencv_projects_a_persons_points_into_their_box(root, sensor, person):
    figures = load(root / "calibration/cameras.yaml")["cameras"][f"sensor_{sensor}"]
    d, k, r, t = (np.array(figures[key].split(), float) for key in "DKRT")
    x, y, z = inside(ego_points(root), labels(root / SPATIAL)[person]["box"]).T
    in_rig = 1000 * np.column_stack([-y, 0.062 - z, x])[z > -0.9]
    uv = cv2.projectPoints(in_rig, cv2.Rodrigues(r.reshape(3, 3))[0], t, k.reshape(3, 3), d)[0]
    file = root / f"labels/labels_2d_activity_social/{SEQUENCE}_image{2 * sensor}.json"
    left, top, width, height = labels(file)[person]["box"]
    shares = (uv[:, 0] - (left, top)) / (width, height)
    assert np.abs(shares - 0.5).max() < 0.55
    assert (np.ptp(shares, axis=0) > 0.6).all()


def test_panorama_joints_land_on_the_right_clothes(root):
    file = load(root / f"labels/labels_2d_pose_stitched_coco/{SEQUENCE}.json")
    names, panorama = file["categories"][0]["keypoints"], image(root, "image_stitched")
    boxes = labels(root / STITCHED)
    for person, pose in zip(plaza.crowd(0)[1:10], file["annotations"][1:10], strict=True):
        joints = np.reshape(pose["keypoints"], (17, 3))
        left, top, width, height = boxes[pose["track_id"]]["box"]
        assert (np.abs((joints[:, :2] - (left, top)) / (width, height) - 0.5) < 0.5).all()
        u, v, _ = joints[names.index("left knee")].round().astype(int)
        trousers = np.array([*person.outfit.trousers.to_bytes(3)])
        assert np.abs(panorama[v, u] - 0.92 * trousers).max() < 40


def test_one_person_starts_on_the_seam_and_leaves_it(root):
    boxes = [labels(root / STITCHED, frame)[1]["box"] for frame in range(FRAMES)]
    (left, _, width, _), (last_left, _, last_width, _) = boxes[0], boxes[-1]
    assert left < 3760 < left + width < 3860
    assert 3500 < last_left < last_left + last_width < 3760


def test_labels_have_jrdbs_quirks_and_tell_the_scenes_story(root):
    rows = labels(root / STITCHED)
    assert {row["file_id"] for row in rows.values()} == {"000002.jpg"}
    assert {row["attributes"]["truncated"] for row in rows.values()} == {"false"}
    hidden = [n for n, row in rows.items() if row["attributes"]["occlusion"] != "Fully_visible"]
    assert hidden == [11]
    groups = [row["social_group"]["cluster_ID"] for row in rows.values()]
    assert groups == [1, 2, 3, 4, 4, 5, 5, 5, 6, 7, 8, 9]
    leaving = labels(root / f"labels/labels_2d_activity_social/{SEQUENCE}_image6.json", 7)[1]
    assert (leaving["box"][0], leaving["attributes"]["truncated"]) == (0, "true")


def test_detections_are_mostly_right(root):
    gaps = []
    found = load(root / f"detections/detections_3d/{SEQUENCE}.json")["detections"]
    for frame, rows in enumerate(found.values()):
        truth, guesses = (
            np.array([row["box"]["cx"] + 1j * row["box"]["cy"] for row in some])
            for some in (labels(root / SPATIAL, frame).values(), rows)
        )
        gaps += list(np.abs(guesses[:, np.newaxis] - truth).min(axis=1))
    hits = np.sum(np.array(gaps) < 0.2)
    assert 0.8 * 12 * FRAMES < hits < min(12 * FRAMES, len(gaps))


def test_the_seed_alone_decides_the_files(root, tmp_path):
    first = contents(write_jrdb(tmp_path / "first", frames=1))
    assert contents(write_jrdb(tmp_path / "again", frames=1, runner=Runner(1))) == first
    other, longer = contents(write_jrdb(tmp_path / "other", frames=1, seed=1)), contents(root)
    recordings = [path for path in first if path.suffix in (".jpg", ".pcd")]
    assert len(recordings) == 8
    assert all(other[path] != first[path] == longer[path] for path in recordings)


def test_other_data_is_never_replaced(tmp_path):
    (tmp_path / "labels").mkdir()
    (tmp_path / "labels/real.json").write_text("{}")
    with pytest.raises(InputError, match="holds other data"):
        write_jrdb(tmp_path)


@pytest.mark.parametrize("arguments", [{"frames": 0}, {"seed": -1}])
def test_impossible_arguments_are_refused(tmp_path, arguments):
    with pytest.raises(InputError, match="at least"):
        write_jrdb(tmp_path, **arguments)
