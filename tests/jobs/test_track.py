import pickle

import numpy as np
import pytest

import devkit
from devkit.jobs.track import track
from tests.downloads import TRAIN, VAL, person2d, person3d


def supply(download, kind, frames, sequence=TRAIN):
    folder, suffix = ("3d", "pcd") if kind == "3d" else ("2d_stitched", "jpg")
    by_name = {
        f"{number:06d}.{suffix}": [{"score": 0.9} | person for person in people]
        for number, people in enumerate(frames)
    }
    return download.write(
        f"detections/detections_{folder}/{sequence}.json", {"detections": by_name}
    )


def ids(path):
    return [int(line.split()[1]) for line in path.read_text().splitlines()]


@pytest.fixture
def meeting(download):
    """Two people stand close, vanish, and are back in each other's place."""
    pair = [person2d(box=(left, 100, 60, 180)) for left in (500, 520)]
    supply(download, "2d", [pair] * 10 + [[]] * 5 + [pair[::-1]])
    return download.open()


@pytest.mark.parametrize("mode", ["2d", "3d", "fused"])
def test_the_output_is_ready_for_scoring(generated, tmp_path, mode):
    report = track(generated, tmp_path, mode=mode)
    for kind in ("2d", "3d") if mode == "fused" else [mode]:
        assert devkit.evaluate(f"jrdb-track{kind}", generated, tmp_path)["IDF1"] > 0.8
        assert report.written[f"boxes in {kind}/"] == len(ids(*tmp_path.glob(f"{kind}/*")))
    assert track(generated, tmp_path, mode=mode).steps_kept == 1


def test_modes_share_a_folder(generated, tmp_path):
    for mode in ("2d", "3d", "fused", "3d"):
        assert track(generated, tmp_path, mode=mode).steps_kept == 0
    assert len(list(tmp_path.glob("?d/*.txt"))) == 2


def test_a_user_s_detections_replace_the_supplied_ones(generated, tmp_path):
    devkit.export("jrdb-det", generated, tmp_path / "labels")
    track(generated, tmp_path / "files", mode="fused", detections=tmp_path / "labels")
    tables = {"3d": generated[0].boxes3d().replace(score=1)}
    track(generated, tmp_path / "tables", mode="fused", detections=tables)
    for kind, run in ("2d", "files"), ("3d", "files"), ("3d", "tables"):
        assert devkit.evaluate(f"jrdb-track{kind}", generated, tmp_path / run)["FN"] == 0


def test_changed_detections_are_tracked_again(download, tmp_path):
    download.labels3d({0: []}, VAL)
    supply(download, "3d", [[person3d(), person3d() | {"label_id": "car:1"}]])
    assert +track(download.open(), tmp_path / "out").left_out == {
        "sequences without 3D detections": 1,
        "detections of another class or with no size": 1,
    }
    supply(download, "3d", [[]])
    track(download.open(), tmp_path / "out")
    assert ids(tmp_path / f"out/3d/{TRAIN}.txt") == []


def test_odometry_is_used_even_with_gaps(download, tmp_path):
    supply(download, "3d", [[person3d(center=(9 - x, 0, 0))] for x in (0, 0, 2, 2, 4, 4)])
    upright = {"x": 0, "y": 0, "z": 0, "w": 1}
    poses = {
        f"{frame:06d}.pcd": {"position": {"x": x, "y": 50, "z": 0}, "orientation": upright}
        for frame, x in [(1, 0), (2, 2), (4, 4)]
    }
    download.write(f"odometry/{TRAIN}.json", {"odometry": poses})
    track(download.open(), tmp_path / "out")
    assert ids(tmp_path / f"out/3d/{TRAIN}.txt") == [1] * 6


def test_embeddings_come_from_files_or_a_model(meeting, tmp_path):
    def first_person_s_left(embeddings):
        track(meeting, tmp_path / "out", mode="2d", embeddings=embeddings)
        return float((tmp_path / f"out/2d/{TRAIN}.txt").read_text().splitlines()[-2].split()[6])

    np.save(tmp_path / f"{TRAIN}.npy", looks := np.tile(np.eye(2), (11, 1)))
    np.savez(tmp_path / "all.npz", **{TRAIN: looks})
    for source in (tmp_path, tmp_path / "all.npz", lambda frame, boxes: np.eye(2)):
        assert first_person_s_left(source) > 515
    assert first_person_s_left(lambda frame, boxes: np.ones((2, 2))) < 505
    assert first_person_s_left(None) < 505


def test_missing_panoramas_are_counted(meeting, tmp_path):
    report = track(meeting, tmp_path / "out", mode="2d")
    assert +report.left_out == {"looks of boxes with no panorama or embedding": 22}


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda file: np.save(file, np.ones((3, 8))), r"22 boxes need .* \(22, D\)"),
        (lambda file: np.save(file, np.full((22, 8), np.inf)), "embedding 0 is not finite"),
        (lambda file: np.save(file, np.full((22, 8), None)), "pickles are never loaded"),
        (lambda file: pickle.dump([1], file), "pickles are never loaded"),
        (lambda file: np.savez(file, other=[1]), f"no array is called {TRAIN}"),
        (lambda file: None, "no whole array"),
    ],
)
def test_bad_embeddings_are_explained(meeting, tmp_path, write, message):
    with (tmp_path / "looks.npy").open("wb") as file:
        write(file)
    with pytest.raises(devkit.InputError, match=rf"looks\.npy: .*{message}"):
        track(meeting, tmp_path / "out", mode="2d", embeddings=tmp_path / "looks.npy")


def test_missing_detections_are_explained(meeting, tmp_path):
    with pytest.raises(devkit.NotAvailableError, match=r"without 3D detections.*--detections"):
        track(meeting, tmp_path / "out")
    assert not (tmp_path / "out").exists()
