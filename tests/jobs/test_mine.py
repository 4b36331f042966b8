import csv
import math

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

import devkit
from devkit.cli import forecast as commands
from devkit.jobs.mine import mine
from tests.argoverse_files import START, cuboid, write_cuboids, write_log, write_maps, write_pose
from tests.downloads import TRAIN


def write_crossing(root, frames=60):
    """The recording vehicle faces north, and a car and a runner cross the town eastwards."""
    times = [START + frame * 10**8 for frame in range(frames)]
    log = write_log(root / "val/log")
    labels = {}
    for frame, time in enumerate(times):
        write_pose(log, time, 1200, 780 + frame / 10, yaw=math.pi / 2)
        ahead, left = 18.1 - frame / 10, 20 - frame
        labels[time] = [
            cuboid(ahead, left, uuid="car", yaw=-math.pi / 2),
            cuboid(ahead, left + 4, uuid="runner", kind="PEDESTRIAN"),
            *[cuboid(5, 5, uuid="glimpsed")] * (frame == 55),
        ]
    write_cuboids(root / "val", {"log": labels})
    write_maps(root)
    return devkit.open_dataset(root)


def index(out):
    return list(csv.DictReader(next(out.glob("index/*")).read_text().splitlines()))


def test_a_window_reads_back_in_the_world_frame(tmp_path):
    report = mine(write_crossing(tmp_path / "data"), tmp_path / "out")
    assert report.written == {"scenarios": 1, "of them for: intersection": 1}
    found, steps = devkit.read_scenarios(tmp_path / "out/val")[0], np.arange(50)
    assert found.agent == pytest.approx(
        np.column_stack([1180 + steps, 798.1 + 0 * steps]), abs=1e-6
    )
    assert found.av[:, 1] == pytest.approx(780 + steps / 10, abs=1e-6)
    assert np.abs(found.timestamps - (START + steps * 10**8)).max() < 1000
    assert (found.city, found.other_ids.tolist()) == ("PIT", ["runner"])
    row = {"scenario": str(found.id), "first_frame": "0", "uuid": "car", "reasons": "intersection"}
    assert index(tmp_path / "out") == [row]


def test_another_stride_replaces_the_windows_and_keeps_their_ids(tmp_path):
    dataset, out = write_crossing(tmp_path / "data"), tmp_path / "out"
    mine(dataset, out, stride=5)
    ids = [int(row["scenario"]) for row in index(out)]
    assert devkit.read_scenarios(out, ids).others.counts.tolist() == [1, 1, 2]
    assert mine(dataset, out, stride=5).steps_kept == 1
    mine(dataset, out)
    assert devkit.read_scenarios(out).id.tolist() == ids[:1]


def test_a_window_needs_every_pose(tmp_path):
    write_crossing(tmp_path / "data")
    min((tmp_path / "data/val/log/poses").iterdir()).unlink()
    mine(devkit.open_dataset(tmp_path / "data"), tmp_path / "out", stride=5)
    assert [row["first_frame"] for row in index(tmp_path / "out")] == ["5", "10"]


def test_what_cannot_be_mined_is_refused(tmp_path, download):
    with pytest.raises(devkit.NotAvailableError, match="under 50 labelled frames: 1"):
        mine(write_crossing(tmp_path / "data", frames=49), tmp_path / "out")
    download.sensors([0], TRAIN)
    with pytest.raises(devkit.InputError, match="needs Argoverse tracking logs"):
        mine(devkit.open_dataset(download.root), tmp_path / "out")


def test_the_command_mines_a_real_log_for_the_forecasters(shared, tmp_path):
    app, root = typer.Typer(), shared / "samples/argoverse/rebuilt/argoverse-tracking"
    app.command()(commands.mine)
    done = CliRunner().invoke(app, [str(root), str(tmp_path), "--stride", "25", "--workers", "1"])
    assert (done.exit_code, "23  scenarios" in done.stdout) == (0, True)
    devkit.forecast(tmp_path, tmp_path / "guess.h5")
    assert devkit.evaluate("argoverse-forecast", tmp_path, tmp_path, maps=False)["minFDE"] < 10
