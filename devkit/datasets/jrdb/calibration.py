"""JRDB's calibration folder: cameras.yaml and defaults.yaml.

lidars.yaml is not read. It holds a second, slightly different calibration, whose lens figures
belong to other cameras, and the two must not be mixed.
"""

from dataclasses import replace
from os.path import lexists
from pathlib import Path

import msgspec
import numpy as np

from devkit.datasets.jrdb.layout import CAMERAS, LIDARS, PANORAMA_HEIGHT, PANORAMA_WIDTH, entries
from devkit.errors import InputError
from devkit.geometry import rotation
from devkit.geometry.arrays import Floats
from devkit.geometry.camera import PinholeCamera
from devkit.geometry.cylinder import CylinderCamera
from devkit.geometry.distortion import Distortion
from devkit.geometry.rig import PANORAMA, Rig
from devkit.geometry.table import LARGEST
from devkit.geometry.transform import EGO, OPTICAL_FROM_BODY, Transform
from devkit.io.calibration import Triple, published_rig
from devkit.io.documents import Record, blame, read_yaml

_Numbers = str | list[float | list[float]]

# The official toolkit's formula: a cylinder round the ego's z, with the lenses' median cy and fy.
_TOOLKIT_PANORAMA = CylinderCamera(
    width=PANORAMA_WIDTH,
    height=PANORAMA_HEIGHT,
    camera_from_ego=Transform(OPTICAL_FROM_BODY, np.zeros(3), target=PANORAMA, source=EGO),
    cx=1880,
    cy=209.383,
    fy=482.924,
    radius=1.7,
)


class _Sensor(Record, frozen=True):
    width: int
    height: int
    D: _Numbers
    K: _Numbers
    R: _Numbers
    T: _Numbers


class _CamerasFile(Record, frozen=True):
    cameras: dict[str, object]


class _Mount(Record, frozen=True):
    translation: Triple
    rotation: Triple


class _Mounts(Record, frozen=True):
    lidar_upper_to_rgb: _Mount
    lidar_lower_to_rgb: _Mount


class _DefaultsFile(Record, frozen=True):
    calibrated: _Mounts


class Calibration:
    """The calibration files in the first of some folders to have them, read on first use.

    The published figures stand in for a file that is missing.
    """

    def __init__(self, folders: list[Path]) -> None:
        folders = [folder for folder in folders if entries(folder)]
        self._cameras, self._defaults = (
            next((folder / name for folder in folders if lexists(folder / name)), None)
            for name in ("cameras.yaml", "defaults.yaml")
        )
        self._rig: Rig | None = None

    def __str__(self) -> str:
        cameras, lidars = (path or "built in" for path in (self._cameras, self._defaults))
        return f"cameras: {cameras}\nLiDARs: {lidars}"

    def rig(self) -> Rig:
        """The sensors."""
        if self._rig is None:
            published = published_rig("jackrabbot")
            ring_from_ego = published.camera(PANORAMA).camera_from_ego
            self._rig = Rig(
                _read_cameras(self._cameras, ring_from_ego) if self._cameras else published.cameras,
                _read_lidars(self._defaults) if self._defaults else published.lidars,
                published.panorama,
                published.floor,
                {"toolkit": _TOOLKIT_PANORAMA},
            )
        return self._rig


def _read_cameras(path: Path, ring_from_ego: Transform) -> dict[str, PinholeCamera]:
    sensors, cameras = read_yaml(path, _CamerasFile).cameras, {}
    for index, name in enumerate(CAMERAS):  # So image_2 is sensor_1.
        with blame(key := f"{path}: cameras.sensor_{index}", "correct that entry"):
            if not (entry := sensors.get(f"sensor_{index}")):
                raise InputError(f"missing, but {name} needs it")
            sensor = msgspec.convert(entry, _Sensor, strict=False)
            fx, skew, cx, _, fy, cy, *_ = _numbers(sensor.K, 9, "K")
            camera_from_ring = Transform(
                _numbers(sensor.R, 9, "R").reshape(3, 3),
                _numbers(sensor.T, 3, "T") / 1000,
                target=name,
                source=ring_from_ego.target,
            )
            cameras[name] = PinholeCamera(
                width=sensor.width,
                height=sensor.height,
                camera_from_ego=replace(camera_from_ring @ ring_from_ego, provenance=key),
                fx=fx,
                fy=fy,
                cx=cx,
                cy=cy,
                skew=skew,
                distortion=Distortion(*_numbers(sensor.D, 5, "D")),
            )
    return cameras


def _read_lidars(path: Path) -> dict[str, Transform]:
    mounts, lidars = read_yaml(path, _DefaultsFile).calibrated, {}
    for name, entry in zip(LIDARS, _Mounts.__struct_fields__, strict=True):
        mount: _Mount = getattr(mounts, entry)
        with blame(key := f"{path}: calibrated.{entry}", "correct that entry"):
            if not np.all(np.abs([*mount.rotation, *mount.translation]) < LARGEST):
                raise InputError("its figures must be finite")
            turn = rotation.from_angles(*reversed(mount.rotation))
            shift = -turn @ mount.translation  # The file's translation is subtracted first.
            lidars[name] = Transform(turn, shift, target=EGO, source=name, provenance=key)
    return lidars


def _numbers(entry: _Numbers, count: int, name: str) -> Floats:
    try:
        values = entry.replace(", ", " ").split() if isinstance(entry, str) else entry
        return np.array(values, np.float64).reshape(count)
    except ValueError:
        raise InputError(f"{name} must be {count} numbers, not {entry!r}") from None
