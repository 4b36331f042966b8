"""A second export into one folder."""

import pytest

import devkit
from devkit import InputError
from devkit.formats.manifest import Manifest
from tests.downloads import TRAIN, VAL, files_below, person2d, person3d

FORMATS = ["coco", "yolo", "mot", "kitti", "kitti-tracking", "openpcdet", "jrdb-det", "jrdb-track"]
OTHER = "stlc-111-2019-04-19_0"


def visible(folder):
    return {name: data for name, data in files_below(folder).items() if name[0] != "."}


@pytest.fixture
def download(download):
    for sequence in (TRAIN, OTHER, VAL):
        download.sensors([0], sequence)
        download.labels2d({0: [person2d()]}, sequence)
        download.labels3d({0: [person3d()]}, sequence)
    return download


@pytest.mark.parametrize("name", FORMATS)
def test_piece_by_piece_ends_as_all_at_once(download, tmp_path, name):
    dataset = download.open()
    devkit.export(name, dataset, tmp_path / "once")
    devkit.export(name, dataset.select(OTHER), out := tmp_path / "pieces", labels_only=True)
    for some in (dataset.split("train"), dataset.split("val")):
        devkit.export(name, some, out)
    assert visible(out) == visible(tmp_path / "once")
    again = devkit.export(name, dataset, out)
    assert again.steps_kept == again.steps > 0


def test_only_what_a_changed_input_touches_is_redone(download, tmp_path):
    devkit.export("kitti", download.open(), out := tmp_path / "out")
    download.labels3d({0: [person3d(center=(5, 1, 0))]}, VAL)
    report = devkit.export("kitti", download.open(), out)
    assert report.steps - report.steps_kept == 1
    devkit.export("kitti", download.open(), tmp_path / "fresh")
    assert visible(out) == visible(tmp_path / "fresh")


@pytest.mark.parametrize(
    ("name", "options"),
    [("yolo", {"tiles": True}), ("coco", {"seam": "split"}), ("kitti", {"whole_sweep": True})],
)
def test_other_options_leave_nothing_stale(download, tmp_path, name, options):
    devkit.export(name, download.open(), out := tmp_path / "out", **options)
    (out / "mine.txt").write_text("kept")
    for folder in (out, tmp_path / "fresh"):
        devkit.export(name, download.open(), folder)
    assert visible(out) == visible(tmp_path / "fresh") | {"mine.txt": b"kept"}


def test_what_would_lose_or_mix_work_is_refused(download, tmp_path):
    dataset = download.open()
    devkit.export("coco", dataset, out := tmp_path / "out")
    before = files_below(out)
    for name, some, options, message in [
        ("yolo", dataset, {}, "holds JRDB as coco"),
        ("coco", dataset.select(TRAIN), {}, f"holds {OTHER}, which train would lose"),
        ("coco", dataset.split("val"), {"tiles": True}, "train split with other options"),
        ("coco", dataset, {"labels_only": True}, "holds images or scans too"),
        ("coco", dataset, {"whole_sweep": True}, "coco has no option whole_sweep"),
    ]:
        with pytest.raises(InputError, match=message):
            devkit.export(name, some, out, **options)
    assert files_below(out) == before


def test_an_unfinished_export_is_guarded_too_and_lists_nothing(download, tmp_path):
    download.write(f"images/image_0/{VAL}/000000.jpg", "broken")
    with pytest.raises(InputError, match="cannot be decoded"):
        devkit.export("kitti", download.open(), out := tmp_path / "out")
    with pytest.raises(InputError, match="holds images or scans too"):
        devkit.export("kitti", download.open(), out, labels_only=True)
    devkit.export("kitti", download.open().split("train"), out)
    assert [len((out / f"ImageSets/{s}.txt").read_text().split()) for s in ("train", "val")] == [
        2,
        0,
    ]


def test_an_edited_config_stops_a_run_but_costs_no_manifest(download, tmp_path):
    devkit.export("yolo", download.open(), out := tmp_path / "out", tiles=True)
    (out / "data.yaml").write_text("mine")
    with pytest.raises(InputError, match=r"data\.yaml was not made by export, or was changed"):
        devkit.export("yolo", download.open(), out)
    assert (out / "data.yaml").read_text() == "mine"
    assert len(Manifest.read(out).clips) == 3


def test_a_manifest_of_version_1_opens_and_a_later_one_says_so(tmp_path):
    text = (
        '{"version":1,"format":"openpcdet","dataset":"JRDB","categories":["pedestrian"],'
        '"options":{"labels_only":true},"clips":[{"sequence":"a b","split":"val","id":10,'
        '"runs":[[0,2],[5,6]]}],"rigs":[]}'
    )
    (tmp_path / "manifest.json").write_text(text)
    (tmp_path / "a_b_000005.txt").write_text("4 1 0.15 0.8 0.5 1.7 0.3 Pedestrian 0.5")
    boxes = devkit.read_predictions(tmp_path, tmp_path, missing="empty")["a b"]
    assert (boxes.frame, boxes.score, boxes.yaw) == (5, 0.5, 0.3)
    (tmp_path / "manifest.json").write_text(text.replace(":1,", ":2,"))
    with pytest.raises(InputError, match="has version 2; upgrade"):
        Manifest.read(tmp_path)
