"""The sensors of one robot or vehicle."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from devkit.errors import NotAvailableError
from devkit.geometry.camera import Camera, CylinderCamera, PinholeCamera
from devkit.geometry.transform import Transform

PANORAMA = "panorama"


@dataclass(frozen=True)
class Rig:
    """Calibrated sensors, all placed in the ego frame.

    Attributes:
        cameras: The physical cameras by name.
        lidars: `ego_from_lidar` by name.
        panorama: The camera of the dataset's own panoramas, if it has any.
        floor: Height of the ground in the ego frame, in metres, if it is known.
    """

    cameras: Mapping[str, PinholeCamera]
    lidars: Mapping[str, Transform] = field(default_factory=dict)
    panorama: CylinderCamera | None = None
    floor: float | None = None

    @property
    def views(self) -> dict[str, Camera]:
        """Everything that has an image, by name: the panorama, then the cameras."""
        return {**({PANORAMA: self.panorama} if self.panorama else {}), **self.cameras}

    def camera(self, name: str) -> Camera:
        """One of `views`."""
        if name not in self.views:
            raise NotAvailableError(f"no camera {name!r}; choose from {', '.join(self.views)}")
        return self.views[name]
