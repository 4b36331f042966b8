"""The generated sensors, labels, map and scenarios agree with one another."""

import numpy as np
import pytest

import devkit
from devkit.datasets.argoverse.download import open_argoverse
from devkit.datasets.argoverse.maps import open_maps
from devkit.datasets.argoverse.scenarios import read_scenarios
from devkit.evaluation.argoverse.evaluate import evaluate_argoverse
from devkit.geometry.containment import count_points
from devkit.synthetic.argoverse import LOG, write_argoverse


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_argoverse(tmp_path_factory.mktemp("argoverse"))


@pytest.fixture(scope="module")
def log(root):
    return open_argoverse(root)[LOG]


def test_every_frame_is_whole(log):
    assert len(log) == 5
    for part in log.parts:
        assert log.frames_with(*part).tolist() == [0, 1, 2, 3, 4]
    for name, camera in log.rig.views.items():
        assert log[0].image(name).shape == (camera.height, camera.width, 3)


def test_the_red_car_is_where_its_box_says(log):
    frame = log[3]
    car = frame.boxes3d()[0]
    (u, v), _ = frame.camera().project(car.center[0] - (2.25, 0, 0.3))
    red, green, blue = frame.image()[round(v), round(u)].tolist()
    assert red > 2 * max(green, blue)
    assert count_points(frame.points(), car.replace(size=car.size + 0.1))[0] > 100


def test_the_sweeps_lie_on_the_map(root, log):
    city, cloud = open_maps(root)[log.city], log.accumulate()
    on_road = cloud[city.is_driveable(cloud)]
    assert np.median(on_road.xyz[:, 2]) == pytest.approx(15, abs=0.01)
    assert 0.3 < len(city.remove_ground(cloud)) / len(cloud) < 0.9


def test_the_agents_keep_to_the_lanes(root):
    scenarios, city = read_scenarios(root), open_maps(root)["PIT"]
    routes = city.oracle_routes(scenarios.agent, 20)
    assert set(city.lanes.turn[routes.lanes.values]) == {"none", "left", "right"}
    assert city.is_driveable(scenarios.agent).all()
    assert city.lanes_containing(scenarios.agent).counts.all()


def test_the_results_score_well_but_not_perfectly(root):
    assert 0.8 < evaluate_argoverse("argoverse-track", root, root / "results")["MOTA"] < 1
    assert 0.7 < evaluate_argoverse("argoverse-det", root, root / "results")["AP"] < 1
    assert 0.3 < evaluate_argoverse("argoverse-forecast", root, root / "results")["MR"] < 1


def test_other_data_is_left_alone(tmp_path):
    (tmp_path / "mine.txt").touch()
    with pytest.raises(devkit.InputError, match="holds other data"):
        write_argoverse(tmp_path)
