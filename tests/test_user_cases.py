"""Worked cases from the problems that users of similar tools reported."""

import json
import math

import av
import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from scipy.spatial.transform import Rotation

import devkit
from devkit import Boxes3D, NotAvailableError
from devkit.datasets.jrdb.catalogue import CATALOGUE
from tests.argoverse_files import cuboid, write_cuboids, write_json, write_log, write_pose
from tests.cli.test_pictures import run
from tests.datasets.test_argoverse_logs import at
from tests.datasets.test_jrdb_sensors import DEFAULTS, write_times
from tests.downloads import TRAIN, VAL, Download, person2d, person3d
from tests.geometry.test_enclosure import PLAIN

BOX_A = Boxes3D([4, 1, 0.15], [0.8, 0.5, 1.7], 0.3, track_id=1, score=1)
START = 1555960991
STEREO = "stereo_front_left"


def words(text):
    return " ".join(text.split())


def write_tracks(folder, *rows, sequence=TRAIN):
    """From the frame, id and left edge of boxes of 50 × 120."""
    row = "{} {} Pedestrian 0 0 -1 {} 100 50 120 -1 -1 -1 -1 -1 -1 -1 1\n"
    Download(folder).write(f"{sequence}.txt", "".join(row.format(*one) for one in rows))
    return folder


def coco_ap(truth, boxes, caps=(1, 10, 100)):
    (image,), (category,) = truth.imgs, truth.cats
    found = [{"image_id": image, "category_id": category, "bbox": b, "score": 1} for b in boxes]
    scorer = COCOeval(truth, truth.loadRes(found), "bbox")
    scorer.params.maxDets = list(caps)
    scorer.evaluate(), scorer.accumulate(), scorer.summarize()
    return pytest.approx(scorer.stats[0], abs=1e-4)


def test_an_exported_3d_track_matches_itself_with_its_position_first(download, tmp_path):
    download.labels3d({0: [person3d()]})
    devkit.export("jrdb-track", download.open(), out := tmp_path / "out")
    row = (out / "3d/label_02/0000.txt").read_text().split()
    assert " ".join(row[10:16]) == "-1 0.7 4 0.5 1.7 0.8"
    for truth in (out, download.root):
        scores = devkit.evaluate("jrdb-track3d", truth, out, protocol=["corrected", "official"])
        for one in (scores.scores("corrected"), scores.scores("official")):
            assert (one["LocA(0)"], one["MOTA"]) == pytest.approx((1, 1), abs=1e-5)


@pytest.mark.parametrize("name", ["jrdb-det3d", "jrdb-track3d"])
@pytest.mark.parametrize(("iou", "counts"), [(0.3, (1, 0, 0)), (0.5, (0, 1, 1))])
def test_swapped_length_and_width_match_only_at_the_lower_threshold(name, iou, counts):
    scores = devkit.evaluate(name, BOX_A, BOX_A.replace(size=[0.5, 0.8, 1.7]), iou=iou)
    assert (scores["TP"], scores["FP"], scores["FN"]) == counts


def test_an_upper_point_goes_back_and_its_yaw_is_worth_51_pixels(download):
    download.scan(0, "upper")

    def frame_with(yaw):
        download.write("calibration/defaults.yaml", DEFAULTS.replace("0.105", yaw))
        return download.open()[0][0]

    frame = frame_with("0.085")
    cloud, camera = frame.points(), frame.camera("panorama", "toolkit")
    back = cloud.transformed(frame.rig.lidars["upper_velodyne"].inverse())
    assert_allclose(cloud.xyz, [[9.9639, 0.8490, 0.3353]], atol=1e-4)
    assert_allclose(back.xyz, [[10, 0, 0]], rtol=0, atol=1e-6)
    unturned = frame_with("0").points()
    assert np.linalg.norm(unturned.xyz - cloud.xyz) == pytest.approx(0.85, abs=0.001)
    assert round(camera.project(unturned)[0][0, 0] - camera.project(cloud)[0][0, 0]) == 51


def test_every_built_in_transform_names_its_file_and_key(download):
    download.image(0)
    rig = download.open()[0].rig
    for name, ego_from_lidar in rig.lidars.items():
        assert ego_from_lidar.provenance.endswith(f"jackrabbot.yaml: lidars.{name}")
    for name, camera in rig.cameras.items():
        assert camera.camera_from_ego.provenance.endswith(f"jackrabbot.yaml: cameras.{name}")


def test_the_toolkits_model_has_a_row_in_every_direction(download):
    download.image(0)
    camera = download.open()[0][0].camera("panorama", "toolkit")
    uv, valid = camera.project([[5, 0, 0], [0, 5, 0], [0, -5, 0], [-5, 0, 0]])
    assert np.isfinite(uv).all()
    assert valid.all()


@pytest.mark.parametrize(("frames", "rate"), [(150, 15), (14, 7)])
def test_the_timestamps_set_the_rate_of_a_video_and_of_mot(download, tmp_path, frames, rate):
    first = download.image(0, "image_0")
    for number in range(1, frames):
        first.with_stem(f"{number:06d}").hardlink_to(first)
    times = [START + number / rate for number in range(frames)]
    write_times(download, "frames_img.json", "cameras", "image0", times)
    assert download.open()[0].frame_rate == pytest.approx(rate)
    devkit.render(download.open(), tmp_path / "video", cameras="image_0", width=640)
    with av.open(tmp_path / f"video/{TRAIN}.mp4") as video:
        assert video.streams.video[0].frames == frames
        assert video.duration / av.time_base == pytest.approx(frames / rate, abs=0.01)
    download.labels2d({number: [person2d()] for number in range(frames)})
    devkit.export("mot", download.open(), tmp_path / "mot", labels_only=True)
    (info,) = tmp_path.glob("mot/JRDB-train/*/seqinfo.ini")
    assert f"frameRate={rate}\n" in info.read_text()


def test_info_gives_the_layout_with_timestamps_and_without(download):
    download.sensors([0])
    text = words(run("info", download.root).stdout)
    assert "layout: 2019 or 2022 cameras:" in text
    assert "timestamps not in this download" in text
    write_times(download, "frames_img.json", "cameras", "image0", [START])
    write_times(download, "frames_pc.json", "pointclouds", "upper_velodyne", [START])
    text = words(run("info", download.root).stdout)
    assert "layout: 2019 cameras:" in text
    assert "timestamps panorama, image_0," in text


def test_a_missing_pose_is_put_down_to_the_odometry(download):
    download.labels3d({0: [person3d()]})
    with pytest.raises(NotAvailableError, match="has no odometry"):
        download.open()[0][0].world_from_ego()


def test_one_command_scores_a_change_of_id(download, tmp_path):
    download.labels2d({number: [person2d()] for number in range(4)})
    results = write_tracks(tmp_path / "mine", (0, 1, 100), (1, 1, 100), (2, 2, 100), (3, 2, 100))
    lines = run("eval", "jrdb-track2d", download.root, results).stdout.splitlines()
    heading, *rows = (
        line.replace("%", "").split() for line in lines if line.startswith(("run ", "mine "))
    )
    figures = [heading.index(name) for name in ("MOTA", "IDF1", "HOTA", "IDSW")]
    assert [[row[n] for n in figures] for row in rows] == [["75.00", "50.00", "70.71", "1"]] * 2


@pytest.mark.numpy1
def test_the_nuscenes_reader_opens_every_listed_sample_of_two_sequences(download, tmp_path):
    kitti = pytest.importorskip("nuscenes.utils.kitti", reason="needs nuscenes-devkit")
    for sequence in (TRAIN, VAL):
        download.sensors([0], sequence)
        download.labels3d({0: [person3d()]}, sequence)
    devkit.export("kitti", download.open(), out := tmp_path / "out")
    ids = [id_ for path in out.glob("ImageSets/*") for id_ in path.read_text().split()]
    reader, root, people = kitti.KittiDB(str(out), ("training",)), str(out), 0
    for token in (f"training_{id_}" for id_ in ids):
        assert reader.get_pointcloud(token, root=root).nbr_points() == 2
        assert reader.get_transforms(token, root=root)["p_combined"].shape == (3, 4)
        with Image.open(reader.get_filepath(token, "image_2", root=root)) as image:
            assert np.asarray(image).shape == (480, 752, 3)
        people += len(reader.get_boxes(token))
    assert (len(ids), people) == (6, 2)


def test_val_is_the_toolkits_seven_and_train_the_rest(download):
    for name in CATALOGUE:
        download.write(f"labels/labels_3d/{name}.json", "never read")
    train, val = (download.open().split(split).sequences for split in ("train", "val"))
    assert val == [
        "clark-center-2019-02-28_1",
        "gates-ai-lab-2019-02-08_0",
        "huang-2-2019-01-25_0",
        "meyer-green-2019-03-16_0",
        "nvidia-aud-2019-04-18_0",
        "tressider-2019-03-16_1",
        "tressider-2019-04-26_2",
    ]
    assert len({*train} - {*val}) == len(train) == 20


def test_a_subsets_score_file_pools_its_sequences_and_names_the_others(download, tmp_path):
    other, path = "stlc-111-2019-04-19_0", tmp_path / "scores.json"
    for sequence in (TRAIN, VAL, other):
        download.labels2d({number: [person2d()] for number in range(3)}, sequence)
    write_tracks(results := tmp_path / "mine", (0, 1, 100), (1, 2, 100), (2, 2, 900))
    write_tracks(results, (0, 1, 100), (1, 1, 900), (2, 1, 900), sequence=VAL)
    chosen = "--sequence", TRAIN, "--sequence", VAL
    done = run("eval", "jrdb-track2d", download.root, results, *chosen, "--json", path)
    assert f"Left out: {other}." in done.stdout
    file = json.loads(path.read_text())
    assert (file["sequences"], file["left_out"]) == ([TRAIN, VAL], [other])
    for protocol in ("corrected", "official"):
        scores = file["runs"]["mine"][protocol]
        rows = scores["sequences"][TRAIN], scores["sequences"][VAL], scores["overall"]
        counts = [[row[key] for key in ("TP", "FP", "FN", "IDSW")] for row in rows]
        assert counts == [[2, 1, 1, 1], [1, 2, 2, 0], [3, 3, 3, 1]]


@pytest.mark.parametrize("name", ["openpcdet", "kitti"])
def test_people_all_round_and_their_points_are_inside_the_configs_range(download, tmp_path, name):
    centers = [(4, 1, 0.15), (-4, 1, 0.15), (0, -6, 0.15)]
    download.image(0, "image_0")
    column = np.linspace((0, 0, -0.6), (0, 0, 0.9), 50)
    download.scan(0, "lower", np.vstack([center + column for center in centers]))
    download.labels3d({0: [person3d(n, center) for n, center in enumerate(centers)]})
    options = {"whole_sweep": True} if name == "kitti" else {}
    devkit.export(name, download.open(), out := tmp_path / "out", **options)
    (id_,) = (out / "ImageSets/train.txt").read_text().split()
    if name == "kitti":
        points = np.fromfile(out / f"training/velodyne/{id_}.bin", "<f4").reshape(-1, 4)
    else:
        points = np.load(out / f"points/{id_}.npy")
    boxes = devkit.read_predictions(out, out)[TRAIN]
    config = yaml.safe_load((out / "dataset.yaml").read_text())
    low, high = np.reshape(config["POINT_CLOUD_RANGE"], (2, 3))
    kept = [np.all((low < xyz) & (xyz < high), axis=1) for xyz in (boxes.center, points[:, :3])]
    assert (config["FOV_POINTS_ONLY"], kept[0].sum(), kept[1].sum()) == (False, 3, 150)
    assert devkit.count_points(devkit.PointCloud(points[:, :3]), boxes).tolist() == [50] * 3


def test_3d_ap_needs_no_2d_box(download, tmp_path):
    download.labels3d({number: [person3d()] for number in range(100)})
    results = Download(tmp_path / "mine")
    row = "Pedestrian 0 0 50 0 -1 -1 -1 -1 1.7 0.8 0.5 -1 0.7 4 -2.841593 0.9\n"
    for number in range(100):
        results.write(f"{TRAIN}/{number:06d}.txt", row)
    protocols = ["corrected", "official", "paper"]
    scores = devkit.evaluate("jrdb-det3d", download.root, results.root, protocol=protocols)
    assert [scores.scores(name)["AP"] for name in protocols] == pytest.approx([1, 1, 1])


@pytest.mark.parametrize("whole_sweep", [False, True])
def test_alpha_is_wrapped_for_every_bearing_and_heading(download, tmp_path, whole_sweep):
    turns = np.linspace(-3.1, 3.1, 12).tolist()
    places = [((5 * math.cos(a), 5 * math.sin(a), 0), heading) for a in turns for heading in turns]
    places += [((4, 0, 0), np.pi / 2 + step * 1e-5) for step in range(-20, 20)]  # Alpha near ±π.
    download.labels3d({0: [person3d(n, *place) for n, place in enumerate(places)]})
    devkit.export(
        "kitti", download.open(), out := tmp_path / "out", labels_only=True, whole_sweep=whole_sweep
    )
    files = out.glob("training/label_2/*.txt")
    alpha, x, z, ry = np.vstack([np.loadtxt(path, usecols=(3, 11, 13, 14)) for path in files]).T
    assert len(alpha) >= len(places)
    assert np.abs(alpha).max() <= np.pi
    assert_allclose(np.exp(1j * alpha), np.exp(1j * (ry - np.arctan2(x, z))), atol=1e-3)


def test_an_argoverse_box_before_a_turned_camera_comes_back_corner_for_corner(tmp_path):
    (sweep,), turn = at(0), np.pi / 3
    log = write_log(tmp_path / "data/log", [sweep], ring_front_center=[sweep])
    write_cuboids(log.parent, {"log": {sweep: [cuboid(10, 17, 0.5, yaw=turn)]}})
    calibration = json.loads((path := log / "vehicle_calibration_info.json").read_text())
    pose = Rotation.from_euler("z", turn) * Rotation.from_quat([-0.5, 0.5, -0.5, 0.5])
    rotation = calibration["camera_data_"][0]["value"]["vehicle_SE3_camera_"]["rotation"]
    rotation["coefficients"] = np.roll(pose.as_quat(), 1).tolist()
    write_json(path, calibration)
    dataset = devkit.open_dataset(log)
    devkit.export("kitti", dataset, out := tmp_path / "out", labels_only=True)
    (labels,) = out.glob("training/label_2/*.txt")
    assert labels.read_text().split()[-1] == "-1.5708"
    back = devkit.read_predictions(out, out)["log"]
    assert_allclose(back.corners, dataset[0].boxes3d().corners, rtol=0, atol=1e-3)


def test_an_edge_that_passes_the_camera_is_painted_on_its_own_side_only():
    box = Boxes3D([0, -1.25, 0.25], [4, 0.5, 0.5], 0)  # One edge runs along (1, 0, z).
    image = devkit.draw_boxes3d(np.zeros((480, 752, 3), np.uint8), PLAIN, box, thickness=1)
    assert image[240, 626:].any(axis=1).all()
    assert not image[:, :624].any()


def test_pycocotools_excuses_a_hidden_person_only_as_a_crowd(download, tmp_path):
    hidden = person2d(2, (900, 100, 50, 120), occlusion="Fully_occluded")
    download.labels2d({0: [person2d(1), hidden]})
    devkit.export("coco", download.open(), tmp_path / "out", labels_only=True)
    truth = COCO(tmp_path / "out/annotations/train.json")
    assert not any(label.get("ignore") for label in truth.anns.values())
    assert coco_ap(truth, [[100, 100, 50, 120]]) == 1
    truth.anns[2].update(iscrowd=0, ignore=1)
    assert coco_ap(truth, [[100, 100, 50, 120]]) == 0.505


def test_a_crowd_that_pycocotools_caps_comes_back_whole(download, tmp_path):
    boxes = [[30 * n + 50, 100, 25, 100] for n in range(120)]
    download.labels2d({0: [person2d(n, box) for n, box in enumerate(boxes)]})
    devkit.export("coco", download.open(), out := tmp_path / "out", labels_only=True)
    truth = COCO(out / "annotations/train.json")
    assert (coco_ap(truth, boxes), coco_ap(truth, boxes, (1, 10, 300))) == (0.8317, -1)
    scores = devkit.evaluate("jrdb-det2d", download.root, out)
    assert (scores["AP"], scores["TP"]) == (1, 120)


def test_mot_results_map_back_as_far_as_an_empty_last_frame(download, tmp_path):
    download.labels2d({n: [person2d()] * (n < 4) for n in range(5)})
    devkit.export("mot", download.open(), out := tmp_path / "out", labels_only=True)
    results = tmp_path / f"{TRAIN}_panorama.txt"
    results.write_text("".join(f"{n},1,{100 * n},100,50,120,1\n" for n in range(1, 6)))
    boxes = devkit.read_predictions(out, results)[TRAIN]
    assert boxes.frame.tolist() == [0, 1, 2, 3, 4]
    assert boxes.xyxy[:, 0].tolist() == [100, 200, 300, 400, 500]


def test_the_command_says_which_motp_is_the_mean_iou(download, tmp_path):
    download.labels2d({0: [person2d()]})
    results = write_tracks(tmp_path / "mine", (0, 1, 110))
    text = run("eval", "jrdb-track2d", download.root, results).stdout
    (corrected,) = (line.split() for line in text.splitlines() if line.startswith("mine  corr"))
    assert corrected[6] == "66.67"
    assert "MOTP as 1 − IoU where corrected gives mean IoU" in words(text)
    for protocol, meaning in ("corrected", "mean IoU"), ("official", "1 − mean IoU"):
        alone = devkit.evaluate("jrdb-track2d", download.root, results, protocol=protocol)
        assert f"MOTP is {meaning} under {protocol}." in str(alone)


def test_an_image_20_ms_late_at_10_m_a_second_is_taken_from_20_cm_nearer(tmp_path):
    sweep, image = at(0, 20)
    log = write_log(tmp_path / "log", [sweep], point=(20, 0, 0), **{STEREO: [image]})
    write_cuboids(tmp_path, {"log": {sweep: [cuboid(20)]}})
    write_pose(log, sweep, 0)
    write_pose(log, image, 0.2)
    frame = devkit.open_dataset(log)[0][0]
    camera, boxes = frame.camera(STEREO), frame.boxes3d()
    assert_allclose(camera.depth(frame.points()), [19.8], rtol=1e-6)
    nearer = frame.rig.camera(STEREO).enclose(boxes.replace(center=[19.8, 0, 0]))
    for outline in (camera.enclose(boxes), frame.boxes2d(STEREO)):
        assert_allclose(outline.xyxy, nearer.xyxy, rtol=1e-6)


def test_a_paired_stereo_image_keeps_its_offset_and_a_gap_ends_no_loop(tmp_path):
    log = devkit.open_dataset(write_log(tmp_path, at(0, 100, 200), **{STEREO: at(40, 400)}))[0]
    assert log[0].timestamp(STEREO) - log[0].timestamp("lidar") == 40_000_000
    assert [len(frame.points()) for frame in log] == [1, 1, 1]
    assert not log[2].has("image", STEREO)
