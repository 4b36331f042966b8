"""A tracking log: sweeps, with the images, poses and labels that go with them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from typing_extensions import override

from devkit.datasets.argoverse.calibration import (
    LIDAR,
    RING_CAMERAS,
    STEREO_CAMERAS,
    ArgoverseRig,
    read_calibration,
)
from devkit.datasets.argoverse.layout import LABELS, POSES, SENSORS, LogFolder
from devkit.datasets.argoverse.recognition import CALIBRATION_FILE
from devkit.datasets.parts import Annotated, Part
from devkit.datasets.sequence import Sequence, remembered
from devkit.errors import NotAvailableError
from devkit.geometry.arrays import Ints, read_only, repeats
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.camera import Camera
from devkit.geometry.points import PointCloud
from devkit.geometry.table import Annotations
from devkit.geometry.timeline import nearest_in_time
from devkit.geometry.transform import EGO, Transform
from devkit.io.documents import Document
from devkit.io.ply import read_ply
from devkit.io.tree import Folder

# The most nanoseconds from a sweep to its partner: half the time between the partner's shots.
_TOLERANCES = {LIDAR: 0} | dict.fromkeys(RING_CAMERAS, 10**9 // 60)
_TOLERANCES |= dict.fromkeys(STEREO_CAMERAS, 100_000_000)
_IMAGE_TO_SWEEP = 51_000_000
_STREAMS = {Part("boxes3d"): LABELS, Part("odometry"): POSES}


@dataclass(eq=False, repr=False, kw_only=True)
class ArgoverseLog(Sequence):
    """See `Sequence`. Frames are the sweeps, from 0. The world frame is the city's.

    A frame's image is the one nearest its sweep in time. Where that one was dropped, the frame has
    none, and no other frame is affected.

    Attributes:
        path: The log's folder.
    """

    path: Path

    nominal_rate = 10.0
    main_camera = RING_CAMERAS[0]
    compensates_motion = True

    @property
    @remembered
    def folder(self) -> LogFolder:
        """Its files, by time."""
        return LogFolder(Folder.open(self.path))

    @property
    def city(self) -> str:
        """Which map it lies on: "PIT" or "MIA"."""
        return self.folder.city()

    @property
    @override
    @remembered
    def rig(self) -> ArgoverseRig:
        return read_calibration(Document.read(self.path / CALIBRATION_FILE))

    def pose_at(self, timestamp: int) -> Transform:
        """`world_from_ego` at the exact time of any sweep or image."""
        return self.folder.pose(timestamp)

    def recording(self, sensor: str) -> dict[int, Path]:
        """Every file of a sensor by timestamp, including the images that belong to no frame."""
        folder = self.source(Part("timestamps", sensor))
        return {time: folder / name for time, name in self.folder.files(SENSORS[sensor]).items()}

    def nearest_frames(self, camera: str) -> dict[int, int]:
        """For the timestamp of each image of a camera, the frame within 51 ms, if there is one."""
        times = list(self.recording(camera))
        frames = nearest_in_time(times, self.folder.frame_times, _IMAGE_TO_SWEEP).tolist()
        return {time: frame for time, frame in zip(times, frames, strict=True) if frame >= 0}

    def accumulate(self, frames: Iterable[int] | None = None) -> PointCloud:
        """The sweeps of some frames, or all, in the world frame, with the attribute `frame`."""
        clouds = []
        for number in self.frames_with("points").tolist() if frames is None else frames:
            cloud = self.frame(number).points()
            cloud = cloud.with_attributes(frame=np.full(len(cloud), number, np.int32))
            clouds.append(cloud.transformed(self.pose_at(self.folder.frame_times[number])))
        if not clouds:
            raise NotAvailableError(f"there are no sweeps of {self.name} to accumulate")
        return PointCloud.concatenate(clouds)

    @override
    def camera(self, name: str, number: int) -> Camera:
        """The camera as it stood when it took the frame's image, seen from the sweep's ego frame.

        So points and boxes are corrected for the vehicle's motion in between. `rig.camera` is not.
        """
        camera, sweep_time = self.rig.camera(name), self.folder.frame_times[number]
        is_recorded = Part("image", name) in self.parts
        image_time = self.timestamps(name).get(number) if is_recorded else None
        if image_time is None or image_time == sweep_time:
            return camera
        motion = self.pose_at(image_time).inverse() @ self.pose_at(sweep_time)
        return replace(camera, camera_from_ego=camera.camera_from_ego @ motion)

    @override
    @remembered
    def timestamps(self, sensor: str) -> Mapping[int, int]:
        self.source(self.part("timestamps", sensor))
        times = list(self.folder.files(SENSORS[sensor]))
        nearest = nearest_in_time(self.folder.frame_times, times, _TOLERANCES[sensor])
        return {number: times[at] for number, at in enumerate(nearest.tolist()) if at >= 0}

    @override
    @remembered
    def files(self, part: Part) -> Mapping[int, str]:
        sensor = self.source(part).name
        names = self.folder.files(SENSORS[sensor])
        return {number: names[time] for number, time in self.timestamps(sensor).items()}

    @override
    def files_behind(self, part: Part, frames: Ints) -> list[Path]:
        if part.kind == "boxes2d":  # They are made from the 3D ones, which are listed instead.
            return []
        if part not in self.parts or part not in _STREAMS:
            return super().files_behind(part, frames)
        names, times = self.folder.files(_STREAMS[part]), self.folder.frame_times
        # Track ids are numbered through the whole log, so every label file bears on each frame.
        wanted = names if part.kind == "boxes3d" else (times[n] for n in frames.tolist())
        return [self.parts[part] / names[time] for time in wanted if time in names]

    @override
    def expected_frames(self, part: Part) -> Ints:
        """Images are dropped now and then in a sound log, but no sweep or pose is."""
        every = np.arange(len(self.folder.frame_times))
        return self.frames_with(*part) if part.kind == "image" else every

    @override
    def image_name(self, camera: str, number: int) -> str:
        part, stream = Part("image", camera), SENSORS[camera]
        name = self.files(part).get(number) if part in self.parts else None
        return f"{self.name}/{camera}/{name or stream.file(self.folder.frame_times[number])}"

    @override
    def read_scan(self, path: Path, lidar: str) -> PointCloud:
        return read_ply(path, EGO, sensor=0)

    @override
    @remembered
    def annotated(self, part: Part) -> Annotated[Annotations]:
        self.source(part)
        if part.kind == "boxes2d" and part.sensor:
            return self._enclosed(part.sensor)
        boxes = self.folder.cuboids(self.folder.frame_times)
        is_copy = repeats(boxes.require("frame"), boxes.require("track_id"), *boxes.center.T)
        return Annotated(boxes[~is_copy], self._listed_frames(part))

    @override
    @remembered
    def odometry(self) -> Mapping[int, Transform]:
        self.source(Part("odometry"))
        times = self.folder.frame_times
        return {
            number: self.pose_at(times[number]) for number in self.folder.frames_in(POSES, times)
        }

    @override
    def _listed_frames(self, part: Part) -> Ints:
        return read_only(np.array(self.folder.frames_in(LABELS, self.folder.frame_times), np.int64))

    def _enclosed(self, camera: str) -> Annotated[Annotations]:
        """Argoverse has no 2D labels. These are the outlines of the cuboids, hidden ones too."""
        solids = Annotated[Boxes3D](self.boxes3d(), self.frames_with("boxes3d"))
        flat = [self.rig.camera(camera).enclose(solids.table[:0])]
        flat += [
            self.camera(camera, n).enclose(solids.between(n, n)) for n in solids.frames.tolist()
        ]
        boxes = Boxes2D.concatenate(flat)
        boxes = boxes.replace(attributes={"truncation": boxes.attributes["truncation"]})
        return Annotated(boxes[boxes.area > 0], solids.frames)
