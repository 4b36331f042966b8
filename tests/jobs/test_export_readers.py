"""Outside readers take each export."""

import json

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose
from pycocotools.coco import COCO

import devkit
from devkit.io.images import read_image
from tests.downloads import TRAIN, VAL, person2d, person3d


def trackeval_hota(kind, config):
    trackeval = pytest.importorskip("trackeval")
    dataset = getattr(trackeval.datasets, kind)({"PRINT_CONFIG": False, **config})
    (tracker,), sequences, _ = dataset.get_eval_info()
    for sequence in sequences:
        raw = dataset.get_raw_seq_data(tracker, sequence)
        data = dataset.get_preprocessed_seq_data(raw, "pedestrian")
        yield trackeval.metrics.HOTA().eval_sequence(data)["HOTA"].mean(), data["num_gt_dets"]


@pytest.mark.numpy2
def test_trackeval_reads_mot_and_excuses_distractors(either, tmp_path):
    devkit.export("mot", either, tmp_path / "gt", labels_only=True)
    (truth,), labels = tmp_path.glob("gt/JRDB-train/*/gt/gt.txt"), either[0].boxes2d()
    (results := tmp_path / "runs/JRDB-train/a/data").mkdir(parents=True)
    rows = np.loadtxt(truth, delimiter=",")[:, :7]
    np.savetxt(results / f"{truth.parts[-3]}.txt", rows, delimiter=",", fmt="%g")
    folders = {"GT_FOLDER": str(tmp_path / "gt"), "TRACKERS_FOLDER": str(tmp_path / "runs")}
    scores = trackeval_hota("MotChallenge2DBox", folders | {"BENCHMARK": "JRDB"})
    assert list(scores) == [(1, np.sum(~labels.ignore))]


def test_mot_counts_from_1_to_an_empty_last_frame(download, tmp_path):
    download.labels2d({n: [person2d(0)] * (n < 4) for n in range(5)})
    download.sensors(range(5))
    devkit.export("mot", download.open(), tmp_path / "out")
    (folder,) = tmp_path.glob("out/JRDB-train/*")
    assert "frameRate=15\nseqLength=5\n" in (folder / "seqinfo.ini").read_text()
    assert (folder / "gt/gt.txt").read_text().splitlines()[3] == "4,1,100,100,50,120,1,1,1"
    assert (folder / "img1/000005.jpg").readlink().name == "000004.jpg"


@pytest.mark.numpy2
def test_trackeval_reads_kitti_tracking(generated, tmp_path):
    devkit.export("kitti-tracking", generated, tmp_path / "gt")
    (tmp_path / "runs/a").mkdir(parents=True)
    (tmp_path / "runs/a/data").symlink_to(tmp_path / "gt/training/label_02")
    folders = {
        "GT_FOLDER": str(tmp_path / "gt/training"),
        "TRACKERS_FOLDER": str(tmp_path / "runs"),
    }
    hota, boxes = zip(*trackeval_hota("Kitti2DBox", folders), strict=True)
    assert hota == (1,) * 5
    assert sum(boxes) >= len(generated[0].boxes3d())
    assert len(list(tmp_path.glob("gt/training/image_02/*/00000[012].png"))) == 15


@pytest.mark.numpy2
@pytest.mark.parametrize("tiles", [False, True])
def test_supervision_reads_yolo(generated, tmp_path, tiles):
    supervision = pytest.importorskip("supervision")
    devkit.export("yolo", generated, tmp_path, tiles=tiles)
    paths = (str(tmp_path / name) for name in ("images/train", "labels/train", "data.yaml"))
    read = supervision.DetectionDataset.from_yolo(*paths)
    assert (read.classes, len(read)) == (["pedestrian"], 33 if tiles else 3)
    labels = generated[0][0].boxes2d()
    labels = labels[labels.attributes["occlusion"] < 3]
    expected = (
        devkit.Tiling(3760, 480).crop(labels)[0].xyxy if tiles else labels.pieces(3760, 480)[1]
    )
    assert_allclose(read.annotations[min(read.annotations)].xyxy, expected, atol=0.5)


def test_coco_tiles_show_what_their_boxes_say(generated, tmp_path):
    devkit.export("coco", generated, tmp_path, tiles=True)
    coco, panorama = COCO(tmp_path / "annotations/train.json"), generated[0][0].image().astype(int)
    boxes = [box for box in coco.anns.values() if box["image_id"] % 10**6 == 0]
    whole = [box for box in boxes if box["bbox"][2:] == box["original_bbox"][2:]]
    assert len(whole) >= 10
    for box in whole:
        tile = read_image(tmp_path / "images" / coco.imgs[box["image_id"]]["file_name"])
        (x, y, width, height), left = map(int, box["bbox"]), int(box["original_bbox"][0])
        there = panorama[y : y + height].take(range(left, left + width), axis=1, mode="wrap")
        assert np.abs(tile[y : y + height, x : x + width] - there).mean() < 4


def test_openpcdet_by_its_readers_rules(download, tmp_path):
    for sequence in (TRAIN, VAL):
        download.sensors([0, 1, 2], sequence)
        download.labels3d({0: [person3d()], 1: [], 2: [person3d(center=(-20, 3, 0))]}, sequence)
    devkit.export("openpcdet", download.open(), out := tmp_path / "out")
    train, val = (
        (out / f"ImageSets/{split}.txt").read_text().split() for split in ("train", "val")
    )
    config = yaml.safe_load((out / "dataset.yaml").read_text())
    assert (len(train), len(val)) == (2, 3)
    for sample in train + val:
        points, lines = (
            np.load(out / f"points/{sample}.npy"),
            (out / f"labels/{sample}.txt").read_text(),
        )
        rows = [line.split(" ") for line in lines.splitlines()]
        assert (points.shape, points.dtype) == ((2, 4), np.float32)
        assert np.array([row[:-1] for row in rows], np.float32).shape == (1, 7)
        assert rows[0][-1] in config["MAP_CLASS_TO_KITTI"]
    assert (out / f"labels/{train[0]}.txt").read_text() == "4 1 0.15 0.8 0.5 1.7 0.3 Pedestrian\n"
    low, high = np.reshape(config["POINT_CLOUD_RANGE"], (2, 3))
    voxels = (high - low) / config["DATA_PROCESSOR"][-1]["VOXEL_SIZE"]
    assert_allclose([*((voxels[:2] + 1) % 16), voxels[2]], [1, 1, 40])
    assert 21 < high[0] == -low[0] < 25
    (anchor,) = config["ANCHOR_GENERATOR_CONFIG"]
    assert (anchor["anchor_sizes"], anchor["anchor_bottom_heights"]) == (
        [[0.8, 0.5, 1.7]],
        [-0.775],
    )


def test_jrdb_det_has_the_official_converters_rows(shared, tmp_path):
    case = shared / "conformance/jrdb/convert"
    devkit.export("jrdb-det", devkit.open_dataset(case), tmp_path)
    expected = json.loads((case / "expected.json").read_text())["official"][
        "convert_labels_to_KITTI"
    ]

    def numbers(lines):
        rows = np.array(sorted(list(map(float, line.split(" ")[1:])) for line in lines)).reshape(
            -1, 16
        )
        return np.c_[rows[:, :14], np.cos(rows[:, 14]), np.sin(rows[:, 14]), rows[:, 15]]

    for name, lines in expected.items():
        assert_allclose(
            numbers((tmp_path / name).read_text().splitlines()), numbers(lines), atol=1e-6
        )
