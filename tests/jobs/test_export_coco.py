import json

import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import devkit
from devkit import InputError, NotAvailableError
from tests.downloads import TEST, TRAIN, VAL, files_below, person2d


def load(out, split="train"):
    return json.loads((out / f"annotations/{split}.json").read_text())


def average_precision(path):
    truth = COCO(path)
    found = [
        {key: box[key] for key in ("image_id", "category_id", "bbox")} | {"score": 1}
        for box in truth.dataset["annotations"]
        if not box["iscrowd"]
    ]
    scorer = COCOeval(truth, truth.loadRes(found), "bbox")
    scorer.evaluate(), scorer.accumulate(), scorer.summarize()
    return scorer.stats[0]


@pytest.mark.parametrize("seam", ["clip", "split"])
def test_pycocotools_scores_the_export_against_itself_at_1(either, tmp_path, seam):
    devkit.export("coco", either, tmp_path, seam=seam, labels_only=True)
    assert average_precision(tmp_path / "annotations/train.json") == pytest.approx(1)
    assert {"info", "licenses"} <= load(tmp_path).keys()  # Without them pycocotools 2.0.9 crashes.


@pytest.mark.parametrize(
    ("seam", "expected"),
    [("clip", [[0, 400, 30, 80]]), ("split", [[3740, 400, 20, 80], [0, 400, 30, 80]])],
)
def test_a_seam_box_keeps_its_original(download, tmp_path, seam, expected):
    download.labels2d({0: [person2d(0, (3740, 400, 50, 120))]})
    devkit.export("coco", download.open(), tmp_path / "out", seam=seam, labels_only=True)
    boxes = load(tmp_path / "out")["annotations"]
    assert [box["bbox"] for box in boxes] == expected
    for box in boxes:
        assert box["original_bbox"] == [3740, 400, 50, 120]
        assert box["area"] == box["bbox"][2] * 80
        assert (box["track_id"], box["instance_id"], box["source_track_id"]) == (1, 1, 0)


def test_ids_are_unique_and_images_keep_theirs_in_any_selection(download, tmp_path):
    other = "stlc-111-2019-04-19_0"
    for sequence in (TRAIN, other, VAL):
        download.labels2d({0: [person2d(5)], 1: [], 4: [person2d(5), person2d(6)]}, sequence)
    devkit.export("coco", download.open(), tmp_path / "all", labels_only=True)
    devkit.export("coco", download.open().select(other), tmp_path / "one", labels_only=True)
    whole = load(tmp_path / "all")
    assert [box["id"] for box in whole["annotations"]] == [1, 2, 3, 4, 5, 6]
    assert [box["track_id"] for box in whole["annotations"]] == [1, 1, 2, 3, 3, 4]
    assert [image["frame_id"] for image in whole["images"]] == [0, 1, 2] * 2
    assert whole["images"][3:] == load(tmp_path / "one")["images"]
    assert whole["images"][2]["file_name"] == f"image_stitched/{TRAIN}/000004.jpg"
    assert [video["sequence"] for video in load(tmp_path / "all", "val")["videos"]] == [VAL]


def test_ids_run_on_through_a_long_sequence(download, tmp_path):
    download.labels2d({frame: [person2d(5), person2d(6), person2d(9)] for frame in range(1500)})
    devkit.export("coco", download.open(), tmp_path / "out", labels_only=True)
    boxes = load(tmp_path / "out")["annotations"]
    assert [box["id"] for box in boxes] == list(range(1, 4501))
    assert [box["track_id"] for box in boxes] == [1, 2, 3] * 1500


def test_what_is_ignored_or_left_out_is_reported(download, tmp_path):
    people = [
        person2d(1),
        person2d(2, occlusion="Fully_occluded"),
        person2d(3, (5, 500, 30, 30)),
        person2d() | {"label_id": "robot:1"},
    ]
    download.labels2d({0: people, 1: [person2d()]})
    source = download.image(0)
    download.image(2)
    before = files_below(download.root)
    report = devkit.export("coco", download.open(), tmp_path / "out")
    assert [box["iscrowd"] for box in load(tmp_path / "out")["annotations"]] == [0, 1]
    assert +report.left_out == {
        "frames missing from the panorama 2D labels": 1,
        "frames missing from the panorama images": 1,
        "boxes in frames that were left out": 1,
        "boxes of a class other than pedestrian": 1,
        "boxes with no area inside their image": 1,
    }
    (image,) = load(tmp_path / "out")["images"]
    assert (tmp_path / "out/images" / image["file_name"]).readlink() == source
    devkit.export("coco", download.open(), tmp_path / "out", copy_images=True)
    assert not (tmp_path / "out/images" / image["file_name"]).is_symlink()
    assert files_below(download.root) == before


def test_cameras_are_videos_of_their_own(generated, tmp_path):
    devkit.export("coco", generated, tmp_path, cameras="all")
    file = load(tmp_path)
    assert [video["camera"] for video in file["videos"]] == list(generated[0].rig.cameras)
    assert {image["width"] for image in file["images"]} == {752}
    assert len({image["id"] for image in file["images"]}) == 15
    assert average_precision(tmp_path / "annotations/train.json") == pytest.approx(1)
    assert {"info", "licenses"} <= load(tmp_path).keys()  # Without them pycocotools 2.0.9 crashes.


def test_only_a_test_split_goes_without_labels(download, tmp_path):
    download.image(0)
    with pytest.raises(NotAvailableError, match="missing from the panorama 2D labels"):
        devkit.export("coco", download.open(), tmp_path / "out")
    download.image(0, sequence=TEST)
    devkit.export("coco", download.open(), tmp_path / "out")
    assert [path.name for path in (tmp_path / "out/annotations").iterdir()] == ["test.json"]
    assert len(load(tmp_path / "out", "test")["images"]) == 1


def test_resized_images_are_refused(download, tmp_path):
    download.labels2d({0: []})
    download.image(0, size=(1880, 240))
    with pytest.raises(InputError, match=r"000000\.jpg is 1880×240, but"):
        devkit.export("coco", download.open(), tmp_path / "out")
