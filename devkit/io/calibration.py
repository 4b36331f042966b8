"""Our own calibration schema, described in docs/conventions.md."""

import functools
import os
from importlib import resources
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from devkit.geometry.camera import PinholeCamera
from devkit.geometry.cylinder import CylinderCamera
from devkit.geometry.distortion import Distortion
from devkit.geometry.rig import PANORAMA, Rig
from devkit.geometry.transform import EGO, Transform
from devkit.io.documents import Record, blame, read_yaml

Triple = tuple[float, float, float]


class _Sensor(Record, frozen=True, forbid_unknown_fields=True):
    position: Triple
    rotation: tuple[Triple, Triple, Triple]

    def ego_from_sensor(self, name: str, provenance: str) -> Transform:
        rotation, position = np.array(self.rotation), np.array(self.position)
        return Transform(rotation, position, target=EGO, source=name, provenance=provenance)


class _View(_Sensor, frozen=True):
    width: int
    height: int
    cx: float
    cy: float
    fy: float


class _Pinhole(_View, frozen=True):
    fx: float
    skew: float = 0.0
    distortion: tuple[float, float, float, float, float] = Distortion()


class _Cylinder(_View, frozen=True):
    radius: float


class _RigFile(Record, frozen=True, forbid_unknown_fields=True):
    version: Literal[1]
    cameras: dict[str, _Pinhole] = {}  # noqa: RUF012 (msgspec copies it)
    lidars: dict[str, _Sensor] = {}  # noqa: RUF012
    panorama: _Cylinder | None = None
    floor: float | None = None


def read_rig(path: str | os.PathLike[str]) -> Rig:
    """Read a rig from a YAML file in our own schema."""
    file = read_yaml(Path(path).expanduser(), _RigFile)

    def arguments(view: _View, name: str, key: str) -> dict[str, Any]:
        figures = msgspec.structs.asdict(view)
        del figures["position"], figures["rotation"]
        return figures | {"camera_from_ego": view.ego_from_sensor(name, key).inverse()}

    cameras, lidars, panorama = {}, {}, None
    for name, pinhole in file.cameras.items():
        with blame(key := f"{path}: cameras.{name}"):
            cameras[name] = PinholeCamera(**arguments(pinhole, name, key))
    for name, lidar in file.lidars.items():
        with blame(key := f"{path}: lidars.{name}"):
            lidars[name] = lidar.ego_from_sensor(name, key)
    if file.panorama:
        with blame(key := f"{path}: {PANORAMA}"):
            panorama = CylinderCamera(**arguments(file.panorama, PANORAMA, key))
    return Rig(cameras, lidars, panorama, file.floor)


@functools.cache
def published_rig(name: str) -> Rig:
    """A rig that ships with the package, such as "jackrabbot"."""
    with resources.as_file(resources.files("devkit._calibration") / f"{name}.yaml") as path:
        return read_rig(path)
