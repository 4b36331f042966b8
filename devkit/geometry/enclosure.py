"""The 2D box that holds a 3D box."""

import numpy as np

from devkit.geometry.arrays import Floats
from devkit.geometry.boxes3d import EDGES, Boxes3D
from devkit.geometry.camera import PinholeCamera
from devkit.geometry.transform import require_reference

NEAR_PLANE = 0.05


def outline(camera: PinholeCamera, boxes: Boxes3D) -> Floats:
    """(N, 4) unclipped corners of each solid in an undistorted camera; NaN if it is behind."""
    require_reference(boxes.reference, camera.camera_from_ego.source, "the boxes")
    ends = boxes.corners[:, EDGES]
    depth = camera.depth(ends)
    with np.errstate(all="ignore"):
        # An end behind the near plane slides along its edge until it reaches the plane.
        slide = np.where(depth < NEAR_PLANE, (NEAR_PLANE - depth) / (depth[..., ::-1] - depth), 0)
        slide[(depth < NEAR_PLANE).all(axis=-1)] = np.nan
    uv, _ = camera.project(ends + slide[..., np.newaxis] * (ends[:, :, ::-1] - ends))
    return np.hstack([np.fmin.reduce(uv, axis=(1, 2)), np.fmax.reduce(uv, axis=(1, 2))])
