"""Oriented boxes in space."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np

from devkit.errors import needs
from devkit.geometry import rotation
from devkit.geometry.arrays import Floats, Image, wrap_angle
from devkit.geometry.table import Annotations, Column, refuse_rows
from devkit.geometry.transform import EGO, Transform, require_reference

#       5 ──── 4          z
#      /│     /│          │  x (heading)
#     6 ──── 7 │          │ /
#     │ 1 ───│ 0    y ────┘
#     │/     │/
#     2 ──── 3
_FOOTPRINT = [(1, -1), (1, 1), (-1, 1), (-1, -1)]
CORNERS = np.array([(x, y, z) for z in (-1, 1) for x, y in _FOOTPRINT]) / 2
"""(8, 3) corners of the unit box: the bottom face counter-clockwise, then the top face."""

EDGES = np.array(
    [(0, 1), (1, 2), (2, 3), (3, 0), (4, 5), (5, 6), (6, 7), (7, 4), (0, 4), (1, 5), (2, 6), (3, 7)]
)
"""(12, 2) pairs of corners."""


@dataclass(frozen=True, eq=False, repr=False)
class Boxes3D(Annotations):
    """Cuboids. See `Annotations` for the columns that all boxes share.

    Attributes:
        center: (N, 3) metres; the middle of the solid, not of its bottom face.
        size: (N, 3) length (along the heading), width and height in metres.
        yaw: (N,) heading in radians, counter-clockwise from +x.
        tilt: (N, 2) pitch and roll in radians, or None for upright boxes.
        reference: Frame of reference.
    """

    center: Floats
    size: Floats
    yaw: Floats
    _: KW_ONLY
    tilt: Floats | None = None
    reference: str = EGO

    _schema: ClassVar[Mapping[str, Column]] = {
        "center": Column(np.float64, (3,)),
        "size": Column(np.float64, (3,)),
        "yaw": Column(np.float64),
        "tilt": Column(np.float64, (2,)),
        **Annotations._schema,
    }

    def _check(self) -> None:
        refuse_rows(self.size < 0, "the box has a negative size")

    @property
    def volume(self) -> Floats:
        """(N,) cubic metres."""
        length, width, height = self.size.T
        return np.asarray(length * width * height)

    @property
    def distance(self) -> Floats:
        """(N,) metres from the origin, along the ground."""
        x, y, _ = self.center.T
        return np.asarray(np.sqrt(x * x + y * y))

    @property
    def observation_angle(self) -> Floats:
        """(N,) KITTI's alpha, seen from the origin: −π/2 from behind, and π/2 from the front."""
        return wrap_angle(np.arctan2(self.center[:, 1], self.center[:, 0]) - self.yaw - np.pi / 2)

    @property
    def rotation(self) -> Floats:
        """(N, 3, 3) matrices whose columns are each box's forward, left and up directions."""
        return rotation.from_angles(self.yaw, *(() if self.tilt is None else self.tilt.T))

    @property
    def corners(self) -> Floats:
        """(N, 8, 3) metres, in the order of `CORNERS`."""
        axes = self.rotation * self.size[:, np.newaxis]
        return np.asarray(self.center[:, np.newaxis] + CORNERS @ axes.swapaxes(1, 2))

    def transformed(self, target_from_source: Transform) -> Self:
        """The same solids in another frame of reference."""
        require_reference(self.reference, target_from_source.source, "the boxes")
        yaw, *tilt = rotation.as_angles(target_from_source.rotation @ self.rotation)
        return self._rebuilt(
            center=target_from_source.apply(self.center),
            yaw=yaw,
            tilt=np.column_stack(tilt) if np.any(np.abs(tilt) > 1e-12) else None,
            reference=target_from_source.target,
        )

    def to_open3d(self, colours: Image | None = None) -> list[Any]:
        """An `open3d.geometry.OrientedBoundingBox` for each row; grey without (N, 3) uint8 RGB."""
        with needs("open3d"):
            import open3d

        solids = zip(self.center, self.rotation, self.size, strict=True)
        boxes = [open3d.geometry.OrientedBoundingBox(*solid) for solid in solids]
        shares = np.full((len(self), 3), 0.5) if colours is None else colours / 255
        for box, share in zip(boxes, shares, strict=True):
            box.color = share  # Open3D's own is white, like its window.
        return boxes

    @classmethod
    def concatenate(cls, tables: Iterable[Self]) -> Self:
        """As `Table.concatenate`; tilted boxes keep their tilt beside upright ones."""
        parts = list(tables)
        if any(part.tilt is not None for part in parts):
            parts = [part.replace(tilt=(0, 0)) if part.tilt is None else part for part in parts]
        return super().concatenate(parts)
