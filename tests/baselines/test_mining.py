from dataclasses import replace

import numpy as np
import pytest

import devkit
from devkit.baselines.mining import reasons
from tests.argoverse_files import write_maps

SHARE = np.linspace(0, 1, 50)[:, np.newaxis]
EASTBOUND, WESTBOUND = 798.1, 801.9


@pytest.fixture(scope="module")
def city(tmp_path_factory):
    return devkit.open_maps(write_maps(tmp_path_factory.mktemp("maps")))["PIT"]


@pytest.fixture(scope="module")
def one_way(city):
    """The town with its westbound lanes turned round, so that each is a neighbour running alike."""
    lanes = city.lanes
    is_turned = np.isclose(lanes.bounds[:, 1::2], WESTBOUND).all(axis=1)
    lines = [one[::-1] if is_turned[row] else one for row, one in enumerate(lanes.centerlines)]
    turned = replace(
        lanes,
        centerlines=lanes.centerlines.of(lines),
        left=np.where(is_turned, -1, lanes.left),
        right=np.where(is_turned, lanes.left, -1),
    )
    return replace(city, read_lanes=lambda: turned)


def line(start, end):
    return np.add(start, SHARE * np.subtract(end, start))


def why(city, *tracks, yaw=0.0):
    """The reasons of the first track."""
    found = reasons(np.array(tracks), 0 * np.array(tracks)[..., 0] + yaw, city)
    return [reason for reason, holds in found.items() if holds[0]]


def test_a_lone_vehicle_on_a_straight_road_is_of_no_interest(city):
    assert why(city, line((1110, EASTBOUND), (1180, EASTBOUND))) == []


def test_an_intersection_counts_only_for_a_moving_vehicle_that_is_always_seen(city):
    crossing = line((1180, EASTBOUND), (1220, EASTBOUND))
    assert why(city, crossing) == ["intersection"]
    assert why(city, line((1198, EASTBOUND), (1202, EASTBOUND))) == []
    crossing[30] = np.nan
    assert why(city, crossing) == []


def test_a_turn_is_thirty_degrees_even_through_pi(city):
    track = line((1110, EASTBOUND), (1130, EASTBOUND))
    assert why(city, track, yaw=np.linspace(0, -0.55, 50)) == ["turn"]
    assert why(city, track, yaw=np.angle(np.exp(1j * np.linspace(2.9, 3.4, 50)))) == []


def test_a_lane_change_ends_in_a_neighbour_that_runs_alike(city, one_way):
    across = line((1105, EASTBOUND), (1125, WESTBOUND))
    there_and_back = np.column_stack([across[:, 0], [*across[::2, 1], *across[::-2, 1]]])
    assert why(one_way, across) == ["lane change"]
    assert why(city, across) == []
    assert why(one_way, there_and_back) == []


def test_dense_traffic_is_five_others_in_the_lanes(city):
    track = line((1120, EASTBOUND), (1150, EASTBOUND))
    queue = [track + np.array([ahead, 0]) for ahead in (-18, -12, -6, 6, 12)]
    assert why(city, track, *queue) == ["dense traffic"]
    assert why(city, track, *queue[1:]) == []
    assert why(city, track, *(np.array(queue) - (0, 3))) == []
