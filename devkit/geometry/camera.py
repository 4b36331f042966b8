"""Cameras: from the ego frame to pixels and back."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from devkit.errors import InputError
from devkit.geometry import rotation
from devkit.geometry.arrays import Floats, Image, Ints, Mask, coordinates
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import EDGES, Boxes3D
from devkit.geometry.distortion import Distortion
from devkit.geometry.points import PointCloud
from devkit.geometry.transform import OPTICAL_FROM_BODY, Transform, require_reference

if TYPE_CHECKING:
    from devkit.geometry.projection import Optics

MAX_PIXELS = 100_000_000


@dataclass(frozen=True, kw_only=True)
class Camera(ABC):
    """What all camera models share. Whole (u, v) are pixel centres; u runs right and v down.

    Attributes:
        width: Pixels.
        height: Pixels.
        camera_from_ego: To the camera's optical axes: x right, y down, z forward.
    """

    width: int
    height: int
    camera_from_ego: Transform

    def __post_init__(self) -> None:
        if min(self.width, self.height) < 2 or self.width * self.height > MAX_PIXELS:
            raise InputError(
                f"an image of {self.width}×{self.height} is not supported: "
                f"it needs at least 2×2 pixels and at most {MAX_PIXELS:,}"
            )

    @property
    def bearing(self) -> float:
        """The direction of view in radians, counter-clockwise from the ego's +x."""
        x, y, _ = self.camera_from_ego.rotation[2]
        return float(np.arctan2(y, x))

    @property
    def wrap_width(self) -> int | None:
        """The column at which the image meets its own left edge, if it does."""
        return None

    def project(self, points: ArrayLike | PointCloud) -> tuple[Floats, Mask]:
        """Pixels of (..., 3) ego-frame points.

        Returns:
            (..., 2) u and v, NaN where the camera has no pixel at all (behind it, say), and
            (...,) True where 0 ≤ u < width and 0 ≤ v < height.
        """
        from devkit.geometry.projection import project

        xyz, pose = self._in_ego(points), self.camera_from_ego.as_matrix()[:3].ravel().tolist()
        uv, valid = np.empty((*xyz.shape[:-1], 2), xyz.dtype), np.empty(xyz.shape[:-1], bool)
        project(self.optics, tuple(pose), xyz.ravel(), uv.reshape(-1), valid.reshape(-1))
        return uv, valid

    def depth(self, points: ArrayLike | PointCloud) -> Floats:
        """(...,) metres: along a pinhole's axis, or away from a cylinder's."""
        return self._depth(self.camera_from_ego.apply(self._in_ego(points)))

    def unproject(self, uv: ArrayLike, depth: ArrayLike = 1.0) -> tuple[Floats, Mask]:
        """The points seen at (..., 2) pixels and a `depth`; the inverse of `project`.

        Returns:
            (..., 3) ego-frame points and (...,) True where one exists. The others are NaN: the
            depth is not positive, or the pixel lies beyond the reach of the lens model.
        """
        u, v = np.moveaxis(coordinates(uv, 2, "uv").astype(np.float64), -1, 0)
        metres = np.asarray(depth, np.float64)
        with np.errstate(all="ignore"):
            local = self._lift(u, v, np.where(metres > 0, metres, np.nan))
            points = self.camera_from_ego.inverse().apply(local)
        return points, np.asarray(np.isfinite(points).all(axis=-1))

    def enclose(self, boxes: Boxes3D) -> Boxes2D:
        """The tight rectangle round the part of each solid that `project` puts in the image.

        Solids that are out of view are left out. On a panorama the left edge is in the image and
        the right may be past it. The attribute `source_row` is each box's row in `boxes`, and
        `truncation` the share of its volume that is out of view, to a few per cent.
        """
        from devkit.geometry.enclosure import enclose

        return enclose(self, boxes)

    def wireframe(self, boxes: Boxes3D, edges: Ints = EDGES) -> Floats:
        """(N, 12, 65, 2) pixels along each edge of each box, NaN where there are none.

        Edges stop at a pinhole's near plane, and run on past a panorama's seam.
        """
        from devkit.geometry.enclosure import wireframe

        return wireframe(self, boxes, edges)

    def pixel_grid(self) -> Floats:
        """(height, width, 2) the u and v of every pixel."""
        return np.dstack(np.meshgrid(np.arange(self.width), np.arange(self.height))).astype(float)

    def check_image(self, image: ArrayLike, name: str) -> Image:
        """The image, if it is one that this calibration describes."""
        pixels, shape = np.asarray(image), (self.height, self.width, 3)
        if pixels.shape != shape or pixels.dtype != np.uint8:
            raise InputError(
                f"{name} is {pixels.dtype} of shape {pixels.shape}, but its calibration is for "
                f"uint8 of shape {shape}; use the original image"
            )
        return pixels

    def _in_ego(self, points: ArrayLike | PointCloud) -> Floats:
        if isinstance(points, PointCloud):
            require_reference(points.reference, self.camera_from_ego.source, "the points")
            points = points.xyz
        return coordinates(points, 3, "points")

    def _settle(self, positive: tuple[str, ...], others: tuple[str, ...]) -> None:
        """Check figures, and store them as plain floats."""
        for name in positive + others:
            value = float(getattr(self, name))
            if not (0 if name in positive else -np.inf) < value < np.inf:
                kind = "positive" if name in positive else "finite"
                raise InputError(f"a camera's {name} must be {kind}, not {value}")
            object.__setattr__(self, name, value)

    @property
    @abstractmethod
    def optics(self) -> "Optics":
        """The figures, as compiled code takes them."""

    @abstractmethod
    def _lift(self, u: Floats, v: Floats, depth: Floats) -> Floats:
        """(..., 3) optical coordinates."""

    @abstractmethod
    def _depth(self, local: Floats) -> Floats: ...


@dataclass(frozen=True, kw_only=True)
class PinholeCamera(Camera):
    """u = fx · x + skew · y + cx and v = fy · y + cy, where (x, y) is the distorted (x/z, y/z)."""

    fx: float
    fy: float
    cx: float
    cy: float
    skew: float = 0.0
    distortion: Distortion = Distortion()  # noqa: RUF009 (a tuple)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._settle(("fx", "fy"), ("cx", "cy", "skew"))
        terms = np.ravel(self.distortion).astype(float)
        if len(terms) > 5 or not np.isfinite(terms).all():
            raise InputError(f"distortion must be k1, k2, p1, p2, k3, not {terms.tolist()}")
        object.__setattr__(self, "distortion", Distortion(*terms.tolist()))

    @property
    def intrinsics(self) -> Floats:
        """The (3, 3) matrix K."""
        return np.array([[self.fx, self.skew, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    def rectified(self) -> "PinholeCamera":
        """A camera in the same place and facing the same way, but level and without distortion."""
        ego_from_camera = self.camera_from_ego.inverse()
        level = rotation.from_angles(self.bearing) @ OPTICAL_FROM_BODY.T
        pose = replace(ego_from_camera, rotation=level, provenance="")
        return replace(self, camera_from_ego=pose.inverse(), skew=0.0, distortion=Distortion())

    @property
    def optics(self) -> "Optics":
        """The figures, as compiled code takes them."""
        from devkit.geometry.projection import Optics

        figures = float(self.width), float(self.height), self.fx, self.fy, self.cx, self.cy
        return Optics(*figures, self.skew, tuple(self.distortion), self.distortion.reach)

    def _lift(self, u: Floats, v: Floats, depth: Floats) -> Floats:
        y = (v - self.cy) / self.fy
        x, y = self.distortion.remove((u - self.cx - self.skew * y) / self.fx, y)
        return np.asarray(np.stack([x, y, np.ones_like(x)], axis=-1) * depth[..., np.newaxis])

    def _depth(self, local: Floats) -> Floats:
        return local[..., 2]
