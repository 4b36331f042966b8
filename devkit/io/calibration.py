"""Our own calibration schema, described in docs/conventions.md."""

import functools
import os
from importlib import resources
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from devkit.geometry.camera import Camera, PinholeCamera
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


class RigRecord(Record, frozen=True, forbid_unknown_fields=True):
    """A rig as it is stored."""

    version: Literal[1]
    cameras: dict[str, _Pinhole] = {}  # noqa: RUF012 (msgspec copies it)
    lidars: dict[str, _Sensor] = {}  # noqa: RUF012
    panorama: _Cylinder | None = None
    floor: float | None = None

    @classmethod
    def of(cls, rig: Rig) -> "RigRecord":
        """The record of a rig."""

        def pose(ego_from_sensor: Transform) -> dict[str, Any]:
            position, rotation = ego_from_sensor.translation, ego_from_sensor.rotation
            return {"position": position.tolist(), "rotation": rotation.tolist()}

        def view(camera: Camera, schema: type[_View]) -> dict[str, Any]:
            figures = {key: vars(camera).get(key) for key in schema.__struct_fields__}
            return figures | pose(camera.camera_from_ego.inverse())

        document = {
            "version": 1,
            "cameras": {name: view(camera, _Pinhole) for name, camera in rig.cameras.items()},
            "lidars": {name: pose(lidar) for name, lidar in rig.lidars.items()},
            "panorama": rig.panorama and view(rig.panorama, _Cylinder),
            "floor": rig.floor,
        }
        return msgspec.convert(document, cls)

    def as_rig(self, place: object) -> Rig:
        """The rig. `place` names the record in messages."""

        def arguments(view: _View, name: str, key: str) -> dict[str, Any]:
            figures = msgspec.structs.asdict(view)
            del figures["position"], figures["rotation"]
            return figures | {"camera_from_ego": view.ego_from_sensor(name, key).inverse()}

        cameras, lidars, panorama = {}, {}, None
        for name, pinhole in self.cameras.items():
            with blame(key := f"{place}: cameras.{name}"):
                cameras[name] = PinholeCamera(**arguments(pinhole, name, key))
        for name, lidar in self.lidars.items():
            with blame(key := f"{place}: lidars.{name}"):
                lidars[name] = lidar.ego_from_sensor(name, key)
        if self.panorama:
            with blame(key := f"{place}: {PANORAMA}"):
                panorama = CylinderCamera(**arguments(self.panorama, PANORAMA, key))
        return Rig(cameras, lidars, panorama, self.floor)


def read_rig(path: str | os.PathLike[str]) -> Rig:
    """Read a rig from a YAML file in our own schema."""
    return read_yaml(Path(path).expanduser(), RigRecord).as_rig(path)


@functools.cache
def published_rig(name: str) -> Rig:
    """A rig that ships with the package, such as "jackrabbot"."""
    with resources.as_file(resources.files("devkit._calibration") / f"{name}.yaml") as path:
        return read_rig(path)
