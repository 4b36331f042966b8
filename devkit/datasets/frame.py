"""One moment of a recording."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

from devkit.datasets.parts import SENSOR_KINDS, Kind, Part
from devkit.errors import NotAvailableError
from devkit.geometry.arrays import Floats, Image
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.camera import Camera
from devkit.geometry.points import PointCloud
from devkit.geometry.poses import Poses2D
from devkit.geometry.rig import Rig
from devkit.geometry.table import Annotations
from devkit.geometry.transform import Transform
from devkit.io.images import read_image

if TYPE_CHECKING:
    from devkit.datasets.sequence import Sequence

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Frame:
    """A handle to what the sensors and annotators recorded at one moment. It holds no data.

    An empty table means that nobody is there. What the download lacks raises
    `NotAvailableError`; `has` asks first. Without a name, a camera is the sequence's `main_camera`.

    Attributes:
        sequence: The recording.
        number: As in the file names.
    """

    sequence: "Sequence"
    number: int

    def __str__(self) -> str:
        return f"{self.sequence.name} frame {self.number}"

    def _repr_png_(self) -> bytes | None:
        from devkit.viz.picture import frame_as_png

        return frame_as_png(self)

    def has(self, kind: Kind, sensor: str | None = None) -> bool:
        """Whether the download holds a part: `has("boxes3d")`, `has("image", "image_0")`."""
        return self.number in self.sequence.frames_with(kind, sensor)

    @property
    def rig(self) -> Rig:
        """The calibration."""
        return self.sequence.rig

    def camera(self, name: str | None = None, model: str = "exact") -> Camera:
        """The camera that made `image(name)`, or a simpler `model` of it: see `Rig.camera`."""
        name = name or self.sequence.main_camera
        if model != "exact":
            return self.rig.camera(name, model)
        return self.sequence.camera(name, self.number)

    def path(self, kind: Kind, sensor: str | None = None) -> Path:
        """The file that holds a part of this frame, and for labels, of the others too."""
        if (part := self.sequence.part(kind, sensor)).kind not in SENSOR_KINDS:
            return self.sequence.source(part)
        return self.sequence.source(part) / self._pick(self.sequence.files(part), part)

    def image(self, camera: str | None = None) -> Image:
        """(height, width, 3) uint8 RGB, as recorded: lens distortion is not removed."""
        return read_image(self.path("image", camera))

    def images(self) -> dict[str, Image]:
        """The image of each physical camera by name, which is what a `Stitcher` takes."""
        return {name: self.image(name) for name in self.rig.cameras}

    def points(self, lidar: str | None = None) -> PointCloud:
        """The scan of one LiDAR, or of all that the download has, in the ego frame."""
        if lidar is not None:
            return self.sequence.read_scan(self.path("points", lidar), lidar)
        if not self.sequence.lidars:
            self.sequence.source(Part("points"))
        return PointCloud.concatenate(map(self.points, self.sequence.lidars))

    def depth(self) -> Floats:
        """(height, width) float32 metres on the colour image's grid; NaN where unknown."""
        return self.sequence.read_depth(self.path("depth"))

    def boxes2d(self, camera: str | None = None, *, social: bool = False) -> Boxes2D:
        """Labelled boxes. With `social`, their attributes include actions and groups."""
        return cast(
            Boxes2D, self._rows(self.sequence.part("social2d" if social else "boxes2d", camera))
        )

    def boxes3d(self) -> Boxes3D:
        """Labelled boxes in the ego frame. `track_id` links them to the 2D boxes."""
        return cast(Boxes3D, self._rows(self.sequence.part("boxes3d")))

    def poses(self, camera: str | None = None) -> Poses2D:
        """Labelled body poses."""
        return cast(Poses2D, self._rows(self.sequence.part("poses", camera)))

    def detections2d(self, camera: str | None = None) -> Boxes2D:
        """The detections supplied with the dataset, with their scores."""
        return cast(Boxes2D, self._rows(self.sequence.part("detections2d", camera)))

    def detections3d(self) -> Boxes3D:
        """The 3D detections supplied with the dataset, with their scores."""
        return cast(Boxes3D, self._rows(self.sequence.part("detections3d")))

    def timestamp(self, sensor: str | None = None) -> int:
        """When a camera or LiDAR recorded this frame, in nanoseconds."""
        sensor = sensor or self.sequence.main_camera
        return self._pick(self.sequence.timestamps(sensor), Part("timestamps", sensor))

    def world_from_ego(self) -> Transform:
        """Where the robot is, by its odometry."""
        return self._pick(self.sequence.odometry(), Part("odometry"))

    def _rows(self, part: Part) -> Annotations:
        annotated = self.sequence.annotated(part)
        if self.number not in annotated.frames:
            raise self._missing(part)
        return annotated.between(self.number, self.number)

    def _pick(self, by_frame: Mapping[int, _Value], part: Part) -> _Value:
        if self.number not in by_frame:
            raise self._missing(part)
        return by_frame[self.number]

    def _missing(self, part: Part) -> NotAvailableError:
        return NotAvailableError(f"{self} is not among the {part} in {self.sequence.source(part)}")
