"""One recording, whatever dataset it comes from."""

import functools
import itertools
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, TypeVar, cast, overload

import numpy as np

from devkit.datasets.frame import Frame
from devkit.datasets.parts import CAMERA_KINDS, KINDS, SENSOR_KINDS, Annotated, Kind, Part
from devkit.errors import InputError, NotAvailableError
from devkit.geometry.arrays import Floats, Ints, read_only
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.camera import Camera
from devkit.geometry.points import PointCloud
from devkit.geometry.poses import Poses2D
from devkit.geometry.rig import Rig
from devkit.geometry.table import Annotations
from devkit.geometry.timeline import nearest_in_time
from devkit.geometry.transform import Transform

_Method = TypeVar("_Method", bound=Callable[..., object])


def remembered(method: _Method) -> _Method:
    """Keep a sequence's answers, without a lock that a forked worker could inherit while held."""

    @functools.wraps(method)
    def recall(self: "Sequence", *args: object, **kwargs: object) -> object:
        key = method.__name__, args, *kwargs.items()
        if key not in self._memory:
            self._memory[key] = method(self, *args, **kwargs)
        return self._memory[key]

    return cast(_Method, recall)


@dataclass(eq=False, repr=False, kw_only=True)
class Sequence(ABC):
    """Frames in time order. Files are read on first use; labels are then kept, but not pickled.

    `sequence[i]` is the i-th frame there is and `sequence.frame(n)` the one numbered n. The two
    agree on a whole download. Methods such as `boxes3d` give a table of the whole sequence, whose
    `frame` column holds the numbers; `Frame` describes them.

    Attributes:
        name: As in the dataset.
        id: A small number that is the same whichever other sequences are selected.
        split: "train", "val" or "test".
        tags: What kind of scene it is, such as "indoor" or "moving".
        parts: What this download holds, with the folder or file of each part.
    """

    name: str
    id: int
    split: str
    tags: frozenset[str] = frozenset()
    parts: Mapping[Part, Path]
    _memory: dict[Any, object] = field(default_factory=dict, init=False)

    nominal_rate: ClassVar[float]
    main_camera: ClassVar[str]
    """The camera that is meant where none is named."""

    compensates_motion: ClassVar[bool] = False
    """Whether `camera` differs from frame to frame."""

    def __getstate__(self) -> dict[str, Any]:
        # Folder listings are small, and would cost each worker more than a few frames do.
        small = {
            k: found for k, found in self._memory.copy().items() if k[0] in ("files", "release")
        }
        return {**vars(self), "_memory": small}

    def __repr__(self) -> str:
        return f"Sequence({self.name!r}, split={self.split!r})"

    def __len__(self) -> int:
        return len(self.frame_numbers())

    def __iter__(self) -> Iterator[Frame]:
        return iter(self[:])

    @overload
    def __getitem__(self, position: int) -> Frame: ...
    @overload
    def __getitem__(self, position: slice) -> list[Frame]: ...
    def __getitem__(self, position: int | slice) -> Frame | list[Frame]:
        if isinstance(position, slice):
            return [Frame(self, number) for number in self.frame_numbers()[position].tolist()]
        position, recorded = operator.index(position), self.recorded_frames()
        if 0 <= position < len(recorded) and recorded[position] == position:
            return Frame(self, position)  # No gap for a label file to fill, so none is read.
        if not -len(self) <= position < len(self):
            raise IndexError(
                f"{self.name} has {len(self)} frames, so none is at position {position}; "
                "sequence.frame(number) finds one by its number"
            )
        return Frame(self, int(self.frame_numbers()[position]))

    def frame(self, number: int) -> Frame:
        """The frame whose files bear this number."""
        if number not in self.recorded_frames() and number not in self.frame_numbers():
            raise NotAvailableError(f"{self.name} has no frame {number} in this download")
        return Frame(self, int(number))

    @remembered
    def recorded_frames(self) -> Ints:
        """Sorted numbers of the frames that have an image or a scan."""
        return _union(self.frames_with(*part) for part in self.parts if part.kind in SENSOR_KINDS)

    @remembered
    def frame_numbers(self) -> Ints:
        """Sorted numbers of the frames that have an image, a scan or box labels.

        In a download without any of those, they are the frames of whatever else it has.
        """
        labels = [part for part in self.parts if part.kind in ("boxes2d", "boxes3d")]
        # Camera labels are five more files that cover the same frames.
        labels = [part for part in labels if part.sensor in (None, self.main_camera)] or labels
        numbers = _union([self.recorded_frames(), *(self.frames_with(*part) for part in labels)])
        return numbers if len(numbers) else _union(self.frames_with(*part) for part in self.parts)

    @remembered
    def frames_with(self, kind: Kind, sensor: str | None = None) -> Ints:
        """Sorted numbers of the frames for which the download has this part; none if it has not.

        Without a sensor, "points" means all of `lidars`, and a camera's kinds mean `main_camera`.
        """
        part = self.part(kind, sensor)
        if part == ("points", None) and self.lidars:
            scans = (self.frames_with("points", lidar) for lidar in self.lidars)
            return functools.reduce(np.intersect1d, scans)
        if kind == "timestamps":
            sensors = [sensor] if sensor else [p.sensor for p in self.parts if p.kind == kind]
            return _union(self.timestamps(s) for s in sensors if s and Part(kind, s) in self.parts)
        if part not in self.parts:
            return _union([])
        if kind in SENSOR_KINDS:
            self._check_numbering(part, self.files(part))
            return _union([self.files(part)])
        if kind in ("boxes2d", "boxes3d"):
            return self._listed_frames(part)
        return _union([self.odometry()]) if kind == "odometry" else self.annotated(part).frames

    def part(self, kind: Kind, sensor: str | None = None) -> Part:
        """The part that a user means, whether or not the download holds it."""
        if kind not in KINDS:
            raise InputError(f"no kind of data is called {kind!r}; choose from {', '.join(KINDS)}")
        part = Part(kind, sensor or (self.main_camera if kind in CAMERA_KINDS else None))
        if sensor and part not in self.parts:
            known = self.camera_names if kind in (*CAMERA_KINDS, "timestamps") else []
            known += self.rig.lidars if kind in ("points", "timestamps") else []
            if sensor not in known:
                choice = f"choose from {', '.join(known)}" if known else "they take no sensor"
                raise NotAvailableError(f"{KINDS[kind]} have no sensor {sensor!r}; {choice}")
        return part

    def source(self, part: Part) -> Path:
        """The folder or file of a part, or an error that says what there is instead."""
        if part not in self.parts:
            raise self._lacks(part)
        return self.parts[part]

    def files_behind(self, part: Part, frames: Ints) -> list[Path]:
        """The files that are read to give a part of these frames; none if it is not here."""
        if part == ("points", None):
            scans = (Part("points", lidar) for lidar in self.lidars)
            return [path for scan in scans for path in self.files_behind(scan, frames)]
        if part not in self.parts:
            return []
        source = self.parts[part]
        if part.kind in SENSOR_KINDS:
            names = self.files(part)
            return [source / names[number] for number in frames.tolist() if number in names]
        return sorted(source.iterdir()) if source.is_dir() else [source]

    def expected_frames(self, part: Part) -> Ints:
        """The frames that a part should have; for a sensor, all from the first to the last."""
        if part.kind not in SENSOR_KINDS:
            return self.frames_with(*part)
        recorded = self.recorded_frames()
        return np.arange(recorded[0], recorded[-1] + 1) if len(recorded) else recorded

    @property
    def published_length(self) -> int | None:
        """How many frames a whole download of it has, if that is known."""
        return None

    @property
    def camera_names(self) -> list[str]:
        """Everything that may have images."""
        return list(self.rig.views)

    def camera(self, name: str, number: int) -> Camera:
        """The camera that made a frame's image. It takes points in that frame's ego frame."""
        return self.rig.camera(name)

    def image_size(self, camera: str) -> tuple[int, int]:
        """Width and height in pixels."""
        model = self.rig.camera(camera)
        return model.width, model.height

    @property
    def release(self) -> str | None:
        """The release of the dataset, where releases number frames differently and it shows."""
        return None

    @property
    def lidars(self) -> list[str]:
        """The LiDARs whose scans the download holds."""
        return [name for name in self.rig.lidars if Part("points", name) in self.parts]

    @property
    def frame_rate(self) -> float:
        """Frames a second: from the timestamps if there are any, otherwise as specified."""
        for kind, sensor in self.parts:
            if kind == "timestamps" and sensor and len(times := self.timestamps(sensor)) > 1:
                first, last = min(times), max(times)
                if times[last] > times[first]:
                    return (last - first) * 1e9 / (times[last] - times[first])
        return self.nominal_rate

    def boxes2d(self, camera: str | None = None, *, social: bool = False) -> Boxes2D:
        """Every labelled box of one camera."""
        return cast(
            Boxes2D, self.annotated(self.part("social2d" if social else "boxes2d", camera)).table
        )

    def boxes3d(self) -> Boxes3D:
        """Every labelled 3D box, each in the ego frame of its own moment."""
        return cast(Boxes3D, self.annotated(self.part("boxes3d")).table)

    def poses(self, camera: str | None = None) -> Poses2D:
        """Every labelled body pose of one camera."""
        return cast(Poses2D, self.annotated(self.part("poses", camera)).table)

    def detections2d(self, camera: str | None = None) -> Boxes2D:
        """Every supplied detection of one camera."""
        return cast(Boxes2D, self.annotated(self.part("detections2d", camera)).table)

    def detections3d(self) -> Boxes3D:
        """Every supplied 3D detection."""
        return cast(Boxes3D, self.annotated(self.part("detections3d")).table)

    def pair(self, sensor: str, partner: str, tolerance_ns: int = 50_000_000) -> dict[int, int]:
        """For each frame of `sensor`, the frame in which `partner` was nearest in time.

        A frame with no partner within the tolerance is left out.
        """
        ours, theirs = self.timestamps(sensor), self.timestamps(partner)
        nearest = nearest_in_time([*ours.values()], [*theirs.values()], tolerance_ns).tolist()
        partners = list(theirs)
        return {frame: partners[at] for frame, at in zip(ours, nearest, strict=True) if at >= 0}

    # What each dataset's reader supplies.

    @property
    @abstractmethod
    def rig(self) -> Rig:
        """The calibration."""

    @abstractmethod
    def files(self, part: Part) -> Mapping[int, str]:
        """File names in the folder of a camera or LiDAR, by frame number."""

    @abstractmethod
    def image_name(self, camera: str, number: int) -> str:
        """Path of an image below the dataset's image folder, even if it was not downloaded."""

    @abstractmethod
    def annotated(self, part: Part) -> Annotated[Annotations]:
        """A label or detection file."""

    def read_scan(self, path: Path, lidar: str) -> PointCloud:
        """One LiDAR's file, in the ego frame."""
        raise self._lacks(Part("points", lidar))

    def read_depth(self, path: Path) -> Floats:
        """A depth file, as (height, width) float32 metres."""
        raise self._lacks(Part("depth"))

    def timestamps(self, sensor: str) -> Mapping[int, int]:
        """When a camera or LiDAR recorded each frame, in nanoseconds by frame number."""
        raise self._lacks(Part("timestamps", sensor))

    def odometry(self) -> Mapping[int, Transform]:
        """`world_from_ego` by frame number."""
        raise self._lacks(Part("odometry"))

    def _listed_frames(self, part: Part) -> Ints:
        """The frames that box labels cover; a reader may know without reading the boxes."""
        return self.annotated(part).frames

    def _check_numbering(self, part: Part, frames: Iterable[int]) -> None:  # noqa: B027
        """Refuse a part whose frames are not numbered as the other parts' are."""

    def _lacks(self, part: Part) -> NotAvailableError:
        others = [str(other.sensor) for other in self.parts if other.kind == part.kind]
        hint = f"it has them for {', '.join(others)}" if others else "see `devkit info`"
        return NotAvailableError(f"this download of {self.name} has no {part}; {hint}")


def _union(groups: Iterable[Iterable[int]]) -> Ints:
    return read_only(np.unique(np.fromiter(itertools.chain.from_iterable(groups), np.int64)))
