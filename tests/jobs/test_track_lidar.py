import shutil

import pytest

import devkit
from benchmarks.baselines import write_drive
from devkit.jobs.track_lidar import track_lidar

pytestmark = [pytest.mark.numpy2, pytest.mark.usefixtures("open3d")]

NO_AIDS = {"driveable_area": False, "map_ground": False, "lane_heading": False}


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    return write_drive(tmp_path_factory.mktemp("town"), frames=6, beams=48, steps=900)


def test_the_results_can_be_scored_and_submitted(drive, tmp_path):
    assert track_lidar(drive, tmp_path / "out").written["frames"] == 6
    scores = devkit.evaluate("argoverse-track", drive, tmp_path / "out")
    assert (scores["FP"], scores["IDSW"]) == (1, 0)  # The far bus's front once passes for a car.
    assert scores["MOTA"] > 0.8
    assert scores["MOTP"] < 0.3
    sent = devkit.submit("argoverse-track", drive, tmp_path / "out", tmp_path / "sent")
    assert sent.written["frames"] == 6


def test_a_run_is_kept_until_its_options_change(drive, tmp_path):
    everything = track_lidar(drive, tmp_path).written["boxes"]
    assert track_lidar(drive, tmp_path).steps_kept == 1
    far = track_lidar(drive, tmp_path, veto=lambda _, boxes: boxes.distance < 20)
    assert 0 < far.written["boxes"] < everything


def test_without_aids_no_map_is_needed_and_a_lost_sweep_is_empty(drive, tmp_path):
    log = shutil.copytree(drive[0].path, tmp_path / "a/b/c/drive")
    max(log.glob("lidar/*")).unlink()
    with pytest.raises(devkit.NotAvailableError, match="--maps"):
        track_lidar(devkit.open_dataset(log), tmp_path / "out")
    report = track_lidar(devkit.open_dataset(log), tmp_path / "out", **NO_AIDS)
    assert (report.written["frames"], report.left_out.total()) == (5, 1)
    assert max(tmp_path.glob("out/drive/*/*.json")).read_text() == "[]\n"
