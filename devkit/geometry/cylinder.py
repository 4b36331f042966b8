"""The camera of a 360° panorama, and the ring of cameras behind it."""

import functools
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from devkit.errors import NotAvailableError
from devkit.geometry.arrays import Floats, Mask, wrap_angle
from devkit.geometry.camera import Camera, PinholeCamera

if TYPE_CHECKING:
    from devkit.geometry.projection import Optics


@dataclass(frozen=True, kw_only=True)
class CylinderCamera(Camera):
    """A panorama. On its cylinder, u = cx + width · atan2(x, z) / 2π and v = cy + fy · y / radius.

    Any other point shows where a ray through it meets the cylinder. The ray starts at the source
    that sees the point. Across an overlap its start glides from one source to the next, by bearing
    alone, so that `project` is continuous. Without sources it starts on the axis. Points nearer
    the axis than the sources have no pixel.

    Attributes:
        cx: The column that looks along the optical z.
        cy: The row of the horizon.
        fy: Pixels for each unit of slope.
        radius: Metres from the axis at which the sources agree.
        sources: The cameras that the panorama is stitched from.
    """

    cx: float
    cy: float
    fy: float
    radius: float
    sources: tuple[PinholeCamera, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        self._settle(("fy", "radius"), ("cx", "cy"))

    @property
    def wrap_width(self) -> int:
        """The whole width: a panorama's edges meet."""
        return self.width

    @property
    def optics(self) -> "Optics":
        """The figures, as compiled code takes them."""
        from devkit.geometry.projection import Optics

        figures = float(self.width), float(self.height), self.width / (2 * np.pi), self.fy
        near = float(np.hypot((fan := _fan(self))[:, 0], fan[:, 2]).max())
        return Optics(*figures, self.cx, self.cy, radius=self.radius, near=near, fan=fan)

    def resized(self, width: int, height: int) -> "CylinderCamera":
        """The camera of the same picture, scaled to another size."""
        across, down = width / self.width, height / self.height
        cx, cy = (self.cx + 0.5) * across - 0.5, (self.cy + 0.5) * down - 0.5
        return replace(self, width=width, height=height, cx=cx, cy=cy, fy=self.fy * down)

    def from_camera(self, source: str | PinholeCamera, uv: ArrayLike) -> tuple[Floats, Mask]:
        """Where a source's (..., 2) pixels fall, and (...,) True where the stitcher uses them."""
        camera = self.source(source)
        points, _ = camera.unproject(uv)
        uv, valid = replace(self, sources=(camera,)).project(points)
        return uv, valid & self.to_camera(camera, uv)[1]

    def to_camera(self, source: str | PinholeCamera, uv: ArrayLike) -> tuple[Floats, Mask]:
        """A source's pixels at (..., 2) of the panorama, and (...,) True where they are used."""
        points, _ = replace(self, sources=()).unproject(uv, self.radius)
        camera = self.source(source)
        return look_up(camera, points, usable_slope(self.sources or [camera]))

    def source(self, source: str | PinholeCamera) -> PinholeCamera:
        """One of `sources`, by name. A camera stands for itself."""
        by_name = {camera.camera_from_ego.target: camera for camera in self.sources}
        if isinstance(source, str) and source not in by_name:
            names = ", ".join(by_name) or "none"
            raise NotAvailableError(f"the panorama has no source {source!r}; its sources: {names}")
        return by_name[source] if isinstance(source, str) else source

    def _lift(self, u: Floats, v: Floats, depth: Floats) -> Floats:
        from devkit.geometry.projection import slide_along_rays

        u, v, depth = np.broadcast_arrays(u, v, depth)
        angle = (u - self.cx) * (2 * np.pi / self.width)
        points = np.stack([np.sin(angle), (v - self.cy) / self.fy, np.cos(angle)], -1) * self.radius
        slide_along_rays(_fan(self), points.reshape(-1, 3), depth.flatten())
        return np.asarray(points)

    def _depth(self, local: Floats) -> Floats:
        return np.asarray(np.hypot(local[..., 0], local[..., 2]))


def usable_slope(cameras: Collection[PinholeCamera]) -> float:
    """How far to the side each camera of a ring is used, as x/z.

    That is 45°, as in the official panoramas, or more where few cameras must close the ring.
    """
    bearings = np.sort([camera.bearing for camera in cameras])
    widest_gap = np.diff(bearings, append=bearings[0] + 2 * np.pi).max()
    return float(np.tan(np.clip(0.6 * widest_gap, np.radians(45), np.radians(89))))


def look_up(camera: PinholeCamera, points: Floats, slope: float) -> tuple[Floats, Mask]:
    """Like `camera.project`, but valid only out to a slope to either side."""
    uv, valid = camera.project(points)
    x, _, z = np.moveaxis(camera.camera_from_ego.apply(points), -1, 0)
    return uv, valid & (np.abs(x) <= slope * z)


@functools.lru_cache(maxsize=32)
def _fan(panorama: CylinderCamera) -> Floats:
    """`Optics.fan`: a ray at each end of each overlap, as the horizon has them."""
    poses = [panorama.camera_from_ego @ one.camera_from_ego.inverse() for one in panorama.sources]
    if len(poses) < 2:
        return np.array([[*(poses[0].translation if poses else (0, 0, 0)), 0, 0]], float)
    facing = np.array([np.arctan2(pose.rotation[0, 2], pose.rotation[2, 2]) for pose in poses])
    angles = np.linspace(-np.pi, np.pi, 2 * panorama.width, endpoint=False)
    horizon = panorama.radius * np.column_stack([np.sin(angles), 0 * angles, np.cos(angles)])
    horizon = panorama.camera_from_ego.inverse().apply(horizon)
    slope = usable_slope(panorama.sources)
    seen = [
        wrap_angle(angles - ahead)[look_up(camera, horizon, slope)[1]]
        for camera, ahead in zip(panorama.sources, facing, strict=True)
    ]
    order, rays = np.argsort(facing), []
    for left, right in zip(order, np.roll(order, -1), strict=True):
        apart = (facing[right] - facing[left]) % (2 * np.pi)
        ends = np.clip([apart + seen[right].min(initial=0), seen[left].max(initial=0)], 0, apart)
        # Rays whose starts moved further than their ends would cross.
        baseline = np.linalg.norm(poses[left].translation - poses[right].translation)
        half = max(abs(ends[1] - ends[0]) / 2, 0.6 * float(baseline) / panorama.radius, 1e-3)
        for source, side in ((left, -half), (right, half)):
            (x, y, z), angle = poses[source].translation, facing[left] + ends.mean() + side
            radius = panorama.radius
            rays.append([x, y, z, radius * np.sin(angle) - x, radius * np.cos(angle) - z])
    return np.array([*rays, rays[0]])
