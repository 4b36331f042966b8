import json

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose

from devkit import Boxes3D, InputError
from devkit.datasets.argoverse.download import open_argoverse
from devkit.formats.argoverse_forecasts import read_forecasts, write_forecasts
from devkit.formats.argoverse_tracks import tracking_submission
from devkit.metrics.forecasting import Forecasts
from tests.argoverse_files import START, write_log

BOX = Boxes3D([4, 1, 0.5], [4.5, 2, 1.5], 0.6, frame=1, track_id=7, category="large_vehicle")


@pytest.fixture
def logs(tmp_path):
    return open_argoverse(write_log(tmp_path / "log", [START + 1, START + 3]))


def test_a_tracking_submission_has_a_file_for_every_sweep(logs):
    files = dict(tracking_submission(logs, {"log": BOX.replace(score=0.25)}))
    stem = "log/per_sweep_annotations_amodal/tracked_object_labels"
    assert json.loads(files.pop(f"{stem}_{START + 1}.json")) == []
    assert json.loads(files.pop(f"{stem}_{START + 3}.json")) == [
        {
            "center": {"x": 4, "y": 1, "z": 0.5},
            "rotation": pytest.approx({"x": 0, "y": 0, "z": np.sin(0.3), "w": np.cos(0.3)}),
            "length": 4.5,
            "width": 2,
            "height": 1.5,
            "track_label_uuid": "log-7",
            "timestamp": START + 3,
            "label_class": "LARGE_VEHICLE",
            "score": 0.25,
        }
    ]
    assert not files
    assert [text for _, text in tracking_submission(logs, {"log": BOX[:0]})] == [b"[]\n"] * 2


@pytest.mark.parametrize(
    ("results", "message"),
    [
        ({}, "no results for log"),
        ({"log": BOX.replace(frame=2)}, "frames run from 0 to 1"),
        ({"log": BOX.replace(reference="world")}, "apply ego_from_world"),
        ({"log": BOX.replace(category=None)}, "needs a category"),
    ],
)
def test_what_the_leaderboard_would_misread_is_refused(logs, results, message):
    with pytest.raises(InputError, match=message):
        list(tracking_submission(logs, results))


def test_a_forecast_is_thirty_rows_and_a_scenarios_are_together(tmp_path, rng):
    xy = rng.uniform(0, 4000, (3, 30, 2))
    write_forecasts(tmp_path / "a.h5", Forecasts(xy, [9, 4, 9], [0.1, 1, 0.9]))
    with h5py.File(tmp_path / "a.h5") as file:
        table = file["argoverse_forecasting"][:]
    assert table.shape == (90, 4)
    assert table[31].tolist() == [9, *xy[0, 1].astype(np.float32), 0.1]
    read = read_forecasts(tmp_path / "a.h5")
    assert (read.scenario.tolist(), read.probability.tolist()) == ([4, 9, 9], [1, 0.1, 0.9])
    assert_allclose(read.xy, xy[[1, 0, 2]], rtol=1e-7)
    write_forecasts(tmp_path / "a.h5", read.replace(probability=None))
    assert read_forecasts(tmp_path / "a.h5").probability is None
    with pytest.raises(InputError, match="30 steps"):
        write_forecasts(tmp_path / "a.h5", read.replace(xy=read.xy[:, :20]))


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("other", [(1, 0, 0)] * 30, "no table 'argoverse_forecasting'"),
        ("argoverse_forecasting", [(1, 0)] * 30, r"shape \(30, 2\)"),
        ("argoverse_forecasting", [(1, 0, 0)] * 30 + [(5, 0, 0)] * 20, "scenario 5 has 20 rows"),
        ("argoverse_forecasting", [(1, 0, 0)] * 29 + [(1, np.nan, 0)], "scenario 1: xy is NaN"),
        ("argoverse_forecasting", [(0.5, 0, 0)] * 30, "whole numbers"),
    ],
)
def test_a_bad_forecast_file_is_explained(tmp_path, name, rows, message):
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        file[name] = rows
    with pytest.raises(InputError, match=rf"a\.h5: .*{message}"):
        read_forecasts(path)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(InputError, match=r"a\.h5: not a whole HDF5 file"):
        read_forecasts(path)
