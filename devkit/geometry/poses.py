"""Body poses in an image."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar

import numpy as np

from devkit.geometry.arrays import Floats, Ints
from devkit.geometry.table import Annotations, Column


@dataclass(frozen=True, eq=False, repr=False)
class Poses2D(Annotations):
    """The joints of each person. `track_id` is the id of the same person's boxes.

    Attributes:
        xy: (N, J, 2) pixels; a joint may lie outside the image.
        visibility: (N, J) 0 invisible, 1 occluded, 2 visible.
        joints: The J names.
        skeleton: Pairs of joints to connect, counted from 0.
        wrap_width: Width of the panorama, or None for a flat image.
    """

    xy: Floats
    visibility: Ints
    _: KW_ONLY
    joints: tuple[str, ...] = ()
    skeleton: tuple[tuple[int, int], ...] = ()
    wrap_width: float | None = None

    _schema: ClassVar[Mapping[str, Column]] = {
        "xy": Column(np.float64, (-1, 2)),
        "visibility": Column(np.int8, (-1,)),
        **Annotations._schema,
    }
