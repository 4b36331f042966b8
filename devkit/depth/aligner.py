"""Moving depth onto a colour camera's pixels, and colour onto the depth camera's."""

import functools
from dataclasses import KW_ONLY, dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from devkit.depth.images import check_depth, pixel_rays
from devkit.depth.kernel import View, draw, project
from devkit.depth.tiles import TILE
from devkit.errors import InputError
from devkit.geometry.arrays import Floats, Image, Mask
from devkit.geometry.camera import PinholeCamera
from devkit.geometry.distortion import Distortion


@dataclass(frozen=True)
class DepthAligner:
    """Shows depth as another camera sees it: `DepthAligner(depth_camera, color_camera)(depth)`.

    Each sample goes through both lens models and covers its own footprint. Between samples of one
    surface, depth is interpolated linearly; never across a jump or a hole. The nearest surface
    wins. An aligner can be pickled, and called from several threads at once.

    Attributes:
        depth_camera: The camera that measures depth, along its axis.
        color_camera: The camera to align with, from the same rig.
        max_jump: Neighbours lie on one surface if their depths differ by at most this share.
    """

    depth_camera: PinholeCamera
    color_camera: PinholeCamera
    _: KW_ONLY
    max_jump: float = 0.03

    def __post_init__(self) -> None:
        if not 0 <= self.max_jump < 1:
            raise InputError(f"max_jump is a share of the depth, from 0 to 1, not {self.max_jump}")
        if min(self.color_camera.width, self.color_camera.height) < TILE:
            raise InputError(f"the colour camera needs at least {TILE}×{TILE} pixels")
        _tables(self.depth_camera, self.color_camera)  # Cached for each process.

    def __call__(self, depth: ArrayLike) -> Floats:
        """The colour camera's (H, W) float32 metres, along its own axis; NaN where unknown."""
        return self._draw(self._bordered(depth))

    def color_on_depth(self, depth: ArrayLike, image: Image) -> tuple[Image, Mask]:
        """The colour of each depth pixel.

        Returns:
            (h, w, 3) uint8 on the depth camera's pixels, and (h, w) True where it is known. The
            others are black: they have no depth, or the colour camera cannot see them.
        """
        pixels, metres = self.color_camera.check_image(image, "the image"), self._bordered(depth)
        vertices = project(metres, *_tables(self.depth_camera, self.color_camera))
        u, v, ahead = np.nan_to_num(vertices[:, 1:-1, 1:-1], nan=-1)
        height, width, _ = pixels.shape
        in_view = (u > -0.5) & (u < width - 0.5) & (v > -0.5) & (v < height - 0.5)
        nearest = cv2.remap(self._draw(metres), u, v, cv2.INTER_NEAREST)
        known = in_view & ~(ahead > nearest * (1 + self.max_jump))
        colors = cv2.remap(pixels, u, v, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        return np.asarray(colors * known[..., np.newaxis], np.uint8), known

    def _bordered(self, depth: ArrayLike) -> Floats:
        """With a ring of unknown pixels, so that the outermost samples have whole footprints."""
        return np.pad(check_depth(depth, self.depth_camera), 1, constant_values=np.nan)

    def _draw(self, metres: Floats) -> Floats:
        canvas = np.full((self.color_camera.height, self.color_camera.width), np.nan, np.float32)
        rays, view = _tables(self.depth_camera, self.color_camera)
        draw(metres, rays, view, np.float32(self.max_jump), canvas)
        return canvas


@functools.lru_cache(maxsize=4)
def _tables(depth_camera: PinholeCamera, color: PinholeCamera) -> tuple[Floats, View]:
    """(3, h + 2, w + 2) rays of the depth camera in the colour camera's axes, and that camera."""
    color_from_depth = color.camera_from_ego @ depth_camera.camera_from_ego.inverse()
    rays = pixel_rays(depth_camera, border=1) @ color.camera_from_ego.rotation.T
    view = View(
        origin=tuple(color_from_depth.translation.astype(np.float32)),
        matrix=tuple(np.array([color.fx, color.skew, color.cx, color.fy, color.cy], np.float32)),
        lens=Distortion(*np.array(color.distortion, np.float32)),
        reach=np.float32(color.distortion.reach**2),
    )
    return np.moveaxis(rays, -1, 0).astype(np.float32, order="C"), view
