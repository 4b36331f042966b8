"""Running the LiDAR tracker over Argoverse's logs."""

import functools
import os
from dataclasses import replace
from pathlib import Path

from devkit.baselines.lidar import LidarTracker
from devkit.baselines.lidar_detector import VehicleDetector, Veto
from devkit.datasets.argoverse.calibration import LIDAR
from devkit.datasets.argoverse.maps import Maps
from devkit.datasets.argoverse.sequence import ArgoverseLog
from devkit.datasets.dataset import Dataset
from devkit.datasets.parts import Part
from devkit.formats.argoverse_tracks import cuboid_files
from devkit.geometry.arrays import Ints
from devkit.geometry.boxes3d import Boxes3D
from devkit.io.journal import Files, Outcome, Output, Step
from devkit.io.runner import Runner
from devkit.jobs.logs import argoverse_logs, inputs_of, maps_for
from devkit.jobs.report import Report
from devkit.jobs.selection import complete_frames

_NEEDS = [Part("points", LIDAR), Part("odometry")]


def track_lidar(
    dataset: Dataset,
    out: str | os.PathLike[str],
    *,
    maps: str | os.PathLike[str] | None = None,
    driveable_area: bool = True,
    map_ground: bool = True,
    lane_heading: bool = True,
    veto: Veto | None = None,
    version: str = "",
    runner: Runner | None = None,
) -> Report:
    """Track the vehicles of each log, and write what `evaluate` and `submit` take.

    It needs the extra `open3d`. A frame without a sweep or a pose gets an empty file.

    Args:
        dataset: Argoverse logs.
        out: This run's folder.
        maps: Their folder. By default they are looked for beside the logs, if any aid is on.
        driveable_area: Keep only the points over it.
        map_ground: Take the ground's height from the map, and not from a fitted plane.
        lane_heading: Give a sparse cluster outside intersections the heading of its lane.
        veto: Given a frame and candidate boxes, says True for those that are no vehicle.
        version: A log that was finished under the same version is not run again, so change it
            whenever the veto changes.
        runner: How to run the job.
    """
    output, report = Output.at(out, "track", dataset.folders), Report(Path(out))
    every, aids = argoverse_logs(dataset), (driveable_area, map_ground, lane_heading)
    frames = {log.name: complete_frames(log, _NEEDS, report.left_out) for log in every}
    if not (logs := [log for log in every if len(frames[log.name])]):
        raise report.nothing_to_do("the tracker needs sweeps and their poses")
    cities = maps_for(logs[0], maps) if any(aids) else None
    detector = VehicleDetector(None, *aids, veto)
    steps = [
        Step(
            log.name,
            functools.partial(_track, detector, cities, log, frames[log.name]),
            inputs=inputs_of(log, _NEEDS, frames[log.name], cities),
            options=(aids, veto is None, version, log.folder.frame_times),
            size=len(frames[log.name]),
        )
        for log in logs
    ]
    report.add(output.run(steps, runner, title="Tracking", total=sum(step.size for step in steps)))
    return report


def _track(
    detector: VehicleDetector, maps: Maps | None, log: ArgoverseLog, frames: Ints, files: Files
) -> Outcome:
    tracker = LidarTracker(replace(detector, city=maps[log.city] if maps else None))
    boxes = Boxes3D.concatenate(tracker.update(log.frame(number)) for number in frames.tolist())
    for name, text in cuboid_files(log.name, log.folder.frame_times, boxes):
        files.write(name, text)
    files.discard_others()
    tracks = len(set(boxes.require("track_id").tolist()))
    return Outcome({"logs": 1, "frames": len(frames), "tracks": tracks, "boxes": len(boxes)})
