"""The official API's answers on the maps of Pittsburgh and Miami."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from devkit.datasets.argoverse.maps import open_maps


@pytest.fixture(scope="module")
def maps(shared):
    return open_maps(shared / "samples/argoverse/rebuilt")


@pytest.fixture(scope="module")
def lane_answers(shared):
    return json.loads((shared / "conformance/argoverse/map_lanes/expected.json").read_text())


@pytest.fixture(scope="module")
def raster_answers(shared):
    return json.loads((shared / "conformance/argoverse/map_rasters/expected.json").read_text())


@pytest.fixture(params=["PIT", "MIA"])
def city(request, maps):
    return maps[request.param]


def ids(city, lists):
    return [city.lanes.id[rows].tolist() for rows in lists]


def test_lanes_at_points(city, lane_answers):
    assert len(city.lanes) == lane_answers["num_lanes"][city.name]
    cases = [case for case in lane_answers["points"] if case["city"] == city.name]
    xy = [case["xy"] for case in cases]
    assert ids(city, city.lanes_near(xy)) == [case["lane_ids_in_box_5m"] for case in cases]
    assert ids(city, city.lanes_containing(xy)) == [case["lanes_containing"] for case in cases]
    nearest = city.nearest_lane(xy)
    assert_allclose(nearest.confidence, [case["confidence"] for case in cases], rtol=0, atol=1e-9)
    for case, lane, direction in zip(cases, nearest.lane, nearest.direction, strict=True):
        assert city.lanes.id[lane] in case["tied_lanes"]
        if len(case["tied_lanes"]) == 1:
            expected = np.divide(case["direction"], np.hypot(*case["direction"]))
            assert_allclose(direction, expected, rtol=0, atol=1e-9)


def test_shapes_and_walks(maps, lane_answers):
    for case in lane_answers["lanes"]:
        city = maps[case["city"]]
        lane = int(city.lanes.rows(case["lane_id"]))
        line = city.lanes.centerlines.take(lane)
        assert line[0].tolist() == case["centerline"]
        assert_allclose(city.lanes.polygons[lane], case["polygon"], rtol=0, atol=1e-9)
        assert_allclose(line.resampled(50)[0], case["resampled_50"], rtol=0, atol=1e-9)
        assert ids(city, city.walk(lane)) == case["dfs_forward_30m"]
        assert ids(city, city.walk(lane, backwards=True)) == case["dfs_backward_30m"]


def test_candidates_and_oracles(shared, city, lane_answers):
    cases = {k: case for k, case in lane_answers["sequences"].items() if case["city"] == city.name}
    tracks = []
    for name in cases:
        text = (shared / f"samples/argoverse/real/forecasting_sample/data/{name}.csv").read_text()
        tracks.append([row.split(",")[3:5] for row in text.splitlines() if "AGENT" in row])
    tracks = np.array(tracks, float)
    candidates, oracles = city.candidate_routes(tracks[:, :20]), city.oracle_routes(tracks, 20)
    places, ends = oracles.centerlines.to_curvilinear(tracks), oracles.centerlines.lengths
    for at, case in enumerate(cases.values()):
        own = candidates.lanes.take(np.flatnonzero(candidates.track == at))
        assert ids(city, own) == case["candidate_lane_sequences"]
        assert city.lanes.id[oracles.lanes[at]].tolist() == case["oracle_lane_sequence"]
        # Past the end, the official code takes the side from a triangle of no area.
        expected, is_past = np.array(case["offset_along"]), places[at, :, 1] > ends[at] - 1e-9
        expected[is_past, 0] = np.copysign(expected[is_past, 0], places[at, is_past, 0])
        assert_allclose(places[at], expected, rtol=0, atol=1e-6)


def test_cell_totals(city, raster_answers):
    totals = {"driveable": city.driveable.values.sum(), "roi": city.roi.values.sum()}
    assert totals == raster_answers["cells"][city.name]


@pytest.mark.parametrize("probes", ["sample", "edges"])
def test_raster_probes(maps, raster_answers, probes):
    case = {key: np.array(values) for key, values in raster_answers[probes].items()}
    city, xyz, heights = maps[str(case["city"])], case["xyz"], case["ground_height"].astype(float)
    # The official code wraps column −1 round to the far edge, and skips column 0.
    heights[xyz[:, 0] == -503] = np.nan
    in_column_0 = xyz[:, 0] == -502
    assert_array_equal(city.ground_height(xyz), heights)
    assert_array_equal(city.is_ground(xyz), case["is_ground"])
    assert_array_equal(city.is_driveable(xyz), case["driveable"] | in_column_0)
    assert_array_equal(city.in_roi(xyz), case["roi"] | in_column_0)
