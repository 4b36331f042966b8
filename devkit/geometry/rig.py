"""The sensors of one robot or vehicle."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from devkit.errors import NotAvailableError
from devkit.geometry.camera import Camera, PinholeCamera
from devkit.geometry.cylinder import CylinderCamera
from devkit.geometry.transform import Transform

PANORAMA = "panorama"


@dataclass(frozen=True)
class Rig:
    """Calibrated sensors, all placed in the ego frame.

    Attributes:
        cameras: The physical cameras by name.
        lidars: `ego_from_lidar` by name.
        panorama: The cylinder of the dataset's own panoramas, if it has any.
        floor: Height of the ground in the ego frame, in metres, if it is known.
        approximations: Other models of the panorama, by name.
    """

    cameras: Mapping[str, PinholeCamera]
    lidars: Mapping[str, Transform] = field(default_factory=dict)
    panorama: CylinderCamera | None = None
    floor: float | None = None
    approximations: Mapping[str, CylinderCamera] = field(default_factory=dict)

    @property
    def views(self) -> dict[str, Camera]:
        """Everything that has an image, by name: the panorama, then the cameras."""
        if self.panorama is None:
            return {**self.cameras}
        exact = replace(self.panorama, sources=tuple(self.cameras.values()))
        return {PANORAMA: exact, **self.cameras}

    def camera(self, name: str, model: str = "exact") -> Camera:
        """One of `views`. The panorama also has the model "cylinder", and `approximations`."""
        if name not in (views := self.views):
            raise NotAvailableError(f"no camera {name!r}; choose from {', '.join(views) or 'none'}")
        models = {"exact": views[name]}
        if name == PANORAMA and self.panorama:
            models |= {"cylinder": self.panorama, **self.approximations}
        if model not in models:
            raise NotAvailableError(
                f"{name} has no model {model!r}; choose from {', '.join(models)}"
            )
        return models[model]
