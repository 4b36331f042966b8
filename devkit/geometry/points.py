"""Point clouds."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np

from devkit.errors import needs
from devkit.geometry.arrays import Floats, Image, Ints
from devkit.geometry.table import Column, Table
from devkit.geometry.transform import EGO, Transform, require_reference


@dataclass(frozen=True, eq=False, repr=False)
class PointCloud(Table):
    """Points that know their frame of reference.

    Attributes:
        xyz: (N, 3) float32 metres.
        intensity: (N,) float32, as the sensor reports it: 0 to 255 for a Velodyne.
        ring: (N,) the beam that measured each point.
        sensor: (N,) the LiDAR that measured each point, as its place in `Rig.lidars`.
        reference: Frame of reference of `xyz`.
    """

    xyz: Floats
    _: KW_ONLY
    intensity: Floats | None = None
    ring: Ints | None = None
    sensor: Ints | None = None
    reference: str = EGO

    _schema: ClassVar[Mapping[str, Column]] = {
        "xyz": Column(np.float32, (3,)),
        "intensity": Column(np.float32),
        "ring": Column(np.int32),
        "sensor": Column(np.uint8),
    }

    def transformed(self, target_from_source: Transform) -> Self:
        """The same points in another frame of reference."""
        require_reference(self.reference, target_from_source.source, "the points")
        moved = target_from_source.apply(self.xyz)
        return self._rebuilt(xyz=moved, reference=target_from_source.target)

    def to_open3d(self, colours: Image | None = None) -> Any:
        """An `open3d.geometry.PointCloud`, in (N, 3) uint8 RGB if colours are given."""
        with needs("open3d"):
            import open3d

        cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(self.xyz.astype(float)))
        if colours is not None:
            cloud.colors = open3d.utility.Vector3dVector(colours / 255)
        return cloud
