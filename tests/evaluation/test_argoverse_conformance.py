"""The official scorers' answers."""

import json
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from devkit.datasets.argoverse.maps import open_maps
from devkit.datasets.argoverse.scenarios import read_scenarios
from devkit.evaluation.argoverse.evaluate import evaluate_argoverse
from devkit.evaluation.argoverse.protocols import OFFICIAL
from devkit.formats.argoverse_forecasts import read_forecasts, write_forecasts
from devkit.maps.raster import Raster
from devkit.metrics.forecasting import Forecasts
from tests.argoverse_files import write_cuboids

OUR_NAMES = {
    "num_frames": "frames",
    "mota": "MOTA",
    "idf1": "IDF1",
    "mostly_tracked": "MT",
    "mostly_lost": "ML",
    "num_false_positives": "FP",
    "num_misses": "FN",
    "num_switches": "IDSW",
    "num_fragmentations": "Frag",
    "motp_centroid": "MOTP",
    "num_gt_tracks": "label_tracks",
    "num_gt_boxes": "labels",
    "motp_iou_on_centroid_matches": "MOTP_I",
    "motp_orientation_deg_on_centroid_matches": "MOTP_O",
}


@pytest.fixture(scope="module")
def cases(shared):
    return shared / "conformance/argoverse"


@pytest.fixture(scope="module")
def rebuilt(shared):
    return shared / "samples/argoverse/rebuilt"


def load(path):
    return json.loads(path.read_text())


def assert_figures(found, expected):
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=0, abs=1e-9)


def renamed(answer):
    return {ours: answer[theirs] for theirs, ours in OUR_NAMES.items() if theirs in answer}


def test_tracking(cases, rebuilt):
    results = cases / "tracking/predictions"
    for run in load(cases / "tracking/expected.json")["runs"]:
        protocol = replace(OFFICIAL, min_range=run["d_min"])
        scores = evaluate_argoverse("argoverse-track", rebuilt, results, protocol=protocol).scores()
        group = f"{run['category'].lower()}, {run['d_max']} m"
        assert_figures(scores.breakdowns["class"][group], renamed(run))
    assert scores.overall == scores.breakdowns["class"]["vehicle, 100 m"]


def test_tracking_edges(cases, tmp_path):
    answers = load(cases / "tracking_edges/expected.json")
    # The official code invents a frame in the one, and crashes in the other.
    answers["no_predictions_at_all"] = {"num_frames": 3, "mota": 0, "idf1": 0, "num_misses": 3}
    answers["duplicate_ground_truth_id"] = {"num_gt_boxes": 1, "mota": 1}
    answers["reversed_heading_costs_180"]["motp_orientation_deg_on_centroid_matches"] = 180
    for name, sides in load(cases / "tracking_edges/inputs.json").items():
        truth = write_cuboids(tmp_path / name / "truth", sides["ground_truth"])
        results = write_cuboids(tmp_path / name / "results", sides["predictions"])
        evaluation = evaluate_argoverse(
            "argoverse-track", truth, results, protocol="official", missing="empty"
        )
        assert_figures(evaluation, renamed(answers[name]))


@pytest.mark.parametrize(("case", "maps"), [("roi_filter_on", None), ("roi_filter_off", False)])
@pytest.mark.parametrize("protocol", ["official", "corrected"])
def test_detection(cases, rebuilt, case, maps, protocol):
    truth, results = rebuilt / "argoverse-tracking/sample", cases / "tracking/predictions"
    scores = evaluate_argoverse("argoverse-det", truth, results, protocol=protocol, maps=maps)
    answers = load(cases / "detection/expected.json")[case]
    assert_figures(scores, answers.pop("Average Metrics"))
    for name, figures in answers.items():
        assert_figures(scores.scores().breakdowns["class"][name.lower()], figures)


@pytest.fixture(scope="module")
def scenarios(shared):
    return read_scenarios(shared / "samples/argoverse/real/forecasting_sample")


@pytest.fixture(scope="module")
def forecasts(cases):
    given = load(cases / "forecasting/predictions.json").values()
    return Forecasts.from_mapping(*({int(k): v for k, v in part.items()} for part in given))


def test_forecasting(cases, rebuilt, scenarios, forecasts):
    with np.load(cases / "forecasting/painted_driveable_area.npz") as painted:
        maps = {
            name: replace(
                city, read_driveable=partial(Raster, painted[name] == 1, city.ground.origin)
            )
            for name, city in open_maps(rebuilt).items()
        }
    answers = load(cases / "forecasting/expected.json")
    for run in answers["runs"]:
        evaluation = evaluate_argoverse(
            "argoverse-forecast",
            scenarios,
            forecasts if run["use_probabilities"] else forecasts.replace(probability=None),
            protocol="official",
            maps=maps,
            guesses=run["k"],
            horizon=run["horizon"],
            miss_threshold=run["miss_threshold"],
        )
        assert_figures(evaluation, run["metrics"])
    each = evaluate_argoverse("argoverse-forecast", scenarios, forecasts, maps=False).scores()
    for name, figures in answers["per_sequence_k6_with_probabilities"].items():
        assert_figures(each.sequences[name], figures)


def test_constant_velocity(cases, scenarios):
    first, last = scenarios.observed[:, :1], scenarios.observed[:, -1:]
    guess = last + (last - first) / 19 * np.arange(1, 31)[:, np.newaxis]
    forecasts = Forecasts.from_arrays(scenarios.id, guess[:, np.newaxis])
    evaluation = evaluate_argoverse("argoverse-forecast", scenarios, forecasts, maps=False)
    assert_figures(evaluation, load(cases / "forecasting/expected.json")["constant_velocity_k1"])


def test_our_submission_holds_the_official_table(cases, forecasts, tmp_path):
    import h5py

    official = cases / "forecasting/submission.h5"
    write_forecasts(tmp_path / "ours.h5", forecasts)
    with h5py.File(official) as theirs, h5py.File(tmp_path / "ours.h5") as ours:
        assert list(ours) == list(theirs) == ["argoverse_forecasting"]
        table, expected = ours["argoverse_forecasting"], theirs["argoverse_forecasting"]
        assert (table.dtype, table.compression) == (expected.dtype, expected.compression)
        assert np.array_equal(table[:], expected[:])
    read = read_forecasts(official)
    assert np.array_equal(read.xy, forecasts.xy.astype(np.float32))
    assert np.array_equal(read.scenario, forecasts.scenario)
    assert np.array_equal(read.probability, forecasts.probability)
