"""LiDAR points as a camera sees them: depth images, hidden points and colours."""

from collections.abc import Mapping

import cv2
import numpy as np

from devkit.errors import InputError
from devkit.geometry.arrays import Floats, Image, Ints, Mask
from devkit.geometry.camera import Camera
from devkit.geometry.points import PointCloud
from devkit.geometry.rig import Rig

BEAM_GAP = float(np.radians(2.0))
"""Between the rings of a 16-beam Velodyne."""


def depth_image(camera: Camera, cloud: PointCloud) -> Floats:
    """(height, width) float32 `camera.depth` of the nearest point in each pixel, or NaN."""
    uv, valid = camera.project(cloud)
    columns, rows = _pixels(camera, uv[valid])
    image = _nearest((camera.height, camera.width), rows, columns, camera.depth(cloud)[valid])
    image[image == np.inf] = np.nan
    return image


def visible_points(camera: Camera, cloud: PointCloud, *, beam_gap: float = BEAM_GAP) -> Mask:
    """(N,) the points in the image that nothing in the cloud hides from the camera.

    A point is hidden if clearly nearer ones lie both above and below it, within `beam_gap`
    radians and a little more. Ground that recedes has nearer points on one side only.
    """
    optics = camera.optics
    across, down = (max(1, round(beam_gap * share)) for share in (optics.fx / 5, optics.fy * 1.25))
    uv, valid = camera.project(cloud)
    # Something just outside the image may hide a point inside it.
    u, v = np.round(uv + np.array([across, down])).T
    height, width = camera.height + 2 * down + 1, camera.width + 2 * across + 1
    near = np.flatnonzero((u >= 0) & (u < width) & (v >= 0) & (v < height))
    rows, columns, depth = v[near].astype(int), u[near].astype(int), camera.depth(cloud)[near]
    buffer, window = _nearest((height, width), rows, columns, depth), (down + 1, 2 * across + 1)
    if camera.wrap_width:
        rim = np.arange(-across, camera.width + across + 1) % camera.width + across
        buffer = np.minimum(buffer, buffer[:, rim])
    above, below = (
        cv2.erode(buffer, np.ones(window, np.uint8), anchor=(across, row))[rows, columns]
        for row in (down, 0)
    )
    valid[near] &= np.maximum(above, below) > 0.95 * depth - 0.2
    return valid


def color_points(
    cloud: PointCloud, rig: Rig, images: Mapping[str, Image], *, beam_gap: float = BEAM_GAP
) -> PointCloud:
    """The points that a camera sees, with the (N, 3) uint8 attribute `color`.

    `images` are by camera name, as from `frame.images()`. Where two cameras see a point, the one
    that has it nearer its middle gives the colour. `source_row` is each point's row in `cloud`.
    """
    if not images:
        raise InputError("there are no images to take colours from")
    color, off_centre = np.zeros((len(cloud), 3), np.uint8), np.full(len(cloud), np.inf)
    for name, image in images.items():
        camera = rig.camera(name)
        rows = np.flatnonzero(visible_points(camera, cloud, beam_gap=beam_gap))
        uv, _ = camera.project(cloud.xyz[rows])
        distance = np.abs(uv[:, 0] / camera.width - 0.5)
        better = distance < off_centre[rows]
        u, v = _pixels(camera, uv[better])
        color[rows[better]] = camera.check_image(image, name)[v, u]
        off_centre[rows[better]] = distance[better]
    rows = np.flatnonzero(off_centre < np.inf)
    return cloud[rows].with_attributes(color=color[rows], source_row=rows)


def _pixels(camera: Camera, uv: Floats) -> tuple[Ints, Ints]:
    """The nearest column and row of (N, 2) valid positions."""
    u, v = np.round(uv).astype(int).T
    column = u % camera.width if camera.wrap_width else np.minimum(u, camera.width - 1)
    return column, np.minimum(v, camera.height - 1)


def _nearest(shape: tuple[int, int], rows: Ints, columns: Ints, depth: Floats) -> Floats:
    buffer = np.full(shape, np.inf, np.float32)
    np.minimum.at(buffer.reshape(-1), rows * shape[1] + columns, depth.astype(np.float32))
    return buffer
