"""What there is to show of a frame, gathered once for pictures and viewers alike."""

import contextlib
import functools
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from devkit.datasets.argoverse.calibration import STEREO_CAMERAS
from devkit.datasets.argoverse.sequence import ArgoverseLog
from devkit.datasets.frame import Frame
from devkit.datasets.parts import Annotated, Part
from devkit.datasets.sequence import Sequence
from devkit.errors import InputError, NotAvailableError
from devkit.geometry.arrays import Floats, Image
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.points import PointCloud
from devkit.geometry.poses import Poses2D
from devkit.geometry.rig import PANORAMA
from devkit.geometry.table import Annotations
from devkit.maps.city import CityMap
from devkit.viz.colours import colours_of

if TYPE_CHECKING:
    from devkit.evaluation.verdicts import Verdicts

TRAIL_SECONDS = 3.0

_Table = TypeVar("_Table", bound=Annotations)


@dataclass(frozen=True)
class Scene:
    """A frame in which whatever the download lacks is empty. All is in the ego frame.

    Attributes:
        frame: The moment.
        verdicts: Of the whole sequence. They stand in for the labels that they were judged
            against, and the other labels turn grey.
        maps: The folder of Argoverse's maps, if it is not beside the logs.
    """

    frame: Frame
    verdicts: "Verdicts | None" = None
    maps: str | os.PathLike[str] | None = None

    def cameras(self, names: str | Iterable[str] = ()) -> list[str]:
        """`choose_cameras`, provided that the verdicts show in one of them."""
        chosen, main = choose_cameras(self.frame.sequence, names), self.frame.sequence.main_camera
        if isinstance(self.verdicts, Boxes2D) and main not in chosen:
            raise InputError(
                f"2D results are drawn on the {main} images, which are not among those shown of "
                f"{self.frame.sequence.name}; download them, or add --camera {main}"
            )
        return chosen

    def points(self) -> PointCloud:
        """Every LiDAR's scan."""
        return self.frame.points() if self.frame.has("points") else PointCloud(np.empty((0, 3)))

    def judged(self) -> "Verdicts | None":
        """This frame's verdicts."""
        if self.verdicts is None:
            return None
        number = self.frame.number
        return Annotated(self.verdicts, np.array([number])).between(number, number)

    def boxes2d(self, camera: str) -> Boxes2D:
        """The boxes in a camera's image."""
        judged = self.judged()
        if camera == self.frame.sequence.main_camera and isinstance(judged, Boxes2D):
            return judged
        if has_flat_labels(self.frame.sequence, camera) and self.frame.has("boxes2d", camera):
            return self._unjudged(self.frame.boxes2d(camera))
        return Boxes2D(np.empty((0, 4)))

    def boxes3d(self) -> Boxes3D:
        """The solids."""
        if isinstance(judged := self.judged(), Boxes3D):
            return judged
        if self.frame.has("boxes3d"):
            return self._unjudged(self.frame.boxes3d())
        return Boxes3D(np.empty((0, 3)), np.empty((0, 3)), np.empty(0))

    def poses(self, camera: str) -> Poses2D:
        """The body poses in a camera's image."""
        if self.frame.has("poses", camera):
            return self._unjudged(self.frame.poses(camera))
        return Poses2D(np.empty((0, 0, 2)), np.empty((0, 0), int))

    def trails(self) -> tuple[Floats, Image]:
        """(N, T, 3) where each labelled object was lately, NaN before it came, and (N, 3) RGB.

        With odometry these are paths over the ground. Without, they are relative to the robot.
        """
        frame, sequence = self.frame, self.frame.sequence
        if not frame.has("boxes3d"):
            return np.empty((0, 1, 3)), np.empty((0, 3), np.uint8)
        first = frame.number - round(TRAIL_SECONDS * sequence.nominal_rate)
        past = sequence.annotated(Part("boxes3d")).between(first, frame.number)
        numbers, step = np.unique(past.require("frame"), return_inverse=True)
        tracks, track = np.unique(past.require("track_id"), return_inverse=True)
        paths = np.full((len(tracks), max(1, len(numbers)), 3), np.nan)
        paths[track, step] = past.require("center")
        if frame.has("odometry"):
            poses = sequence.odometry()
            for at, number in enumerate(numbers.tolist()):
                paths[:, at] = poses[number].apply(paths[:, at]) if number in poses else np.nan
            paths = frame.world_from_ego().inverse().apply(paths)
        now = self._unjudged(frame.boxes3d())
        now = now[now.require("track_id") >= 0]
        return paths[np.searchsorted(tracks, now.require("track_id"))], colours_of(now)

    def city(self) -> CityMap | None:
        """The map that the frame lies on, if that is at hand."""
        log, folder = self.frame.sequence, maps_folder(self.frame.sequence, self.maps)
        if folder and isinstance(log, ArgoverseLog) and self.frame.has("odometry"):
            return _city(folder, log.city)
        return None

    def _unjudged(self, labels: _Table) -> _Table:
        if self.verdicts is None:
            return labels
        return labels.with_attributes(verdict=np.full(len(labels), "unscored"))


def choose_cameras(sequence: Sequence, names: str | Iterable[str] = ()) -> list[str]:
    """The named cameras, checked. By default the panorama, or else those that look all round."""
    if names := [names] if isinstance(names, str) and names else list(names):
        for name in names:
            sequence.source(sequence.part("image", name))
        return names
    recorded = [name for name in sequence.camera_names if Part("image", name) in sequence.parts]
    around = [name for name in recorded if name not in STEREO_CAMERAS]
    return [PANORAMA] if PANORAMA in recorded else around or recorded


def frames_to_show(sequence: Sequence) -> list[Frame]:
    """Those with an image or a scan; in a download of labels alone, those with 3D labels."""
    numbers = sequence.recorded_frames().tolist() or sequence.frames_with("boxes3d").tolist()
    return [Frame(sequence, number) for number in numbers]


def has_flat_labels(sequence: Sequence, camera: str) -> bool:
    """Whether a camera has labels of its own. Argoverse's only repeat the solids."""
    labelled = any(Part(kind, camera) in sequence.parts for kind in ("boxes2d", "poses"))
    return labelled and not isinstance(sequence, ArgoverseLog)


def has_space(sequence: Sequence) -> bool:
    """Whether there are scans or 3D labels."""
    return any(part.kind in ("points", "boxes3d") for part in sequence.parts)


def maps_folder(sequence: Sequence, named: str | os.PathLike[str] | None) -> Path | None:
    """Where an Argoverse log's maps are, if anywhere."""
    from devkit.datasets.argoverse.maps import maps_beside, open_maps

    if not isinstance(sequence, ArgoverseLog):
        return None
    if named:
        return open_maps(named).folder
    with contextlib.suppress(NotAvailableError):
        return maps_beside(sequence.path).folder
    return None


@functools.lru_cache(maxsize=2)
def _city(folder: Path, name: str) -> CityMap | None:
    from devkit.datasets.argoverse.maps import open_maps

    maps = open_maps(folder)
    return maps[name] if name in maps else None  # noqa: SIM401 (its error is no KeyError)
