"""Rigid transforms between named frames of reference."""

from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from devkit.errors import InputError
from devkit.geometry.arrays import Floats, coordinates, read_only

EGO = "ego"

OPTICAL_FROM_BODY = np.array([[0.0, -1.0, 0.0], [0.0, 0.0, -1.0], [1.0, 0.0, 0.0]])
"""Turns forward-left-up axes into right-down-forward axes."""


def require_reference(found: str, expected: str, what: str) -> None:
    """Refuse to mix frames of reference."""
    if found != expected:
        raise InputError(
            f"{what} are in the {found!r} frame, but {expected!r} is needed here; "
            f"apply {expected}_from_{found} first"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Transform:
    """`target_from_source`: p_target = rotation · p_source + translation.

    `a_from_b @ b_from_c` gives `a_from_c`, and is an error unless the inner names agree.

    Attributes:
        rotation: (3, 3). One that was rounded for print is made exactly orthonormal.
        translation: (3,) metres; the source's origin, seen from the target.
        target: Frame of reference of the output.
        source: Frame of reference of the input.
        provenance: The file and key that the figures came from, if any.
    """

    rotation: Floats
    translation: Floats
    _: KW_ONLY
    target: str
    source: str
    provenance: str = ""

    def __post_init__(self) -> None:
        rotation = np.array(self.rotation, np.float64)
        translation = np.array(self.translation, np.float64)
        if rotation.shape != (3, 3) or translation.shape != (3,):
            raise InputError(
                "a transform needs a (3, 3) rotation and a (3,) translation, "
                f"not {rotation.shape} and {translation.shape}"
            )
        if not (np.isfinite(rotation).all() and np.isfinite(translation).all()):
            raise InputError("a transform cannot hold NaN or infinity")
        error = np.abs(rotation @ rotation.T - np.eye(3)).max()
        if error > 1e-2 or np.linalg.det(rotation) < 0:
            raise InputError(f"{rotation.tolist()} is not a rotation: it stretches or mirrors")
        if error > 1e-12:
            left, _, right = np.linalg.svd(rotation)
            rotation = left @ right
        for name, array in (("rotation", rotation), ("translation", translation)):
            object.__setattr__(self, name, read_only(array))

    @classmethod
    def from_matrix(cls, matrix: ArrayLike, *, target: str, source: str) -> Self:
        """From a homogeneous (4, 4) matrix, or its first three rows."""
        array = np.asarray(matrix, np.float64)
        if array.shape not in ((3, 4), (4, 4)) or not np.allclose(array[3:], [0, 0, 0, 1]):
            raise InputError(f"expected a 4×4 matrix ending in 0 0 0 1, not {array.tolist()}")
        return cls(array[:3, :3], array[:3, 3], target=target, source=source)

    def as_matrix(self) -> Floats:
        """The homogeneous (4, 4) matrix."""
        return np.vstack([np.column_stack([self.rotation, self.translation]), [0, 0, 0, 1]])

    def inverse(self) -> "Transform":
        """`source_from_target`."""
        return Transform(
            self.rotation.T,
            -self.rotation.T @ self.translation,
            target=self.source,
            source=self.target,
            provenance=self.provenance,
        )

    def apply(self, points: ArrayLike) -> Floats:
        """Move (..., 3) points from the source frame to the target frame."""
        xyz = coordinates(points, 3, "points")
        moved = xyz @ self.rotation.T.astype(xyz.dtype, order="C")
        for axis in np.flatnonzero(self.translation):  # Thrice as fast as broadcasting rows of 3.
            moved[..., axis] += float(self.translation[axis])
        return moved

    def __matmul__(self, other: "Transform") -> "Transform":
        if not isinstance(other, Transform):
            raise InputError("@ joins two transforms; move points with .apply(points)")
        if self.source != other.target:
            raise InputError(
                f"cannot chain {self.target}_from_{self.source} @ "
                f"{other.target}_from_{other.source}: the inner names must agree"
            )
        return Transform(
            self.rotation @ other.rotation,
            self.apply(other.translation),
            target=self.target,
            source=other.source,
        )

    def __repr__(self) -> str:
        figures = f"{self.rotation.tolist()}, {self.translation.tolist()}"
        return f"Transform({figures}, target={self.target!r}, source={self.source!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Transform) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def _identity(self) -> tuple[object, ...]:
        return self.target, self.source, *self.rotation.flat, *self.translation.flat
