"""Names for boxes of either kind."""

from typing import TypeAlias, TypeVar

from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D

AnyBoxes: TypeAlias = Boxes2D | Boxes3D
SameBoxes = TypeVar("SameBoxes", Boxes2D, Boxes3D)
"""One kind throughout a signature."""
