"""The plaza as the JackRabbot would record it, in the layout of JRDB's 2022 release."""

import functools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import yaml

from devkit.errors import InputError
from devkit.geometry.rig import PANORAMA, Rig
from devkit.io.calibration import published_rig
from devkit.io.images import encode_image
from devkit.io.journal import JOURNAL, Files, Outcome, Output, Step
from devkit.io.pcd import encode_pcd
from devkit.io.runner import Runner
from devkit.panorama.stitcher import Stitcher
from devkit.synthetic import jrdb_records as records
from devkit.synthetic import plaza
from devkit.synthetic.jrdb_records import Json
from devkit.synthetic.sensors import Viewpoint, scan
from devkit.synthetic.solids import group

SEQUENCE = "demo-plaza_0"

_FRAME_RATE = 15
_START_TIME = 1_550_000_000  # Unix seconds.
_RING_ELEVATIONS = np.radians(np.arange(-15, 16, 2))
_STEPS_PER_TURN = 1100


class _Frame(NamedTuple):
    """One frame's part of the files that cover the whole sequence."""

    labels_2d: dict[str, list[Json]]
    labels_3d: list[Json]
    detections_2d: list[Json]
    detections_3d: list[Json]
    keypoints: list[Json]


def write_jrdb(
    root: str | os.PathLike[str], *, frames: int = 30, seed: int = 0, runner: Runner | None = None
) -> Path:
    """Write a split that holds one labelled sequence, `SEQUENCE`, and return its folder.

    Twelve people walk or stand round the robot, which stays still. Number 1 starts on the
    panorama's seam and crosses it, 4 and 5 walk together, 6 to 8 talk, and 11 starts partly hidden.

    Args:
        root: The split's folder. It must be new, or made by an earlier call.
        frames: Length at 15 Hz. A longer sequence begins with the same frames as a shorter one.
        seed: Picks the people's looks and all noise.
        runner: How the work is run.
    """
    if frames < 1 or seed < 0:
        raise InputError(f"frames must be at least 1 and seed at least 0, not {frames} and {seed}")
    output, runner = Output.at(root, "synthetic"), runner or Runner()
    if any(output.path.glob("*")) and not (output.path / JOURNAL).exists():
        raise InputError(f"{root} holds other data, which is left as it is; choose a new folder")
    cameras = list(published_rig("jackrabbot").cameras)
    list(runner.map(_trace_scenery, cameras, title="Scenery", unit="camera"))
    steps = [
        Step(f"frames/{frame}", functools.partial(_write_frame, seed, frame), options=seed)
        for frame in range(frames)
    ]
    rendered = output.run(steps, runner, title="Rendering", total=frames)
    recorded = [_Frame(*outcome.facts) for outcome in rendered]
    output.do(Step("labels", functools.partial(_write_labels, recorded), options=(seed, frames)))
    output.prune("frames", keep={step.key for step in steps})
    return output.path


def _write_labels(recorded: list[_Frame], files: Files) -> Outcome:
    rig = published_rig("jackrabbot")
    for path, document in _documents(rig, recorded).items():
        files.write(f"{path}.json", msgspec.json.encode(document))
    for name, figures in ("cameras", records.cameras_yaml), ("defaults", records.defaults_yaml):
        text = yaml.safe_dump(figures(rig), sort_keys=False)
        files.write(f"calibration/{name}.yaml", text.encode())
    return Outcome()


@functools.cache
def _viewpoint(camera: str) -> Viewpoint:
    return Viewpoint(published_rig("jackrabbot").cameras[camera], plaza.scenery(), plaza.GROUND)


def _trace_scenery(camera: str) -> None:
    """Fill the cache first, or each thread would trace every camera for its first frame."""
    _viewpoint(camera)


def _write_frame(seed: int, frame: int, files: Files) -> Outcome:
    """Write one frame's images and scans, and describe it."""
    rig = published_rig("jackrabbot")
    poses = [person.pose(frame / _FRAME_RATE) for person in plaza.crowd(seed)]
    figures = [pose.solids for pose in poses]
    scene, rng = group(*figures, plaza.scenery()), np.random.default_rng([frame, seed, 1])

    images = {name: _viewpoint(name).photograph(figures) for name in rig.cameras}
    images["image_stitched"] = Stitcher(rig, threads=1)(images)
    for name, image in images.items():
        files.write(_image_path(name, frame), encode_image(image, "jpg"))

    points = []
    for name, ego_from_lidar in rig.lidars.items():
        cloud = scan(scene, ego_from_lidar, _RING_ELEVATIONS, _STEPS_PER_TURN, rng)
        files.write(_scan_path(name, frame), encode_pcd(cloud))
        points.append(ego_from_lidar.apply(cloud.xyz))

    labels_2d = {view: records.labels_2d(rig, view, scene, poses, frame) for view in rig.views}
    labels_3d = records.labels_3d(poses, np.concatenate(points), frame)
    described = _Frame(
        labels_2d,
        labels_3d,
        records.detections_2d(labels_2d[PANORAMA], rig.camera(PANORAMA).width, rng),
        records.detections_3d(labels_3d, rng),
        [records.keypoints(rig, scene, pose, frame) for pose in poses],
    )
    return Outcome(facts=described)


def _documents(rig: Rig, frames: Sequence[_Frame]) -> dict[str, Json]:
    """The sequence's JSON files, by path without the suffix."""

    def keyed(kind: str, suffix: str, by_frame: Sequence[list[Json]]) -> Json:
        return {kind: {f"{n:06}.{suffix}": rows for n, rows in enumerate(by_frame)}}

    boxes_2d, boxes_3d, found_2d, found_3d, keypoints = zip(*frames, strict=True)
    numbers = range(len(frames))
    cameras = {name.replace("_", ""): name for name in rig.cameras}
    views = {f"_stitched/{SEQUENCE}": PANORAMA} | {
        f"/{SEQUENCE}_{short}": name for short, name in cameras.items()
    }
    cameras["stitched_image0"] = "image_stitched"
    times = [_START_TIME + n / _FRAME_RATE for n in numbers]
    images = [{short: _image_path(name, n) for short, name in cameras.items()} for n in numbers]
    scans = [{name: _scan_path(name, n) for name in rig.lidars} for n in numbers]
    panoramas = [_image_path("image_stitched", n).removeprefix("images/") for n in numbers]
    return {
        **{
            f"labels/labels_2d_activity_social{ending}": keyed(
                "labels", "jpg", [by_view[view] for by_view in boxes_2d]
            )
            for ending, view in views.items()
        },
        f"labels/labels_3d/{SEQUENCE}": keyed("labels", "pcd", boxes_3d),
        f"labels/labels_2d_pose_stitched_coco/{SEQUENCE}": records.pose_file(panoramas, keypoints),
        f"detections/detections_2d_stitched/{SEQUENCE}": keyed("detections", "jpg", found_2d),
        f"detections/detections_3d/{SEQUENCE}": keyed("detections", "pcd", found_3d),
        f"timestamps/{SEQUENCE}/frames_img": records.timestamps("cameras", images, times),
        f"timestamps/{SEQUENCE}/frames_pc": records.timestamps("pointclouds", scans, times),
    }


def _image_path(camera: str, frame: int) -> str:
    return f"images/{camera}/{SEQUENCE}/{frame:06}.jpg"


def _scan_path(lidar: str, frame: int) -> str:
    return f"pointclouds/{lidar}/{SEQUENCE}/{frame:06}.pcd"
