"""Cameras: from the ego frame to pixels and back."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from devkit.errors import InputError
from devkit.geometry import rotation
from devkit.geometry.arrays import Floats, Image, Mask, coordinates
from devkit.geometry.distortion import Distortion
from devkit.geometry.points import PointCloud
from devkit.geometry.transform import OPTICAL_FROM_BODY, Transform, require_reference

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
        with np.errstate(all="ignore"):
            u, v = self._to_pixels(*self._in_camera(points))
        valid = (u >= 0) & (u < self.width) & (v >= 0) & (v < self.height)
        return np.stack([u, v], axis=-1), np.asarray(valid)

    def depth(self, points: ArrayLike | PointCloud) -> Floats:
        """(...,) metres: along a pinhole's axis, or away from a cylinder's."""
        return self._depth(*self._in_camera(points))

    def unproject(self, uv: ArrayLike, depth: ArrayLike = 1.0) -> tuple[Floats, Mask]:
        """The points seen at (..., 2) pixels and a `depth`; the inverse of `project`.

        Returns:
            (..., 3) ego-frame points and (...,) True where one exists. The others are NaN: the
            depth is not positive, or the pixel lies beyond the reach of the lens model.
        """
        u, v = np.moveaxis(coordinates(uv, 2, "uv").astype(np.float64), -1, 0)
        metres = np.asarray(depth, np.float64)
        with np.errstate(all="ignore"):
            rays = np.stack(self._to_rays(u, v), axis=-1)
            local = rays * np.where(metres > 0, metres, np.nan)[..., np.newaxis]
            points = self.camera_from_ego.inverse().apply(local)
        return points, np.asarray(np.isfinite(points).all(axis=-1))

    def check_image(self, image: ArrayLike, name: str) -> Image:
        """The image, if it is one that this calibration describes."""
        pixels, shape = np.asarray(image), (self.height, self.width, 3)
        if pixels.shape != shape or pixels.dtype != np.uint8:
            raise InputError(
                f"{name} is {pixels.dtype} of shape {pixels.shape}, but its calibration is for "
                f"uint8 of shape {shape}; use the original image"
            )
        return pixels

    def _in_camera(self, points: ArrayLike | PointCloud) -> Floats:
        """(3, ...) optical coordinates."""
        if isinstance(points, PointCloud):
            require_reference(points.reference, self.camera_from_ego.source, "the points")
            points = points.xyz
        return np.moveaxis(self.camera_from_ego.apply(points), -1, 0)

    @abstractmethod
    def _to_pixels(self, x: Floats, y: Floats, z: Floats) -> tuple[Floats, Floats]: ...

    @abstractmethod
    def _to_rays(self, u: Floats, v: Floats) -> tuple[Floats, Floats, Floats]:
        """Optical coordinates at depth 1."""

    @abstractmethod
    def _depth(self, x: Floats, y: Floats, z: Floats) -> Floats: ...


def _settle_figures(camera: Camera, positive: tuple[str, ...], others: tuple[str, ...]) -> None:
    """Check figures and store them as plain floats, which never widen single-precision points."""
    for name in positive + others:
        value = float(getattr(camera, name))
        if not (0 if name in positive else -np.inf) < value < np.inf:
            kind = "positive" if name in positive else "finite"
            raise InputError(f"a camera's {name} must be {kind}, not {value}")
        object.__setattr__(camera, name, value)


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
        _settle_figures(self, ("fx", "fy"), ("cx", "cy", "skew"))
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

    def _to_pixels(self, x: Floats, y: Floats, z: Floats) -> tuple[Floats, Floats]:
        ahead = np.where(z > 0, z, np.nan)
        x, y = self.distortion.apply(x / ahead, y / ahead)
        return self.fx * x + self.skew * y + self.cx, self.fy * y + self.cy

    def _to_rays(self, u: Floats, v: Floats) -> tuple[Floats, Floats, Floats]:
        y = (v - self.cy) / self.fy
        x, y = self.distortion.remove((u - self.cx - self.skew * y) / self.fx, y)
        return x, y, np.ones_like(x)

    def _depth(self, x: Floats, y: Floats, z: Floats) -> Floats:
        return z


@dataclass(frozen=True, kw_only=True)
class CylinderCamera(Camera):
    """A 360° panorama: u = cx + width · atan2(x, z) / 2π, wrapped, and v = cy + fy · y / depth.

    Attributes:
        cx: The column that looks along the optical z.
        cy: The row of the horizon.
        fy: Pixels for each unit of slope.
        radius: Metres from the axis at which the cameras that make the panorama agree.
    """

    cx: float
    cy: float
    fy: float
    radius: float

    def __post_init__(self) -> None:
        super().__post_init__()
        _settle_figures(self, ("fy", "radius"), ("cx", "cy"))

    @property
    def wrap_width(self) -> int:
        """The whole width: a panorama's edges meet."""
        return self.width

    def resized(self, width: int, height: int) -> "CylinderCamera":
        """The camera of the same picture, scaled to another size."""
        across, down = width / self.width, height / self.height
        cx, cy = (self.cx + 0.5) * across - 0.5, (self.cy + 0.5) * down - 0.5
        return replace(self, width=width, height=height, cx=cx, cy=cy, fy=self.fy * down)

    def _to_pixels(self, x: Floats, y: Floats, z: Floats) -> tuple[Floats, Floats]:
        depth = self._depth(x, y, z)
        u = (self.cx + self.width / (2 * np.pi) * np.arctan2(x, z)) % self.width
        u = np.where(u == self.width, 0, u)  # The remainder of a tiny negative rounds up.
        v = self.cy + self.fy * y / depth
        return np.where(depth > 0, u, np.nan), np.where(depth > 0, v, np.nan)

    def _to_rays(self, u: Floats, v: Floats) -> tuple[Floats, Floats, Floats]:
        angle = (u - self.cx) * (2 * np.pi / self.width)
        return np.sin(angle), (v - self.cy) / self.fy, np.cos(angle)

    def _depth(self, x: Floats, y: Floats, z: Floats) -> Floats:
        return np.hypot(x, z)
