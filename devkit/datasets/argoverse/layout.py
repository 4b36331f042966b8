"""The folder of one log, on disk or in a zip. Its files are named by their time."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property
from typing import NamedTuple

from devkit.datasets.argoverse.calibration import IMAGE_SIZES, LIDAR, read_pose
from devkit.datasets.argoverse.labels import read_cuboids
from devkit.datasets.argoverse.recognition import split_named
from devkit.errors import InputError, NotAvailableError
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.transform import Transform
from devkit.io.documents import Document, Record
from devkit.io.tree import Folder

CITY_FILE = "city_info.json"


class Stream(NamedTuple):
    """A folder of files that are called `<prefix>_<nanoseconds><suffix>`."""

    folder: str
    prefix: str
    suffix: str

    def file(self, timestamp: int | str) -> str:
        """The name of the file of a moment."""
        return f"{self.prefix}_{timestamp}{self.suffix}"

    def path(self, timestamp: int) -> str:
        """The same, below a log's folder."""
        return f"{self.folder}/{self.file(timestamp)}"


LABELS = Stream("per_sweep_annotations_amodal", "tracked_object_labels", ".json")
POSES = Stream("poses", "city_SE3_egovehicle", ".json")
SENSORS = {LIDAR: Stream(LIDAR, "PC", ".ply")} | {
    camera: Stream(camera, camera, ".jpg") for camera in IMAGE_SIZES
}


class _City(Record, frozen=True):
    city_name: str


@dataclass(frozen=True, eq=False)
class LogFolder:
    """A recorded log, or a tracker's results for one. Nothing is listed until it is needed."""

    folder: Folder

    @property
    def name(self) -> str:
        """The log's id."""
        return self.folder.path.absolute().name.removesuffix(".zip")

    @property
    def split(self) -> str:
        """By the folder above it; "train" unless that is called val or test."""
        return split_named(self.folder.path.absolute().parent.name) or "train"

    def files(self, stream: Stream) -> dict[int, str]:
        """File names by sorted timestamp; none if the folder is not there."""
        if stream not in self._listings:
            names = self._below(stream).files if stream.folder in self.folder.folders else []
            pattern = re.compile(rf"{stream.prefix}_(\d{{1,18}})\{stream.suffix}", re.IGNORECASE)
            matches = filter(None, map(pattern.fullmatch, names))
            self._listings[stream] = dict(sorted((int(match[1]), match[0]) for match in matches))
        return self._listings[stream]

    @cached_property
    def frame_times(self) -> list[int]:
        """When each frame was: those of the sweeps and labels, or else of the first camera."""
        sweeps = self.files(SENSORS[LIDAR]) | self.files(LABELS)
        cameras = (self.files(stream) for stream in SENSORS.values())
        return sorted(sweeps or next((images for images in cameras if images), {}))

    def city(self) -> str:
        """Its name, "PIT" or "MIA"."""
        if CITY_FILE not in self.folder.files:
            raise NotAvailableError(
                f"{self.folder.path / CITY_FILE} is missing, so the log's city is unknown; "
                "download the log again"
            )
        return _read(self.folder, CITY_FILE).json(_City).city_name.strip().upper()

    def pose(self, timestamp: int) -> Transform:
        """`world_from_ego` at the exact time of a sweep or an image."""
        if timestamp not in self.files(POSES):
            raise NotAvailableError(
                f"the pose {self.folder.path / POSES.path(timestamp)} is missing; "
                "download the log again"
            )
        return read_pose(_read(self._below(POSES), self.files(POSES)[timestamp]))

    def cuboids(self, frame_times: Iterable[int]) -> Boxes3D:
        """The boxes of those moments that have a file. `frame` is a moment's place among them."""
        names, folder = self.files(LABELS), self._below(LABELS)
        unknown = set(folder.files).difference(names.values())
        if others := sorted(n for n in unknown if not names or fnmatch(n, LABELS.file("*"))):
            raise InputError(
                f"{folder.path / others[0]} is not named by the time of a sweep; "
                f"files must be called {LABELS.prefix}_<nanoseconds>{LABELS.suffix}"
            )
        frames = ((number, time) for number, time in enumerate(frame_times) if time in names)
        return read_cuboids((number, _read(folder, names[time])) for number, time in frames)

    def frames_in(self, stream: Stream, frame_times: Iterable[int]) -> list[int]:
        """The places, among some moments, of those that have a file."""
        return [number for number, time in enumerate(frame_times) if time in self.files(stream)]

    def _below(self, stream: Stream) -> Folder:
        return self.folder / stream.folder

    @cached_property
    def _listings(self) -> dict[Stream, dict[int, str]]:
        return {}


def find_labelled(top: Folder) -> list[LogFolder]:
    """The logs, here or below, that have a folder of cuboids."""
    return [LogFolder(one) for one, _ in top.search(lambda one: LABELS.folder in one.folders)]


def _read(folder: Folder, name: str) -> Document:
    return Document(folder.path / name, folder.read(name))
