"""The way back from an export."""

import json
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose

import devkit
from devkit import InputError
from tests.downloads import TRAIN, VAL, person2d, person3d

ROUND_TRIPS = [
    ("det2d", "coco", {}),
    ("track2d", "coco", {"seam": "split"}),
    ("track2d", "coco", {"tiles": True}),
    ("det2d", "yolo", {}),
    ("det2d", "yolo", {"tiles": True}),
    ("track2d", "mot", {}),
    ("det3d", "kitti", {}),
    ("det3d", "kitti", {"whole_sweep": True}),
    ("track3d", "kitti-tracking", {}),
    ("track3d", "kitti-tracking", {"whole_sweep": True}),
    ("det3d", "openpcdet", {}),
    *((task, "jrdb-det", {}) for task in ("det2d", "det3d")),
    *((task, "jrdb-track", {}) for task in ("track2d", "track3d")),
]


@pytest.mark.parametrize(("task", "name", "options"), ROUND_TRIPS, ids=str)
def test_labels_come_back_perfect(either, tmp_path, task, name, options):
    devkit.export(name, either, tmp_path, labels_only=True, **options)
    scores = devkit.evaluate(f"jrdb-{task}", either, tmp_path)
    assert (scores["AP" if "det" in task else "HOTA"], scores["FP"], scores["FN"]) == (1, 0, 0)
    if name.startswith("jrdb"):
        as_truth = devkit.evaluate(f"jrdb-{task}", tmp_path, tmp_path)
        assert (as_truth["labels"], as_truth["FN"]) == (scores["labels"], 0)


@pytest.mark.parametrize("name", ["coco", "yolo", "mot"])
def test_cameras_come_back_onto_the_panorama(generated, tmp_path, name):
    devkit.export(name, generated, tmp_path, cameras="all", labels_only=True)
    assert devkit.evaluate("jrdb-det2d", generated, tmp_path)["AP"] == 1


def test_a_tracker_for_each_camera_gives_one_track_for_each_person(real, tmp_path):
    devkit.export("kitti-tracking", real, tmp_path / "out", labels_only=True)
    (run := tmp_path / "run").mkdir()
    for path in tmp_path.glob("out/training/label_02/*.txt"):
        rows, own = [line.split(" ", 2) for line in path.read_text().splitlines()], {}
        lines = [
            f"{frame} {own.setdefault(id_, len(own))} {rest} 0.5\n" for frame, id_, rest in rows
        ]
        (run / path.name).write_text("".join(lines))
    scores = devkit.evaluate("jrdb-track3d", real, run, export=tmp_path / "out")
    assert (scores["FP"], scores["FN"], scores["IDF1"]) == (0, 0, 1)


@pytest.mark.parametrize("name", ["kitti", "kitti-tracking", "openpcdet"])
def test_argoverse_boxes_come_back_through_the_vehicles_motion(town, tmp_path, name):
    dataset = devkit.open_dataset(town)
    devkit.export(name, dataset, tmp_path)
    (back,), labels = devkit.read_predictions(tmp_path, tmp_path).values(), dataset[0].boxes3d()
    ours, theirs = (b[np.lexsort((b.center[:, 0].round(2), b.frame))] for b in (back, labels))
    assert_allclose(ours.center, theirs.center, atol=1e-3)
    assert_allclose(np.exp(1j * ours.yaw), np.exp(1j * theirs.yaw), atol=1e-3)
    assert ours.category.tolist() == theirs.category.tolist()
    assert devkit.evaluate("argoverse-det", town, tmp_path)["AP"] == pytest.approx(1)


@pytest.mark.parametrize("name", ["coco", "yolo", "mot"])
def test_the_2d_formats_serve_the_other_datasets(town, walk, tmp_path, name):
    for root in (town, walk):
        dataset = devkit.open_dataset(root)
        report = devkit.export(name, dataset, out := tmp_path / root.name)
        (back,), labels = devkit.read_predictions(out, out).values(), dataset[0].boxes2d()
        assert report.written["images"] == len(dataset[0].frames_with("image"))
        assert back.frame.tolist() == labels.frame.tolist() != []
        assert_allclose(back.xyxy, labels.xyxy, atol=0.01)


@pytest.fixture
def exported(download, tmp_path):
    for sequence in (TRAIN, VAL):
        download.labels2d({0: [person2d()], 1: [], 2: [person2d()]}, sequence)
        download.labels3d({0: [person3d()], 1: [], 2: [person3d()]}, sequence)

    def export(name):
        devkit.export(name, download.open(), tmp_path / name, labels_only=True)
        return tmp_path / name

    return export


def test_predictions_for_val_score_val_and_an_empty_frame_counts(download, exported, tmp_path):
    out, run = exported("openpcdet"), tmp_path / "run"
    run.mkdir()
    for frame in range(3):
        (run / f"{VAL}_{frame:06d}.txt").write_text("4 1 0.15 0.8 0.5 1.7 0.3 pedestrian 0.9\r\n")
    scores = devkit.evaluate("jrdb-det3d", download.root, run, export=out)
    assert (scores["TP"], scores["FP"], scores.left_out) == (2, 1, [TRAIN])
    (run / f"{VAL}_000002.txt").unlink()
    with pytest.raises(InputError, match=f"has no {VAL}_000002.txt, for frame 2"):
        devkit.evaluate("jrdb-det3d", download.root, run, export=out)
    assert devkit.evaluate("jrdb-det3d", download.root, run, export=out, missing="empty")["FN"] == 1
    with pytest.raises(InputError, match=f"has no predictions for {TRAIN}"):
        devkit.evaluate("jrdb-det3d", download.root, run, export=out, split="train")
    with pytest.raises(InputError, match="name that export with --export"):
        devkit.evaluate("jrdb-det3d", download.root, run)


def test_coco_results_in_a_file_or_a_zip(download, exported, tmp_path):
    out, file = exported("coco"), tmp_path / "run/results.json"
    image = json.loads((out / "annotations/val.json").read_text())["images"][2]["id"]
    result = {"image_id": image, "category_id": 1, "bbox": [100, 100, 50, 120], "score": 0.3}
    file.parent.mkdir()
    file.write_text(json.dumps([result]))
    for run in (file, shutil.make_archive(tmp_path / "run", "zip", file.parent)):
        assert devkit.evaluate("jrdb-det2d", download.root, run, export=out)["AP"] == 0.5
    for change, message in [
        ({"image_id": 3}, "entry 1: the image_id is not one of the export's"),
        ({"category_id": 0}, r"entry 1: the class is not one of the export's \(1 pedestrian"),
        ({"bbox": [0, 0, -1, 5]}, "entry 1: the box has a negative"),
    ]:
        file.write_text(json.dumps([result, result | change]))
        with pytest.raises(InputError, match=message):
            devkit.read_predictions(out, file)


@pytest.mark.parametrize(
    ("name", "file", "row", "message"),
    [
        ("yolo", f"{VAL}_panorama_000000", "0 125 160 50 120 0.5", "in fractions of the image"),
        ("yolo", f"{VAL}_panorama_000000", "0 0.1 0.1 0.1 0.1 7", "save_conf=True"),
        ("mot", f"{VAL}_panorama", "0,1,100,100,50,120,1", "frames run from 1 to 3"),
        ("kitti", "500000", "Pedestrian 0 0 0 0 0 9 9 1 1 1 0 0 5 0 0.5 1", "17 columns"),
    ],
)
def test_a_bad_row_is_named(exported, tmp_path, name, file, row, message):
    (path := tmp_path / f"{file}.txt").write_text(f"\n{row}\n")
    with pytest.raises(InputError, match=f"{file}.txt, line 2: .*{message}"):
        devkit.read_predictions(exported(name), path, missing="empty")


def test_predictions_for_another_export_are_refused(download, exported, tmp_path):
    devkit.export("kitti", download.open(), tmp_path / "whole", labels_only=True, whole_sweep=True)
    with pytest.raises(InputError, match=r"000003\.txt is not among the export's samples \(24"):
        devkit.read_predictions(tmp_path / "whole", exported("kitti") / "training")


@pytest.mark.parametrize("name", ["coco", "mot"])
def test_both_pieces_of_someone_on_the_seam_become_one(exported, tmp_path, name):
    out, pieces = exported(name), [[3700, 100, 58.5, 120], [-2, 102, 32, 116]]
    if name == "mot":
        rows = [f"1,{id_},{','.join(map(str, box))},0.9\n" for id_, box in enumerate(pieces)]
        (run := tmp_path / f"{VAL}_panorama.txt").write_text("".join(rows))
    else:
        image = json.loads((out / "annotations/val.json").read_text())["images"][0]["id"]
        results = [{"image_id": image, "category_id": 1, "bbox": b, "score": 1} for b in pieces]
        (run := tmp_path / "run.json").write_text(json.dumps(results))
    assert devkit.read_predictions(out, run)[VAL].xyxy.tolist() == [[3700, 100, 3790, 220]]


def test_an_export_of_the_other_release_is_refused(download, tmp_path):
    download.labels3d({1727: []})
    devkit.export("openpcdet", download.open(), out := tmp_path / "out", labels_only=True)
    download.labels3d({1725: []})
    with pytest.raises(InputError, match="made from the 2019 release, but the truth is of 2022"):
        devkit.evaluate("jrdb-det3d", download.root, out)
