"""Clouds and boxes as Open3D's types, in the frame of reference that they are in."""

from typing import Any

import numpy as np

from devkit.errors import needs
from devkit.geometry.arrays import Image
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.points import PointCloud


def cloud_to_open3d(cloud: PointCloud, colours: Image | None = None) -> Any:
    """An `open3d.geometry.PointCloud`, in (N, 3) uint8 RGB if colours are given."""
    with needs("open3d"):
        import open3d

    converted = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(cloud.xyz.astype(float)))
    if colours is not None:
        converted.colors = open3d.utility.Vector3dVector(colours / 255)
    return converted


def boxes_to_open3d(boxes: Boxes3D, colours: Image | None = None) -> list[Any]:
    """An `open3d.geometry.OrientedBoundingBox` for each row; grey without (N, 3) uint8 RGB."""
    with needs("open3d"):
        import open3d

    solids = zip(boxes.center, boxes.rotation, boxes.size, strict=True)
    converted = [open3d.geometry.OrientedBoundingBox(*solid) for solid in solids]
    shares = np.full((len(boxes), 3), 0.5) if colours is None else colours / 255
    for box, share in zip(converted, shares, strict=True):
        box.color = share  # Open3D's own is white, like its window.
    return converted
