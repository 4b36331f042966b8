"""The Argoverse and CDTB baselines: their accuracy and their cost.

The real samples are used where they can be, if DEVKIT_TEST_DATA names their folder.
"""

import os
import time
from collections.abc import Callable
from pathlib import Path

import msgspec
import numpy as np

import devkit
from benchmarks.measure import duration, show
from devkit.baselines.forecasters import NearestNeighbours, constant_velocity
from devkit.baselines.lidar_detector import VehicleDetector
from devkit.baselines.rgbd import RGBDTracker
from devkit.datasets.argoverse.calibration import FLOOR, LIDAR
from devkit.datasets.argoverse.layout import CITY_FILE, POSES, SENSORS
from devkit.datasets.argoverse.recognition import CALIBRATION_FILE
from devkit.formats.argoverse_tracks import cuboid_files
from devkit.io.ply import encode_ply
from devkit.jobs.track_lidar import track_lidar
from devkit.synthetic import argoverse_town as town
from devkit.synthetic.argoverse_map import CITY, CROSSING, map_files, scenario
from devkit.synthetic.cdtb import write_cdtb
from devkit.synthetic.sensors import scan
from devkit.synthetic.solids import group

SAMPLES = os.environ.get("DEVKIT_TEST_DATA")
AIDS = "driveable_area", "map_ground", "lane_heading"
SWITCHED_OFF = {"all aids": (), **{f"no {aid}": [aid] for aid in AIDS}, "no map": AIDS}


class DepthBlind(RGBDTracker):
    def initialize(self, image, depth, xywh):
        super().initialize(image, None, xywh)

    def update(self, image, depth):
        return super().update(image, None)


def write_drive(root: Path, frames: int, beams: int = 64, steps: int = 1500) -> devkit.Dataset:
    """The demo's drive through the town and its map, for longer and without images."""
    times = [315_970_000_000_000_000 + frame * 10**8 for frame in range(frames)]
    files = {f"drive/{CITY_FILE}": msgspec.json.encode({"city_name": CITY}), **map_files()}
    files[f"drive/{CALIBRATION_FILE}"], labels = b"{}", []
    ego_from_lidar = devkit.Transform(np.eye(3), (1.35, 0, 1.4), target="ego", source=LIDAR)
    for frame, moment in enumerate(times):
        position = np.array([0.8 * frame - 26, -town.HALF_ROAD / 2, -FLOOR])
        town_from_ego = devkit.Transform(np.eye(3), position, target="town", source="ego")
        figures, boxes = town.traffic(frame / 10)
        sweep = scan(
            group(*figures, town.scenery()),
            town_from_ego @ ego_from_lidar,
            np.radians(np.linspace(-25, 15, beams)),
            steps,
            np.random.default_rng(frame),
        )
        pose = {"rotation": [1, 0, 0, 0], "translation": (position + CROSSING).tolist()}
        files[f"drive/{SENSORS[LIDAR].path(moment)}"] = encode_ply(
            sweep.transformed(ego_from_lidar)
        )
        files[f"drive/{POSES.path(moment)}"] = msgspec.json.encode(pose)
        labels.append(boxes.transformed(town_from_ego.inverse()).replace(frame=frame))
    files.update(cuboid_files("drive", times, devkit.Boxes3D.concatenate(labels)))
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return devkit.open_dataset(root / "drive")


def leaving_one_out(scenarios: devkit.Scenarios, **options) -> devkit.Forecasts:
    """Each scenario's forecast by the nearest neighbours among all the others."""
    each = [scenarios[row] for row in range(len(scenarios))]
    return devkit.Forecasts.concatenate(
        NearestNeighbours(devkit.Scenarios.of(each[:row] + each[row + 1 :]), **options)(
            devkit.Scenarios.of([one])
        )
        for row, one in enumerate(each)
    )


def cpu_seconds(call: Callable[[], object]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def figures(scores, *names: str) -> str:
    return ", ".join(f"{name} {scores[name]:.3g}" for name in names)


def forecasters(scratch: Path, maps_folder: Path) -> None:
    if SAMPLES:
        folder = Path(SAMPLES) / "samples/argoverse/real/forecasting_sample"
        maps_folder = Path(SAMPLES) / "samples/argoverse/rebuilt"
    else:
        (folder := scratch / "scenarios").mkdir()
        for number in range(69):
            (folder / f"{number}.csv").write_bytes(scenario(number)[0])
    scenarios, maps = devkit.read_scenarios(folder), devkit.open_maps(maps_folder)
    show("Scenarios, each left out in turn", f"{len(scenarios)} {'real' if SAMPLES else 'made up'}")
    for name, forecasts in {
        "constant-velocity": constant_velocity(scenarios),
        "nearest": leaving_one_out(scenarios),
        "nearest-lanes": leaving_one_out(scenarios, lanes=maps),
    }.items():
        for k in 1, 6:
            scores = devkit.evaluate(
                "argoverse-forecast", scenarios, forecasts, maps=False, guesses=k
            )
            show(f"  {name}, K = {k}", figures(scores, "minADE", "minFDE", "MR"))
    singly = [devkit.Scenarios.of([scenarios[row]]) for row in range(len(scenarios))]
    along_lanes = NearestNeighbours(scenarios, lanes=maps)
    for what, call in {
        "Map features of a scenario, in a batch": lambda: devkit.map_features(scenarios, maps),
        "  one at a time": lambda: [devkit.map_features(one, maps) for one in singly],
        "Its whole forecast along lanes": lambda: along_lanes(scenarios),
    }.items():
        show(what, duration(cpu_seconds(call) / len(scenarios)))


def lidar_tracker(scratch: Path, drive: devkit.Dataset) -> None:
    track_lidar(drive, scratch / "warm")
    for name, off in SWITCHED_OFF.items():
        out, options = scratch / name, dict.fromkeys(off, False)
        seconds = cpu_seconds(lambda: track_lidar(drive, out, **options))  # noqa: B023
        scores = figures(
            devkit.evaluate("argoverse-track", drive, out), "MOTA", "IDF1", "MOTP", "MOTP_O"
        )
        show(f"LiDAR tracker, {name}", f"{scores}; {duration(seconds / len(drive[0]))} a sweep")
        if SAMPLES:
            counts = real_sweep(Path(SAMPLES) / "samples/argoverse/rebuilt", **options)
            show("  on the real sweep", "of {} vehicles, {} found; {} false".format(*counts))


def real_sweep(root: Path, **aids: bool) -> tuple[int, int, int]:
    """Within 50 m: how many vehicles are labelled, how many are found, and the false boxes."""
    frame = devkit.open_dataset(root / "argoverse-tracking")[0][0]
    _, found = VehicleDetector(devkit.open_maps(root)["PIT"], **aids)(frame)
    found, labels = found.transformed(frame.world_from_ego().inverse()), frame.boxes3d()
    labels = labels[labels.category == "vehicle"]
    is_match = np.linalg.norm(labels.center[:, np.newaxis] - found.center, axis=-1) < 2
    is_found = is_match.any(axis=1)[labels.distance < 50]
    return len(is_found), is_found.sum(), np.sum(~is_match.any(axis=0)[found.distance < 50])


def rgbd_tracker(scratch: Path) -> None:
    dataset = devkit.open_dataset(write_cdtb(scratch / "cdtb"))
    for name, tracker in {"with depth": RGBDTracker, "without": DepthBlind}.items():
        devkit.run_tracker(tracker, dataset, scratch / name)
        scores = devkit.evaluate("cdtb", dataset, scratch / name)
        show(f"RGB-D tracker, {name}", figures(scores, "F", "precision", "recall", "Re0", "TNR"))


def run(scratch: Path) -> None:
    drive = write_drive(scratch / "town", frames=60)
    forecasters(scratch, scratch / "town")
    lidar_tracker(scratch, drive)
    rgbd_tracker(scratch)
