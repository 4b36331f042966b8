"""Forecasting, on cases worked out on paper. The agents drive east along the town's street."""

import numpy as np
import pytest

import devkit
from devkit.datasets.argoverse.scenarios import read_scenarios
from devkit.evaluation.argoverse.evaluate import evaluate_argoverse
from devkit.formats.argoverse_forecasts import write_forecasts
from devkit.metrics.forecasting import Forecasts
from tests.argoverse_files import write_maps, write_scenario

TRACK = np.linspace((1120, 800), (1169, 800), 50)
FUTURE = TRACK[20:]


def aside(first, last):
    """A guess that is so many metres north of the truth at its first and its last step."""
    return FUTURE + np.linspace((0, first), (0, last), 30)


@pytest.fixture
def root(tmp_path):
    write_maps(tmp_path)
    for number in (1, 2):
        write_scenario(tmp_path / f"val/data/{number}.csv", {"AGENT": TRACK.tolist()})
    return tmp_path


@pytest.fixture
def score(root):
    def score(guesses, probabilities=None, /, **options):
        forecasts = Forecasts.from_mapping({1: guesses}, probabilities and {1: probabilities})
        return evaluate_argoverse("argoverse-forecast", root, forecasts, sequences=[1], **options)

    return score


def test_every_figure_is_of_the_guess_that_ends_nearest(score):
    evaluation = score([aside(0, 2), aside(9, 1), aside(1, 1)], [2, 1, 1])
    surprise, brier = np.log(4), 0.75**2
    assert evaluation.scores().sequences["1"] == pytest.approx(
        {"minADE": 5, "minFDE": 1, "MR": 0, "p-MR": 0.75, "DAC": 2 / 3}
        | {"p-minADE": 5 + surprise, "p-minFDE": 1 + surprise}
        | {"brier-minADE": 5 + brier, "brier-minFDE": 1 + brier}
    )
    assert evaluation.left_out == ["2"]


def test_the_likeliest_guesses_count_or_else_the_first(score):
    guesses = [aside(0, 9), aside(0, 2), aside(0, 0)]
    assert [score(guesses, guesses=k)["minFDE"] for k in (1, 2, 6)] == [9, 2, 0]
    assert [score(guesses, guesses=k)["MR"] for k in (1, 2)] == [1, 0]
    assert score(guesses, [0.1, 0.3, 0.3], guesses=1)["brier-minFDE"] == 2
    assert score(guesses, [1, 1, 0])["p-minFDE"] == pytest.approx(-np.log(0.05))


def test_dac_is_of_the_scored_guesses_unless_official(score):
    both = {"protocol": ["corrected", "official"], "guesses": 1}
    for evaluation in (
        score([aside(0, 9), aside(0, 0)], [0.1, 0.9], **both),
        score([aside(0, 9)], horizon=10, **both),
    ):
        assert [scores["DAC"] for scores in evaluation.runs["results"].values()] == [1, 0]
    assert "DAC" not in score([FUTURE], maps=False).scores().overall


def test_files_arrays_and_mappings_agree(root):
    guesses = np.array([[aside(0, 3)], [aside(0, 1)], [aside(0, 7)]])
    forecasts = Forecasts.from_arrays([2, 1, 99], guesses)
    (root / "runs").mkdir()
    write_forecasts(root / "runs/mine.h5", forecasts)
    for truth in (root, read_scenarios(root)):
        for results in (
            root / "runs",
            root / "runs/mine.h5",
            dict(zip([2, 1, 99], guesses, strict=True)),
        ):
            evaluation = evaluate_argoverse("argoverse-forecast", truth, results, maps=root)
            assert (evaluation["minFDE"], evaluation["MR"], evaluation["scenarios"]) == (2, 0.5, 2)
            assert evaluation.scores().sequences["2"]["minFDE"] == 3
            assert "1 scenario that the truth does not have" in evaluation.notes[0]


@pytest.mark.parametrize(
    ("guesses", "probabilities", "message"),
    [
        ({1: [FUTURE]}, None, "1 of 2 scenarios missing: 2"),
        ({1: [FUTURE], 2: [FUTURE[:29]]}, None, "scenario 2: its guesses have 29 steps"),
        ({1: [FUTURE[:9]], 2: [FUTURE[:9]]}, None, "9 steps, but the horizon is 30"),
        ({1: [FUTURE, FUTURE[:9]]}, None, "scenario 1: its guesses must be of equal length"),
        ({1: FUTURE}, None, r"scenario 1: guesses must have shape \(K, T, 2\)"),
        ({1: [FUTURE], 2: [FUTURE * np.nan]}, None, "scenario 2: xy is NaN"),
        ({1: [FUTURE], 2: [FUTURE]}, {1: [1]}, "scenario 2: give one probability"),
        ({1: [FUTURE], 2: [FUTURE]}, {1: [1], 2: [-1]}, "scenario 2: the probability is negative"),
        ({1: [FUTURE], 2: [FUTURE]}, {1: [1], 2: [0]}, "scenario 2: its probabilities are all 0"),
    ],
)
def test_bad_forecasts_are_named(root, guesses, probabilities, message):
    with pytest.raises(devkit.InputError, match=message):
        evaluate_argoverse(
            "argoverse-forecast", root, Forecasts.from_mapping(guesses, probabilities)
        )


def test_splits_and_maps_that_are_not_there(root):
    results = {1: [FUTURE], 2: [FUTURE]}
    write_scenario(root / "test_obs/data/1.csv", {"AGENT": TRACK[:20].tolist()})
    with pytest.raises(devkit.InputError, match="ids repeat between splits"):
        evaluate_argoverse("argoverse-forecast", root, results)
    with pytest.raises(devkit.NotAvailableError, match="only by the leaderboard"):
        evaluate_argoverse("argoverse-forecast", root, results, split="test")
    write_scenario(root / "val/data/2.csv", {"AGENT": TRACK.tolist()}, "MIA")
    with pytest.raises(devkit.NotAvailableError, match="no map of 'MIA'"):
        evaluate_argoverse("argoverse-forecast", root, results, split="val")
