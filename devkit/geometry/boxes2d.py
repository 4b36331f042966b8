"""Boxes in an image, or on a panorama whose left and right edges meet."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from devkit.errors import InputError
from devkit.geometry.arrays import Floats, Ints, coordinates
from devkit.geometry.table import Annotations, Column, refuse_rows


@dataclass(frozen=True, eq=False, repr=False)
class Boxes2D(Annotations):
    """Upright rectangles. See `Annotations` for the columns that all boxes share.

    Attributes:
        xyxy: (N, 4) left, top, right and bottom in pixels, as given: nothing is clipped.
        wrap_width: Width of the panorama, or None for a flat image. A box on the seam stays
            whole and runs past an edge.
    """

    xyxy: Floats
    _: KW_ONLY
    wrap_width: float | None = None

    _schema: ClassVar[Mapping[str, Column]] = {
        "xyxy": Column(np.float64, (4,)),
        **Annotations._schema,
    }

    def _check(self) -> None:
        if self.wrap_width is not None and not 0 < self.wrap_width < np.inf:
            raise InputError(f"wrap_width must be positive or None, not {self.wrap_width}")
        left, top, right, bottom = self.xyxy.T
        refuse_rows((right < left) | (bottom < top), "the box has a negative width or height")

    @classmethod
    def from_xywh(cls, xywh: ArrayLike, **columns: Any) -> Self:
        """From (N, 4) left, top, width and height; the rest is as for the constructor."""
        xyxy = coordinates(xywh, 4, "xywh").astype(np.float64)
        xyxy[..., 2:] += xyxy[..., :2]
        return cls(xyxy, **columns)

    @property
    def xywh(self) -> Floats:
        """(N, 4) left, top, width and height."""
        return np.hstack([self.xyxy[:, :2], self.xyxy[:, 2:] - self.xyxy[:, :2]])

    @property
    def area(self) -> Floats:
        """(N,) square pixels."""
        left, top, right, bottom = self.xyxy.T
        return np.asarray((right - left) * (bottom - top))

    def wrapped(self) -> Self:
        """The same boxes, each with its left edge inside the panorama."""
        if self.wrap_width is None:
            return self
        turns = np.floor(self.xyxy[:, :1] / self.wrap_width)
        xyxy = self.xyxy - turns * self.wrap_width * np.array([1, 0, 1, 0])
        xyxy[xyxy[:, 0] == self.wrap_width, ::2] -= self.wrap_width  # A tiny negative rounds up.
        return self._rebuilt(xyxy=xyxy)

    def pieces(self, width: int, height: int) -> tuple[Ints, Floats]:
        """Cut the boxes to a flat image: two pieces on the seam, none outside, otherwise one.

        Returns:
            (M,) the row that each piece came from, in order, and (M, 4) its corners.
        """
        rows, xyxy = np.arange(len(self)), self.wrapped().xyxy.copy()
        if self.wrap_width is not None:
            xyxy[:, 2] = np.minimum(xyxy[:, 2], xyxy[:, 0] + self.wrap_width)
            rows = np.repeat(rows, 1 + (xyxy[:, 2] > self.wrap_width))
            xyxy = xyxy[rows]
            xyxy[np.diff(rows, prepend=-1) == 0, ::2] -= self.wrap_width
        xyxy = xyxy.clip(0, [width, height, width, height])
        inside = (xyxy[:, 2] > xyxy[:, 0]) & (xyxy[:, 3] > xyxy[:, 1])
        return rows[inside], xyxy[inside]
