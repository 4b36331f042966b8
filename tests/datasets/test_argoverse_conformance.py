"""Real files, and what the official API makes of them."""

import csv
import json
import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose

from devkit.datasets.argoverse.calibration import read_calibration
from devkit.datasets.argoverse.download import open_argoverse
from devkit.datasets.argoverse.labels import read_cuboids
from devkit.datasets.argoverse.maps import open_maps
from devkit.datasets.argoverse.scenarios import read_scenario, read_scenarios
from devkit.geometry.containment import count_points
from devkit.io.documents import Document
from devkit.io.ply import read_ply
from tests.argoverse_files import write_log

OFFICIAL_CORNERS = [5, 4, 0, 1, 6, 7, 3, 2]


@pytest.fixture(scope="module")
def samples(shared):
    return shared / "samples/argoverse"


@pytest.fixture(scope="module")
def answers(shared):
    def load(case, name="expected"):
        return json.loads((shared / f"conformance/argoverse/{case}/{name}.json").read_text())

    return load


def assert_projects(camera, xyz, expected):
    uv, valid = camera.project(xyz)
    assert valid.sum() == expected["num_valid"]
    assert np.flatnonzero(valid).sum() == expected["sum_of_valid_indices"]
    assert valid[expected["index"]].tolist() == expected["valid"]
    assert_allclose(uv[expected["index"]][:100], expected["uv"][:100], rtol=0, atol=1e-6)


def test_projection(samples, answers):
    case = answers("projection")
    cloud = read_ply(samples / case["sweep"], "ego")
    columns = np.column_stack([cloud.xyz, cloud.intensity, cloud.ring]).astype(float)
    assert columns[:5].tolist() == case["first_points_xyz_intensity_laser"]
    assert_allclose(columns.sum(axis=0), case["column_sums"], rtol=1e-12)
    rig = read_calibration(Document.read(samples / case["calibration"]))
    assert rig.views.keys() == case["cameras"].keys()
    for name, expected in case["cameras"].items():
        assert (rig.camera(name).width, rig.camera(name).height) == (
            expected["width"],
            expected["height"],
        )
        assert_projects(rig.camera(name), columns[:, :3], expected)


def test_motion_compensation(shared, samples, answers, tmp_path):
    case = answers("projection")
    moved = case["motion_compensated"]
    images = {name: [moved["camera_timestamp"]] for name in moved["cameras"]}
    log = write_log(tmp_path / "log", [moved["lidar_timestamp"]], **images)
    shutil.copyfile(samples / case["calibration"], log / "vehicle_calibration_info.json")
    (log / "poses").symlink_to(shared / "conformance/argoverse/projection/log/poses")
    frame, xyz = open_argoverse(log)[0][0], read_ply(samples / case["sweep"], "ego").xyz
    for name, expected in moved["cameras"].items():
        assert_projects(frame.camera(name), xyz.astype(float), expected)


def test_pairing(answers, tmp_path):
    times, expected = answers("sync", "inputs"), answers("sync")
    sweeps = times.pop("lidar")
    log = open_argoverse(write_log(tmp_path / "log", sweeps, **times))[0]
    for camera, partners in expected["image_for_each_sweep"].items():
        assert [log.timestamps(camera).get(frame.number) for frame in log] == partners
    frames = log.nearest_frames("ring_front_center")
    found = [sweeps[frames[t]] if t in frames else None for t in times["ring_front_center"]]
    assert found == expected["sweep_for_each_ring_image"]


def test_cuboids(samples, answers):
    case, frame = answers("cuboids"), open_argoverse(samples / "rebuilt")[0][0]
    boxes, objects = frame.boxes3d(), case["objects"]
    assert boxes.attributes["uuid"].tolist() == [one["track"] for one in objects]
    assert boxes.category.tolist() == [one["label_class"].lower() for one in objects]
    centres = boxes.transformed(frame.world_from_ego()).center
    assert_allclose(centres, [one["center_city"] for one in objects], rtol=0, atol=1e-9)
    others = read_cuboids([(0, Document.read(samples / case["av1_labels"]))])
    for table, cloud, expected in (
        (boxes, frame.points(), objects),
        (others, read_ply(samples / case["av1_sweep"], "ego"), case["av1_objects"]),
    ):
        corners = [one["corners_ego"] for one in expected]
        assert_allclose(table.corners[:, OFFICIAL_CORNERS], corners, rtol=0, atol=1e-9)
        assert count_points(cloud, table).tolist() == [one["num_interior"] for one in expected]


def test_a_whole_sweep_on_the_map(samples, answers):
    frame, city = open_argoverse(samples / "rebuilt")[0][0], open_maps(samples / "rebuilt")["PIT"]
    xyz = frame.world_from_ego().apply(frame.points().xyz.astype(float))
    expected = answers("map_rasters")["whole_sweep"]
    assert expected == {
        "num_points": len(xyz),
        "ground": len(xyz) - len(city.remove_ground(frame.points(), frame.world_from_ego())),
        "driveable": city.is_driveable(xyz).sum(),
        "roi": city.in_roi(xyz).sum(),
        "no_height": np.isnan(city.ground_height(xyz)).sum(),
        "roi_and_not_ground": np.sum(city.in_roi(xyz) & ~city.is_ground(xyz)),
    }


def test_scenarios_hold_every_row(samples, answers):
    folder = samples / "real/forecasting_sample/data"
    scenarios, facts = read_scenarios(folder), answers("forecasting")["sequences"]
    assert scenarios.id.tolist() == sorted(map(int, facts))
    for one in scenarios:
        expected = facts[str(one.id)]
        assert (one.city, len(one.others) + 2) == (expected["city"], expected["num_tracks"])
        assert np.sum(~np.isnan(one.others[..., 0])) + 100 == expected["rows"]
        assert np.ptp(one.timestamps) / 1e9 == pytest.approx(expected["duration_s"], abs=1e-9)
        rows = list(csv.DictReader((folder / f"{one.id}.csv").read_text().splitlines()))
        steps = {time: step for step, time in enumerate(sorted({r["TIMESTAMP"] for r in rows}))}
        tracks = {
            "AGENT": one.agent,
            "AV": one.av,
            **dict(zip(one.other_ids, one.others, strict=True)),
        }
        found = [
            tracks.get(row["TRACK_ID"], tracks.get(row["OBJECT_TYPE"]))[steps[row["TIMESTAMP"]]]
            for row in rows
        ]
        assert_allclose(found, [(float(r["X"]), float(r["Y"])) for r in rows], rtol=0, atol=1e-11)


def test_a_log_of_two_images(samples):
    log = open_argoverse(samples / "real/argoverse-tracking")[
        "273c1883-673a-36bf-b124-88311b1a80be"
    ]
    assert (log.split, len(log)) == ("train", 2)
    assert log[1].timestamp() == 315975643412234000
    assert log[1].image().shape == (1200, 1920, 3)
    assert log[1].world_from_ego().translation[2] == pytest.approx(-19, abs=0.2)
    assert log.rig.mounts["down_lidar"].rotation[2, 2] < -0.99


def test_stereo_cameras_are_matched_by_their_whole_name(samples):
    path = next(samples.glob("real/*/fragments/*/vehicle_calibration_stereo_info.json"))
    lenses = {one["key"]: one["value"] for one in json.loads(path.read_text())["camera_data_"]}
    camera = read_calibration(Document.read(path)).camera("stereo_front_left")
    assert camera.cx == lenses["image_raw_stereo_front_left"]["focal_center_x_px_"]


def test_the_official_toy_files(samples):
    log = open_argoverse(samples / "toy")[0]
    assert [len(frame.points()) for frame in log] == [10, 10, 10]
    assert (log.city, log[0].boxes3d().track_id.tolist()) == ("PIT", [0, 1])
    assert read_scenario(samples / "toy/forecasting/0.csv").agent.tolist() == [[10, 5], [10, 10]]
