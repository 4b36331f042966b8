"""A drive through the town, in the layout of Argoverse 1, with its map and some scenarios."""

import functools
import os
from dataclasses import replace
from pathlib import Path

import cv2
import msgspec
import numpy as np
from scipy.spatial.transform import Rotation

from devkit.datasets.argoverse.calibration import (
    FLOOR,
    IMAGE_SIZES,
    LIDAR,
    RING_CAMERAS,
    STEREO_CAMERAS,
)
from devkit.datasets.argoverse.layout import CITY_FILE, POSES, SENSORS
from devkit.datasets.argoverse.recognition import CALIBRATION_FILE
from devkit.datasets.argoverse.scenarios import FUTURE_STEPS, OBSERVED_STEPS
from devkit.errors import InputError
from devkit.formats.argoverse_forecasts import encode_forecasts
from devkit.formats.argoverse_tracks import cuboid_files
from devkit.geometry import rotation
from devkit.geometry.arrays import Image
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.camera import PinholeCamera
from devkit.geometry.transform import EGO, OPTICAL_FROM_BODY, Transform
from devkit.io.images import encode_image
from devkit.io.journal import JOURNAL, Files, Outcome, Output, Step
from devkit.io.ply import encode_ply
from devkit.io.runner import Runner
from devkit.metrics.forecasting import Forecasts
from devkit.synthetic import argoverse_town as town
from devkit.synthetic.argoverse_map import CITY, CROSSING, map_files, scenario
from devkit.synthetic.daylight import look
from devkit.synthetic.sensors import scan
from devkit.synthetic.solids import Solids, group

LOG = "demo-town"
FRAMES, SCENARIOS = 5, 12
SPEED = 8.0
"""Metres a second, along the world's x axis."""

IMAGE_DELAY = 12_000_000
"""Nanoseconds from a sweep to its images."""

_SPLIT = "argoverse-tracking/train"
_SWEEP_TIMES = [315_970_000_000_000_000 + frame * 100_000_000 for frame in range(FRAMES)]
_ROOF = np.array([1.35, 0, 1.4])
_BEARINGS = dict(zip(RING_CAMERAS, np.radians([0, 45, -45, 99, -99, 153, -153]), strict=True))
_ELEVATIONS = np.radians(np.linspace(-25, 15, 32))
_COARSENESS = 4  # Images are traced at a quarter of their size.


def write_argoverse(root: str | os.PathLike[str], *, runner: Runner | None = None) -> Path:
    """Write a small download, and return its folder.

    It holds the log `LOG` in `argoverse-tracking/train`, scenarios in `forecasting/val/data`, the
    `map_files`, and in `results` a noisy tracker's boxes and constant-velocity forecasts.

    Args:
        root: The folder. It must be new, or made by an earlier call.
        runner: How the work is run.
    """
    output = Output.at(root, "synthetic")
    if any(output.path.glob("*")) and not (output.path / JOURNAL).exists():
        raise InputError(f"{root} holds other data, which is left as it is; choose a new folder")
    town.scenery()  # Built once, before the threads need it.
    steps = [Step(f"frames/{n}", functools.partial(_write_frame, n)) for n in range(FRAMES)]
    steps += [Step("labels", _write_labels), Step("forecasting", _write_forecasting)]
    list(output.run(steps, runner, title="Rendering", total=len(steps)))
    return output.path


def _write_frame(frame: int, files: Files) -> Outcome:
    folder, time = f"{_SPLIT}/{LOG}", _SWEEP_TIMES[frame]
    ego_from_lidar = Transform(np.eye(3), _ROOF, target=EGO, source=LIDAR)
    town_from_lidar = _town_from_ego(time) @ ego_from_lidar
    sweep = scan(_scene(time), town_from_lidar, _ELEVATIONS, 900, np.random.default_rng(frame))
    sweep = sweep[np.linalg.norm(sweep.xyz, axis=1) < 200].transformed(ego_from_lidar)
    files.write(f"{folder}/{SENSORS[LIDAR].path(time)}", encode_ply(sweep))

    shot = time + IMAGE_DELAY
    scene = _scene(shot)
    for name in (*RING_CAMERAS, *(() if frame % 2 else STEREO_CAMERAS)):
        image = _photograph(scene, _camera(name), _town_from_ego(shot))
        files.write(f"{folder}/{SENSORS[name].path(shot)}", encode_image(image, "jpg"))
    for moment in (time, shot):
        position = _town_from_ego(moment).translation + CROSSING
        pose = {"rotation": [1, 0, 0, 0], "translation": position.tolist()}
        files.write(f"{folder}/{POSES.path(moment)}", msgspec.json.encode(pose))
    return Outcome()


def _write_labels(files: Files) -> Outcome:
    labels = Boxes3D.concatenate(
        town.traffic(_seconds(time))[1].transformed(_town_from_ego(time).inverse()).replace(frame=n)
        for n, time in enumerate(_SWEEP_TIMES)
    )
    rng = np.random.default_rng(0)
    found = labels.replace(
        center=rng.normal(labels.center, 0.25),
        size=labels.size * rng.uniform(0.9, 1.1, labels.size.shape),
        yaw=rng.normal(labels.yaw, 0.1) + np.pi * (rng.random(len(labels)) < 0.1),
        score=rng.uniform(0.5, 1, len(labels)),
    )[rng.random(len(labels)) < 0.9]
    for folder, boxes in (_SPLIT, labels), ("results/tracker", found):
        for name, text in cuboid_files(LOG, _SWEEP_TIMES, boxes):
            files.write(f"{folder}/{name}", text)
    cameras = [{"key": f"image_raw_{name}", "value": _lens(_camera(name))} for name in IMAGE_SIZES]
    documents = {CITY_FILE: {"city_name": CITY}, CALIBRATION_FILE: {"camera_data_": cameras}}
    for name, document in documents.items():
        files.write(f"{_SPLIT}/{LOG}/{name}", msgspec.json.encode(document))
    return Outcome()


def _write_forecasting(files: Files) -> Outcome:
    for name, content in map_files().items():
        files.write(name, content)
    guesses = {}
    for number in range(1, SCENARIOS + 1):
        text, agent = scenario(number)
        files.write(f"forecasting/val/data/{number}.csv", text)
        last = agent[OBSERVED_STEPS - 1]
        step = (last - agent[0]) / (OBSERVED_STEPS - 1)
        guesses[number] = [last + np.outer(np.arange(1, FUTURE_STEPS + 1), step)]
    files.write("results/constant-velocity.h5", encode_forecasts(Forecasts.from_mapping(guesses)))
    return Outcome()


def _seconds(time: int) -> float:
    return (time - _SWEEP_TIMES[0]) / 1e9


def _scene(time: int) -> Solids:
    return group(*town.traffic(_seconds(time))[0], town.scenery())


def _town_from_ego(time: int) -> Transform:
    position = np.array([SPEED * _seconds(time) - 26, -town.HALF_ROAD / 2, -FLOOR])
    return Transform(np.eye(3), position, target="town", source=EGO)


def _camera(name: str) -> PinholeCamera:
    (width, height), axes = IMAGE_SIZES[name], rotation.from_angles(_BEARINGS.get(name, 0.0))
    aside = dict(zip(STEREO_CAMERAS, (0.15, -0.15), strict=True)).get(name, 0)
    pose = Transform(
        axes @ OPTICAL_FROM_BODY.T, _ROOF + axes @ (0.3, aside, 0), target=EGO, source=name
    )
    focal = 3660 if aside else 1390
    return PinholeCamera(
        width=width,
        height=height,
        camera_from_ego=pose.inverse(),
        fx=focal,
        fy=focal,
        cx=(width - 1) / 2,
        cy=(height - 1) / 2,
    )


def _lens(camera: PinholeCamera) -> dict[str, object]:
    pose = camera.camera_from_ego.inverse()
    wxyz = np.roll(Rotation.from_matrix(pose.rotation.copy()).as_quat(), 1)
    return {
        "focal_length_x_px_": camera.fx,
        "focal_length_y_px_": camera.fy,
        "focal_center_x_px_": camera.cx,
        "focal_center_y_px_": camera.cy,
        "skew_": 0.0,
        "distortion_coefficients_": [-0.17, 0.12, -0.03],  # Of the lens, not of the images.
        "vehicle_SE3_camera_": {
            "rotation": {"coefficients": wxyz.tolist()},
            "translation": pose.translation.tolist(),
        },
    }


def _photograph(scene: Solids, camera: PinholeCamera, town_from_ego: Transform) -> Image:
    placed = replace(camera, camera_from_ego=camera.camera_from_ego @ town_from_ego.inverse())
    v, u = np.mgrid[: camera.height : _COARSENESS, : camera.width : _COARSENESS]
    points, _ = placed.unproject(np.dstack([u, v]) + (_COARSENESS - 1) / 2)
    origin = placed.camera_from_ego.inverse().translation
    coarse = look(scene, origin, points - origin).reshape(points.shape)
    return np.asarray(cv2.resize(coarse, (camera.width, camera.height)), np.uint8)
