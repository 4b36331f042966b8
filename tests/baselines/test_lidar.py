from types import SimpleNamespace

import numpy as np
import pytest

import devkit
from benchmarks.baselines import real_sweep
from devkit.baselines.lidar import LidarTracker
from devkit.baselines.lidar_clusters import find_clusters, footprint, outline_heading, plane_heights
from devkit.baselines.lidar_detector import VehicleDetector
from devkit.geometry import rotation
from tests.argoverse_files import write_maps

WORLD_FROM_EGO = devkit.Transform(
    rotation.from_angles(0.0), (1130, 798.1, 15), target="world", source="ego"
)
ROAD = np.stack(np.broadcast_arrays(*np.ogrid[-20:60, -8:9], 0.0), axis=-1).reshape(-1, 3)


@pytest.fixture(scope="module")
def city(tmp_path_factory):
    return devkit.open_maps(write_maps(tmp_path_factory.mktemp("maps")))["PIT"]


def car(x, y, yaw=0.0, spacing=0.1):
    """The back and the right side of a car of 4.5 × 1.8 × 1.5 m."""
    back = [(-2.25, left) for left in np.arange(-0.9, 0.901, spacing)]
    side = [(ahead, -0.9) for ahead in np.arange(-2.25, 2.251, spacing)]
    points = np.array([(*xy, z) for z in (0.5, 1, 1.5) for xy in back + side])
    return points @ rotation.from_angles(yaw).T + (x, y, 0)


def sweep(*things, number=0):
    cloud = devkit.PointCloud(np.vstack([ROAD, *things]))
    return SimpleNamespace(
        number=number,
        points=lambda _: cloud,
        timestamp=lambda _: number * 10**8,
        world_from_ego=lambda: WORLD_FROM_EGO,
    )


def detect(frame, *arguments, **options):
    return VehicleDetector(*arguments, **options)(frame)[1].transformed(WORLD_FROM_EGO.inverse())


def test_the_plane_follows_a_slope_under_the_cars():
    xyz = np.vstack([ROAD, car(10, 3), car(30, -4)])
    slope = 15 + 0.05 * xyz[:, 0] - 0.02 * xyz[:, 1]
    xyz[:, 2] += slope
    assert plane_heights(xyz) == pytest.approx(slope, abs=0.01)


def test_only_what_has_a_vehicles_size_is_a_cluster():
    heights = np.linspace(0.4, 1.8, 20)[:, np.newaxis]
    person, hedge = (
        heights * (0, 0, 1) + (5, 5, 0),
        car(0, 0, spacing=0.02) * (4, 0, 1) + (0, -9, 0),
    )
    xyz = np.vstack([person, hedge, car(10, 0), car(15, 0), car(30, 0) + np.array([0, 0, 1])])
    found = find_clusters(xyz, np.zeros(len(xyz)))
    assert sorted(cluster.xyz[:, 0].min() for cluster in found) == pytest.approx([7.75, 12.75])


@pytest.mark.parametrize("degrees", [0, 24, 70, 90, 140])
def test_the_outline_gives_the_heading(degrees):
    xy = car(15, 8, np.radians(degrees))[:, :2]
    assert np.degrees(outline_heading(xy, np.zeros(2))) == pytest.approx(degrees, abs=2)


def test_a_car_seen_from_behind_reaches_away_from_the_sensor():
    back = np.column_stack([np.full(19, 20.0), np.linspace(-0.9, 0.9, 19)])
    center, size = footprint(back, outline_heading(back, np.zeros(2)), np.zeros(2))
    assert [*center, *size] == pytest.approx([22.25, 0, 4.5, 1.8], abs=0.01)


def test_each_aid_can_be_switched_off(city):
    frame = sweep(car(20, 3.8, 0.3, spacing=0.3), car(40, 12))
    boxes = detect(frame, city)
    assert (len(boxes), np.sin(boxes.yaw[0])) == (1, pytest.approx(0, abs=1e-9))
    assert detect(frame, city, lane_heading=False).yaw == pytest.approx([0.3], abs=0.04)
    assert len(detect(frame, city, driveable_area=False)) == len(detect(frame)) == 2
    sunken = devkit.PointCloud(frame.points(None).xyz - (0, 0, 2))
    frame.points = lambda _: sunken
    assert (len(detect(frame, city)), len(detect(frame, city, map_ground=False))) == (0, 1)


def test_a_veto_sees_the_ego_frame(city):
    frame = sweep(car(15, 3.8), car(40, 3.8))
    boxes = detect(frame, city, veto=lambda _, candidates: candidates.distance > 30)
    assert boxes.center == pytest.approx(np.array([[15, 3.8, 0.75]]), abs=0.01)
    with pytest.raises(devkit.InputError, match="must return 2 booleans"):
        detect(frame, city, veto=lambda *_: [0.2, 0.9])


def test_all_but_one_vehicle_of_a_real_sweep_are_found(shared):
    assert real_sweep(shared / "samples/argoverse/rebuilt") == (15, 14, 0)


@pytest.mark.numpy2
@pytest.mark.usefixtures("open3d")
@pytest.mark.parametrize(("hidden", "ids"), [(5, [0] * 8), (6, [0] * 5 + [1])])
def test_a_track_outlives_five_empty_sweeps(city, hidden, ids):
    tracker, shown = LidarTracker(VehicleDetector(city)), [True] * 5 + [False] * hidden + [True] * 3
    boxes = devkit.Boxes3D.concatenate(
        tracker.update(sweep(*[car(40 - number, 3.8)] * is_shown, number=number))
        for number, is_shown in enumerate(shown)
    )
    assert boxes.track_id.tolist() == ids
    assert boxes.center[:, 0] == pytest.approx(40 - boxes.frame, abs=0.2)
    assert np.cos(boxes.yaw[-1]) == pytest.approx(-1)


def test_time_must_go_forwards():
    tracker = LidarTracker(VehicleDetector())
    assert len(tracker.update(sweep())) == 0
    with pytest.raises(devkit.InputError, match="give each log a new tracker"):
        tracker.update(sweep())
