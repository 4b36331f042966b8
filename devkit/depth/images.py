"""Depth images beside their camera, and as point clouds."""

import functools

import numpy as np
from numpy.typing import ArrayLike

from devkit.errors import InputError
from devkit.geometry.arrays import Floats, Image, read_only
from devkit.geometry.camera import PinholeCamera
from devkit.geometry.points import PointCloud


def check_depth(depth: ArrayLike, camera: PinholeCamera) -> Floats:
    """A camera's depth image as contiguous float32 metres, if it fits the calibration."""
    metres, shape = np.asarray(depth), (camera.height, camera.width)
    if metres.dtype.kind != "f":
        raise InputError(
            f"depth must be metres in floating point, not {metres.dtype}; "
            "divide millimetres by 1000"
        )
    if metres.shape != shape:
        raise InputError(
            f"the depth image has shape {metres.shape}, but its calibration is for {shape}; "
            "use the original image, and the camera that made it"
        )
    return np.ascontiguousarray(metres, np.float32)


@functools.lru_cache(maxsize=4)
def pixel_rays(camera: PinholeCamera, border: int = 0) -> Floats:
    """(H, W, 3) float32 steps in the ego frame for each metre of depth; NaN beyond the lens model.

    `border` adds so many pixels on every side.
    """
    v, u = np.mgrid[-border : camera.height + border, -border : camera.width + border]
    points, _ = camera.unproject(np.dstack([u, v]))
    return read_only((points - camera.camera_from_ego.inverse().translation).astype(np.float32))


def depth_to_cloud(
    depth: ArrayLike, camera: PinholeCamera, image: Image | None = None
) -> PointCloud:
    """A point in the ego frame for each pixel whose depth is known, row by row.

    Args:
        depth: (H, W) metres along the camera's axis; NaN or 0 where unknown.
        camera: The camera on whose pixels the depth lies.
        image: (H, W, 3) uint8 on the same pixels. It becomes the (N, 3) attribute "color".
    """
    metres, rays = check_depth(depth, camera), pixel_rays(camera)
    known = np.flatnonzero((metres > 0) & np.isfinite(metres + rays[..., 0]))
    ego_from_camera = camera.camera_from_ego.inverse()
    xyz = rays.reshape(-1, 3).take(known, axis=0) * metres.take(known)[:, np.newaxis]
    attributes = {}
    if image is not None:
        colors = camera.check_image(image, "the colour image").reshape(-1, 3)
        attributes["color"] = colors.take(known, axis=0)
    return PointCloud(
        xyz + ego_from_camera.translation, attributes=attributes, reference=ego_from_camera.target
    )
