import json
import shutil
import zipfile

import numpy as np
import pytest

import devkit
from devkit import Boxes2D, Boxes3D, InputError
from devkit.datasets.jrdb.catalogue import CATALOGUE
from tests.downloads import TEST

BOX_A = Boxes3D([4, 1, 0.15], [0.8, 0.5, 1.7], np.pi - 0.3, frame=1, track_id=5, score=0.9)
ON_SEAM = Boxes2D([-20, 100, 30, 220], frame=1, track_id=10**12, score=0.9)


@pytest.fixture
def small(download):
    download.sensors([0, 1], TEST)
    return download.open()


def members(report):
    with zipfile.ZipFile(report.folder) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


@pytest.mark.parametrize(
    ("task", "boxes", "name", "row"),
    [
        ("det3d", BOX_A, f"{TEST}/000001.txt", "1.7 0.8 0.5 -1 0.7 4 -0.3 0.9"),
        (
            "det2d",
            ON_SEAM,
            f"{TEST}/image_stitched/000001.txt",
            "3740 100 3790 220" + " -1" * 7 + " 0.9",
        ),
        ("track3d", BOX_A, "CIWT/data/0003.txt", "-1 0.7 4 0.5 1.7 0.8 -0.3 0.9"),
        (
            "track2d",
            ON_SEAM,
            "CIWT/data/0003.txt",
            "1 0 Pedestrian 0 0 -1 3740 100 50 120" + " -1" * 7 + " 0.9",
        ),
    ],
)
def test_the_leaderboards_layout(small, tmp_path, task, boxes, name, row):
    report = devkit.submit(
        f"jrdb-{task}", small, boxes, tmp_path / "out", partial=True, release="2022"
    )
    files = members(report)
    assert files[name].endswith(f"{row}\n")
    assert (len(files), len(files[name].split(" "))) == ((2, 17) if "det" in task else (1, 18))
    assert "Unconfirmed: " in str(report)
    assert json.loads(zipfile.ZipFile(report.folder).comment)["release"] == "2022"


def test_the_whole_test_split_needs_no_option(download, tmp_path):
    download.root /= "test_dataset_without_labels"
    lengths = {name: entry.frames for name, entry in CATALOGUE.items() if entry.split == "test"}
    for name, frames in lengths.items():
        download.labels3d({n: [] for n in range(frames)}, name)
    results = dict.fromkeys(lengths, BOX_A)
    report = devkit.submit("jrdb-track3d", download.root, results, tmp_path / "a.zip")
    assert list(members(report)) == [f"CIWT/data/{n:04d}.txt" for n in range(27)]
    assert "Packed for the 2022 leaderboard" in str(report)
    with pytest.raises(InputError, match="--release is 2019, but the download is of 2022"):
        devkit.submit("jrdb-track3d", download.root, results, tmp_path, release="2019")
    download.labels3d({0: []}, TEST)
    with pytest.raises(InputError, match=f"{TEST} has 1 frames, not 1,604"):
        devkit.submit("jrdb-track3d", download.root, results, tmp_path)


def test_what_the_server_would_refuse_or_misread(small, tmp_path):
    def submit(results, out=tmp_path / "a.zip", **options):
        return devkit.submit(
            "jrdb-det3d", small, results, out, **{"partial": True, "release": "2022"} | options
        )

    (run := tmp_path / "run" / TEST).mkdir(parents=True)
    for frame in range(4):
        (run / f"{frame:06d}.txt").touch()
    (tmp_path / "mine.zip").write_text("mine")
    for arguments, options, message in [
        ([BOX_A], {"partial": False}, "needs the whole test split"),
        ([BOX_A], {"release": None}, "add --release"),
        ([run.parent], {}, "goes on to frame 3, but the sequence ends at 1"),
        ([BOX_A.replace(frame=2)], {}, "frames run from 0 to 1"),
        ([{1: BOX_A}], {}, "frame 0 is missing"),
        ([BOX_A.replace(category="car")], {}, "has no pedestrian"),
        ([BOX_A, tmp_path / "mine.zip"], {}, "is not an earlier submission"),
        ([BOX_A, next(iter(small.roots))], {}, "inside the dataset"),
    ]:
        with pytest.raises(InputError, match=message):
            submit(*arguments, **options)
    assert sorted(path.name for path in tmp_path.glob("*.zip*")) == ["mine.zip"]
    assert "1.7 0.5 0.8 " in members(submit(BOX_A, server_sizes="legacy"))[f"{TEST}/000001.txt"]


def test_a_box_a_hair_left_of_the_image_stays_there(small, tmp_path):
    box = ON_SEAM.replace(xyxy=[-1.5, 100, 50, 220])
    report = devkit.submit("jrdb-track2d", small, box, tmp_path, partial=True, release="2022")
    assert " -1.5 100 51.5 120 " in members(report)["CIWT/data/0003.txt"]


def test_results_of_one_release_are_not_packed_for_the_other(download, tmp_path):
    download.labels3d({1727: []})
    devkit.export("openpcdet", download.open(), out := tmp_path / "out", labels_only=True)
    download.labels3d({1725: []})
    with pytest.raises(InputError, match="download is of 2022, but the export was of 2019"):
        devkit.submit("jrdb-det3d", download.root, out, tmp_path / "a.zip", partial=True)


def test_from_an_export_to_a_package_that_scores_1(generated, tmp_path):
    devkit.export("kitti", generated, tmp_path / "kitti", labels_only=True)
    labels = tmp_path / "kitti/training/label_2"
    report = devkit.submit("jrdb-det3d", generated, labels, tmp_path / "out", partial=True)
    assert devkit.evaluate("jrdb-det3d", generated, report.folder)["AP"] == 1


def test_argoverse_packages_score_as_their_results_do(town, tmp_path):
    for benchmark, results in [
        ("argoverse-track", town / "results/tracker"),
        ("argoverse-forecast", town / "results/constant-velocity.h5"),
    ]:
        for _ in range(2):
            report = devkit.submit(benchmark, town, results, tmp_path)
        packed, given = (devkit.evaluate(benchmark, town, one) for one in (report.folder, results))
        assert packed.scores().overall == pytest.approx(given.scores().overall)
        assert "not the test split" in str(report)
    with pytest.raises(InputError, match="not an earlier submission"):
        devkit.submit(benchmark, town, results, shutil.copy(results, tmp_path / "mine.h5"))
    boxes = devkit.open_dataset(town)[0].boxes3d()
    with pytest.raises(InputError, match="has the class CAR"):
        devkit.submit("argoverse-det", town, boxes.replace(category="car"), tmp_path)
    with pytest.raises(InputError, match="needs an id of its own"):
        devkit.submit("argoverse-track", town, boxes.replace(track_id=1), tmp_path)
    with pytest.raises(InputError, match="have no forecast"):
        devkit.submit("argoverse-forecast", town, {1: np.zeros((1, 30, 2))}, tmp_path)
