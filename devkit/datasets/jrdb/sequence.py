"""A JRDB sequence: which reader serves each part."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from typing_extensions import override

from devkit.datasets.jrdb import boxes, layout, motion
from devkit.datasets.jrdb.calibration import Calibration
from devkit.datasets.jrdb.catalogue import CATALOGUE, release_of
from devkit.datasets.jrdb.poses import read_poses
from devkit.datasets.jrdb.records import listed_frames
from devkit.datasets.parts import SENSOR_KINDS, Annotated, Part
from devkit.datasets.sequence import Sequence, remembered
from devkit.errors import MixedReleasesError
from devkit.geometry.arrays import Ints, read_only
from devkit.geometry.points import PointCloud
from devkit.geometry.rig import PANORAMA, Rig
from devkit.geometry.table import Annotations
from devkit.geometry.transform import Transform
from devkit.io.documents import Document
from devkit.io.tree import Folder


@dataclass(eq=False, repr=False, kw_only=True)
class JRDBSequence(Sequence):
    """See `Sequence`. The calibration is shared with the rest of the download."""

    calibration: Calibration
    layout_release: str | None = None

    nominal_rate = 15.0
    main_camera = PANORAMA

    @property
    @override
    def rig(self) -> Rig:
        return self.calibration.rig()

    @override
    @remembered
    def files(self, part: Part) -> Mapping[int, str]:
        folder = Folder.open(self.source(part))
        return layout.frame_files(folder.path, folder.files, layout.SUFFIXES[part.kind])

    @override
    def image_name(self, camera: str, number: int) -> str:
        part = Part("image", camera)
        name = self.files(part).get(number) if part in self.parts else None
        return f"{layout.IMAGE_FOLDERS[camera]}/{self.name}/{name or f'{number:06d}.jpg'}"

    @override
    def read_scan(self, path: Path, lidar: str) -> PointCloud:
        from devkit.io.pcd import read_pcd

        scan = read_pcd(path, reference=lidar, sensor=layout.LIDARS.index(lidar))
        return scan.transformed(self.rig.lidars[lidar])

    @override
    @remembered
    def annotated(self, part: Part) -> Annotated[Annotations]:
        annotated = _read_annotations(part, self.source(part))
        self._check_numbering(part, annotated.frames)
        return annotated

    @override
    @remembered
    def timestamps(self, sensor: str) -> Mapping[int, int]:
        part = Part("timestamps", sensor)
        times = motion.read_timestamps(self.source(part), sensor)
        self._check_numbering(part, times)
        return times

    @override
    @remembered
    def odometry(self) -> Mapping[int, Transform]:
        part = Part("odometry")
        poses = motion.read_odometry(self.source(part))
        self._check_numbering(part, poses)
        return poses

    @override
    def _listed_frames(self, part: Part) -> Ints:
        frames = listed_frames(Document.read(self.source(part)))
        self._check_numbering(part, frames)
        return read_only(frames)

    @override
    def _check_numbering(self, part: Part, frames: Iterable[int]) -> None:
        if not (release := release_of(self.name, frames)):
            return
        if part.kind not in SENSOR_KINDS:
            self.recorded_frames()
        known, other = cast(
            tuple[str, Part], self._memory.setdefault(("release",), (release, part))
        )
        if known != release:
            raise MixedReleasesError(
                f"{self.source(part)} has the frames of the {release} release, but "
                f"{self.source(other)} has those of {known}. Frame k of 2022 is frame k + 2 of "
                "2019, so they would not line up; use the files of one release"
            )

    @property
    @override
    def published_length(self) -> int | None:
        return CATALOGUE[self.name].frames if self.name in CATALOGUE else None

    @property
    @override
    def release(self) -> str | None:
        labels = [part for part in self.parts if part.kind in ("boxes2d", "boxes3d")]
        frames = self.recorded_frames()
        if not len(frames) and labels:
            frames = self.frames_with(*labels[0])
        return release_of(self.name, frames) or self.layout_release


def _read_annotations(part: Part, path: Path) -> Annotated[Annotations]:
    wrap_width = layout.PANORAMA_WIDTH if part.sensor == PANORAMA else None
    match part.kind:
        case "boxes2d" | "social2d":
            return boxes.read_labels_2d(
                Document.read(path), wrap_width, social=part.kind == "social2d"
            )
        case "boxes3d":
            return boxes.read_labels_3d(Document.read(path))
        case "detections2d":
            return boxes.read_detections_2d(Document.read(path), wrap_width)
        case "detections3d":
            return boxes.read_detections_3d(Document.read(path))
        case _:
            return read_poses(path, wrap_width)
