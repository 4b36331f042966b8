import shutil

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

import devkit
from devkit.cli import forecast as commands
from devkit.jobs.forecast import forecast
from devkit.synthetic.argoverse_map import scenario
from tests.argoverse_files import write_maps, write_scenario


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = write_maps(tmp_path_factory.mktemp("argoverse")).parent
    for split, numbers in {"train": range(20, 56), "val": range(12)}.items():
        (root / split / "data").mkdir(parents=True)
        for number in numbers:
            (root / split / f"data/{number}.csv").write_bytes(scenario(number)[0])
    write_scenario(root / "test_obs/data/7.csv", {"AGENT": scenario(7)[1][:20].tolist()})
    return root


def test_each_aid_improves_the_score(root, tmp_path):
    forecast(root / "val", tmp_path / "constant-velocity.h5")
    for method in "nearest", "nearest-pruned", "nearest-lanes":
        forecast(root, tmp_path / f"{method}.h5", method=method, train=root, split="val")
    runs = devkit.evaluate("argoverse-forecast", root / "val", tmp_path).runs
    error, on_road = (
        {name: run["corrected"].overall[figure] for name, run in runs.items()}
        for figure in ("minFDE", "DAC")
    )
    assert error["nearest-lanes"] < error["nearest"] < error["constant-velocity"]
    assert on_road["nearest-pruned"] > on_road["nearest"]


def test_the_test_split_can_be_submitted(root, tmp_path):
    report = forecast(root / "test_obs", tmp_path / "out", train=root / "train", guesses=2)
    assert (report.folder, report.notes) == (tmp_path / "out/forecasts.h5", [])
    sent = devkit.submit("argoverse-forecast", root, tmp_path / "out", tmp_path / "sent")
    assert sent.written == report.written == {"scenarios": 1, "guesses": 2}


def test_only_a_baselines_forecasts_are_replaced(root, tmp_path):
    forecast(root / "val", tmp_path)
    forecast(root / "train", tmp_path)
    forecasts = devkit.read_forecasts(tmp_path / "forecasts.h5")
    assert len(forecasts) == 36
    devkit.write_forecasts(tmp_path / "forecasts.h5", forecasts)
    with pytest.raises(devkit.InputError, match="is not a baseline's forecasts"):
        forecast(root / "val", tmp_path)


def test_learning_from_the_same_scenarios_is_noted(root, tmp_path):
    assert "mean nothing" in str(forecast(root / "val", tmp_path, train=root / "val"))


def test_maps_elsewhere_must_be_named(root, tmp_path):
    apart = shutil.copytree(root / "val", tmp_path / "a/b/c/val")
    with pytest.raises(devkit.NotAvailableError, match="--maps"):
        forecast(apart, tmp_path, train=root)
    assert forecast(apart, tmp_path, train=root, maps=root).written["scenarios"] == 12


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "lstm"}, "method must be one of constant-velocity"),
        ({"method": "nearest"}, "name a folder of scenarios with --train"),
        ({"method": "constant-velocity", "train": "."}, "leave out --train"),
        ({"split": "test"}, "has no 'test' split"),
    ],
)
def test_bad_options_are_refused(root, tmp_path, options, message):
    with pytest.raises(devkit.InputError, match=message):
        forecast(root / "val", tmp_path, **options)


def test_nothing_is_written_among_the_scenarios(root):
    with pytest.raises(devkit.InputError, match="inside the dataset"):
        forecast(root / "val", root / "val/data")


def test_the_command_passes_its_options_on(root, tmp_path):
    app = typer.Typer()
    app.command()(commands.forecast)
    options = "--method", "nearest", "--train", root, "--guesses", 3, "--split", "val"
    done = CliRunner().invoke(app, list(map(str, [root, tmp_path, *options])))
    assert (done.exit_code, "12  scenarios" in done.stdout) == (0, True)
    assert np.bincount(devkit.read_forecasts(tmp_path / "forecasts.h5").scenario).max() == 3
