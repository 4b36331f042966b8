import json
from dataclasses import replace

import numpy as np
import pytest

import devkit
from benchmarks.baselines import leaving_one_out
from devkit.baselines.forecasters import NearestNeighbours, constant_velocity
from tests.argoverse_files import write_maps

STEPS = np.arange(50)
EASTBOUND = 798.1  # The y of the town's lane that runs along +x.


def scenarios(*tracks):
    nobody = np.empty((0, len(tracks[0]), 2)), np.empty(0, object)
    return devkit.Scenarios.of(
        devkit.Scenario(number, "PIT", STEPS[: len(track)], track, track, *nobody)
        for number, track in enumerate(tracks)
    )


def drive(start=(0, 0), speed=1.0, heading=0.0, swerve=0.0):
    """Straight while observed; then it drifts left by `swerve` metres a step."""
    xy = (speed * STEPS + 1j * swerve * (STEPS - 19).clip(0)) * np.exp(1j * heading)
    return np.column_stack([xy.real, xy.imag]) + start


def scores(truth, forecasts):
    return devkit.evaluate("argoverse-forecast", truth, forecasts, maps=False)


@pytest.fixture(scope="module")
def maps(tmp_path_factory):
    return devkit.open_maps(write_maps(tmp_path_factory.mktemp("maps")))


@pytest.fixture(scope="module")
def samples(shared):
    return devkit.read_scenarios(shared / "samples/argoverse/real/forecasting_sample")


def test_constant_velocity_repeats_the_mean_step():
    track = drive((3, 4), 0.5, heading=1)
    jittered = track.copy()
    jittered[1:19] += 0.3
    assert constant_velocity(scenarios(jittered[:20])).xy[0] == pytest.approx(track[20:])


def test_constant_velocity_gets_the_official_scores(shared, samples):
    case = json.loads((shared / "conformance/argoverse/forecasting/expected.json").read_text())
    found = scores(samples, constant_velocity(samples))
    for name in "minADE", "minFDE", "MR":
        assert found[name] == pytest.approx(case["constant_velocity_k1"][name], abs=1e-9)


def test_neighbours_along_lanes_beat_constant_velocity_on_real_tracks(shared, samples):
    maps = devkit.open_maps(shared / "samples/argoverse/rebuilt")
    found = scores(samples, leaving_one_out(samples, lanes=maps))["minFDE"]
    assert found < scores(samples, leaving_one_out(samples))["minFDE"]
    assert found < 0.4 * scores(samples, constant_velocity(samples))["minFDE"]


def test_a_neighbour_lends_its_future_in_the_agents_own_axes():
    train = scenarios(drive(swerve=0.2), drive(speed=2, swerve=-0.2))
    track = drive((50, -20), heading=2, swerve=0.2)
    forecasts = NearestNeighbours(train)(scenarios(track[:20]))
    assert forecasts.xy[0] == pytest.approx(track[20:])
    assert forecasts.probability[0] > 0.99
    assert forecasts.probability.sum() == pytest.approx(1)


def test_guesses_stand_for_different_futures():
    train = scenarios(*[drive(swerve=0.3)] * 6, *[drive()] * 3, drive(swerve=-0.3))
    forecasts = NearestNeighbours(train, guesses=3)(scenarios(drive()))
    assert forecasts.xy[:, -1, 1] == pytest.approx([9, 0, -9])
    assert forecasts.probability == pytest.approx([0.6, 0.3, 0.1])


def test_lanes_give_turns_that_the_training_tracks_never_made(maps):
    train = scenarios(drive((1110, EASTBOUND)))
    forecasts = NearestNeighbours(train, lanes=maps)(scenarios(drive((1170, EASTBOUND))))
    north = np.sort(forecasts.xy[:, -1, 1] - 800)
    assert (north[0] < -15, north[1], north[2] > 15) == (True, pytest.approx(-1.9), True)
    assert maps["PIT"].is_driveable(forecasts.xy).all()


def test_pruning_drops_futures_that_leave_the_road_unless_all_do(maps):
    train = scenarios(drive(swerve=0.5), drive(swerve=0.5), drive())
    agents = scenarios(drive((1110, EASTBOUND)), drive((1110, 850)))
    forecasts = NearestNeighbours(train, driveable=maps)(agents)
    assert forecasts.scenario.tolist() == [0, 1, 1]
    assert forecasts.xy[0] == pytest.approx(agents.future[0])


def test_a_forecast_depends_on_neither_the_future_nor_the_batch(maps):
    tracks = [drive((1110 + at / 5, EASTBOUND), speed=at / 300) for at in range(300)]
    forecaster = NearestNeighbours(scenarios(drive(tracks[0][0], swerve=0.05)), lanes=maps)
    together = forecaster(scenarios(*tracks))
    alone = forecaster(replace(scenarios(tracks[-1][:20]), id=np.array([299])))
    assert set(together.scenario) == set(range(300))
    assert together[together.scenario == 299].xy == pytest.approx(alone.xy)


def test_what_cannot_be_used_is_refused():
    with pytest.raises(devkit.InputError, match="the test split has no futures"):
        NearestNeighbours(scenarios(drive()[:20]))
    with pytest.raises(devkit.InputError, match="guesses must be at least 1"):
        NearestNeighbours(scenarios(drive()), guesses=0)
    with pytest.raises(devkit.InputError, match="scenario 0 has 12 steps"):
        constant_velocity(scenarios(drive()[:12]))
