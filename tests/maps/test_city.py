"""Queries on the synthetic town: streets 7.6 m wide that cross at (1200, 800), 15 m up."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import devkit
from devkit.datasets.argoverse.maps import open_maps
from devkit.maps import routes
from devkit.maps.raster import Raster
from tests.argoverse_files import write_maps

CROSSING = np.array([1200, 800])


@pytest.fixture(scope="module")
def city(tmp_path_factory):
    return open_maps(write_maps(tmp_path_factory.mktemp("town")))["PIT"]


def eastwards(start, stop, steps=20):
    return np.linspace((start, -1.9), (stop, -1.9), steps) + CROSSING


def test_cells_round_half_to_even_and_end_at_the_edges():
    raster = Raster(np.arange(6.0).reshape(2, 3), origin=(11, -1))
    xy = [(11, -1), (11.5, -1), (12.5, -0.5), (13.4, 0), (10, 0), (14, 0), (11, -2), (np.nan, 0)]
    assert_array_equal(raster.at(np.array(xy)), [0, 1, 4, 5, *[np.nan] * 4])


def test_growing_is_by_euclidean_distance(rng):
    cells = rng.random((60, 80)) < 0.005
    expected = ndimage.distance_transform_edt(~cells) <= 5
    assert_array_equal(Raster(cells, (0, 0)).grown(5).values, expected)


def test_areas(city):
    xy = CROSSING + np.array([[(-50, 3), (-50, 4)], [(-50, 8), (-50, 9)], [(1e30, 0), (-111, 0)]])
    assert city.is_driveable(xy).tolist() == [[True, False], [False, False], [False, False]]
    assert city.in_roi(xy).tolist() == [[True, True], [True, False], [False, False]]
    assert_array_equal(city.ground_height(xy), [[15, 15], [15, 15], [np.nan, np.nan]])
    assert city.is_driveable(CROSSING).shape == ()


def test_ground_is_removed_where_it_is_known(city):
    pose = devkit.Transform(np.eye(3), [1200, 800, 15], target="world", source="ego")
    cloud = devkit.PointCloud([(0, 0, 0.29), (0, 0, 0.31), (0, 0, -9), (500, 0, 0)], ring=range(4))
    assert city.remove_ground(cloud, pose).ring.tolist() == [1, 3]
    assert city.remove_ground(cloud.transformed(pose)).ring.tolist() == [1, 3]
    with pytest.raises(devkit.InputError, match="apply world_from_ego first"):
        city.remove_ground(cloud)


def test_lanes_near_are_those_whose_bounds_touch_the_square(city, rng):
    xy, bounds = CROSSING + rng.uniform(-120, 120, (500, 2)), city.lanes.bounds
    touch = (bounds[:, :2] <= xy[:, None] + 7) & (bounds[:, 2:] >= xy[:, None] - 7)
    expected = [np.flatnonzero(row).tolist() for row in touch.all(axis=-1)]
    assert city.lanes_near(xy, 7).tolist() == expected


def test_the_lane_at_a_point(city):
    xy = CROSSING + np.array([(-20, -1.9), (-20, 2.9), (-1.9, 50), (-20, 30), (np.nan, 0)])
    nearest, containing = city.nearest_lane(xy), city.lanes_containing(xy)
    assert_allclose(nearest.direction[:3], [(1, 0), (-1, 0), (0, -1)], atol=1e-9)
    assert_allclose(nearest.distance[:3], [0, 1, 0], atol=0.31)  # Samples are 0.61 m apart.
    assert nearest.confidence[3:].tolist() == [0, 0]
    assert nearest.lane[4] == -1
    assert containing.tolist() == [*nearest.lane[:3, np.newaxis].tolist(), [], []]


def test_direction_holds_to_the_very_ends_of_a_lane(city):
    beyond = CROSSING + np.array([(-101, -1.9), (101, -1.9)])
    assert_allclose(city.nearest_lane(beyond).direction, [(1, 0), (1, 0)], atol=1e-9)


def test_links(city):
    lanes, approach = city.lanes, int(city.nearest_lane(eastwards(-20, 0)[0]).lane)
    assert lanes.turn[lanes.successors[approach]].tolist() == ["none", "left", "right"]
    assert lanes.is_intersection[lanes.successors[approach]].all()
    others = [lanes.left[approach], lanes.right[approach], lanes.predecessors[approach][0]]
    assert lanes.run_alike(approach, others).tolist() == [False, False, True]
    assert lanes.rows(lanes.id[[5, 2]]).tolist() == [5, 2]
    with pytest.raises(devkit.NotAvailableError, match="no lane 7"):
        lanes.rows([7])


def test_a_walk_ends_with_the_lane_that_passes_the_limit(city):
    assert city.walk(0, 29).tolist() == [[0, 1]]
    assert city.walk(0, 31).tolist() == [[0, 1, 2]]
    assert city.walk(0, 61).tolist() == [[0, 1, 2, 6], [0, 1, 2, 7], [0, 1, 2, 8]]
    assert city.walk(2, 500, backwards=True).tolist() == [[0, 1, 2]]


def test_candidates_branch_and_the_oracle_knows_which(city):
    line = city.lanes.joined(city.walk(2, 20).take(1))
    turning = line.from_curvilinear(np.linspace((0, 5), (0, 55), 50))
    tracks = np.array([eastwards(-33, 17, 50), turning])
    candidates, oracles = city.candidate_routes(tracks[:, :20]), city.oracle_routes(tracks, 20)
    assert candidates.track.tolist() == [0, 0, 0, 1, 1, 1]
    assert [route[:2] for route in candidates.lanes.tolist()] == [[2, 6], [2, 7], [2, 8]] * 2
    assert [city.lanes.turn[route[1]] for route in oracles.lanes] == ["none", "left"]
    assert_allclose(oracles.centerlines.to_curvilinear(tracks)[..., 0], 0, atol=1e-9)


def test_the_oncoming_lane_is_a_candidate_only_at_a_standstill(city):
    moving, still = (
        eastwards(-90, -80) + np.array([0, 1.5]),
        eastwards(-85, -85) + np.array([0, 1.5]),
    )
    assert city.candidate_routes([moving, still]).track.tolist() == [0, 1, 1]


def test_a_track_that_fits_no_lane_takes_the_one_it_gets_farthest_on(city):
    swerving = eastwards(-90, -80)
    swerving[:, 1] += np.linspace(-9, 1.5, 20)
    assert city.candidate_routes(swerving).lanes.tolist() == [[0, 1]]


def test_no_points_and_no_tracks(city):
    assert len(city.lanes_containing(np.empty((0, 2)))) == 0
    assert city.nearest_lane(np.empty((0, 2))).direction.shape == (0, 2)
    assert len(city.oracle_routes(np.empty((0, 50, 2)), 20).centerlines) == 0


def test_tracks_that_have_no_answer_are_refused(city, monkeypatch):
    with pytest.raises(devkit.InputError, match=r"map of PIT: no lane is within 80 m of \[0.0, 0"):
        city.candidate_routes(np.zeros((20, 2)))
    with pytest.raises(devkit.InputError, match="without NaN"):
        city.candidate_routes(np.full((20, 2), np.nan))
    monkeypatch.setattr(routes, "MOST_ROUTES", 2)
    with pytest.raises(devkit.InputError, match="over 2 routes"):
        city.candidate_routes(eastwards(-33, -13))


def test_a_map_can_go_to_another_process(city):
    assert pickle.loads(pickle.dumps(city)).nearest_lane(eastwards(-90, -80)[0]).lane == 0
