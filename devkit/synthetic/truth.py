"""What a perfect labeller would say of a scene."""

import numpy as np
from numpy.typing import ArrayLike

from devkit.geometry import rotation
from devkit.geometry.arrays import Floats, Ints, Mask
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.camera import Camera, CylinderCamera
from devkit.geometry.rig import Rig
from devkit.synthetic.raycast import cast
from devkit.synthetic.solids import Solids, capsules_of

_COMPASS = rotation.from_angles(*np.radians(np.mgrid[0:360:30, -90:91:45]))[..., 0].reshape(-1, 3)
_FLESH = 0.2  # Metres of a figure's own body through which a joint still counts as seen.


def surface(figure: Solids) -> Floats:
    """(N, 3) points on a figure's capsules, among them its extremes from any side."""
    body = capsules_of(figure)
    spokes = body["radius"][:, np.newaxis] * _COMPASS[:, np.newaxis]
    return np.concatenate([body["start"] + spokes, body["end"] + spokes]).reshape(-1, 3)


def pixels(rig: Rig, view: str, points: Floats) -> Floats:
    """(N, 2) where (N, 3) points show in a view's image; NaN if the lens cannot place them.

    A panorama shows a point where the ray of the camera that faces it meets the cylinder, which
    is some pixels from where the panorama's own model projects it.
    """
    camera = rig.camera(view)
    if isinstance(camera, CylinderCamera):
        poses = [source.camera_from_ego.inverse() for source in rig.cameras.values()]
        facing = np.argmax(points @ np.array([pose.rotation[:, 2] for pose in poses]).T, axis=1)
        origins = np.array([pose.translation for pose in poses])[facing]
        near, far = camera.depth(origins), camera.depth(points)
        share = (camera.radius - near) / (far - near)  # Its rays are all but radial.
        points = origins + share[:, np.newaxis] * (points - origins)
    return camera.project(points)[0]


def outline(camera: Camera, uv: Floats) -> Floats:
    """(4,) left, top, right and bottom of the pixels that (N, 2) points touch, unclipped.

    On a panorama the left edge is within the image and the right may be past it.
    """
    low, high = np.nanmin(uv, axis=0), np.nanmax(uv, axis=0)
    if camera.wrap_width and high[0] - low[0] > camera.wrap_width / 2:
        is_left = uv[:, 0] > camera.wrap_width / 2
        low[0], high[0] = uv[is_left, 0].min(), uv[~is_left, 0].max() + camera.wrap_width
    return np.concatenate([np.floor(low), np.ceil(high)])


def visible_share(scene: Solids, figure: Solids, origin: Floats) -> float:
    """How much of a figure's silhouette nothing else hides, from 0 to 1."""
    bounds = figure[0]
    center, size = (bounds["start"] + bounds["end"]) / 2, bounds["end"] - bounds["start"]
    ahead = center - origin
    across = np.cross(ahead, (0, 0, 1)) * np.hypot(*size[:2]) / np.hypot(*ahead[:2])
    u, v = np.mgrid[-0.5:0.5:24j, -0.5:0.5:32j][..., np.newaxis]
    rays = ahead + u * across + v * (0, 0, size[2])
    alone = cast(figure, origin, rays)
    silhouette = alone.solid >= 0
    among_others = cast(scene, origin, rays.reshape(-1, 3)[silhouette])
    return float(np.isclose(among_others.distance, alone.distance[silhouette]).mean())


def in_sight(scene: Solids, joints: Floats, origin: ArrayLike) -> Mask:
    """(N,) True for each of (N, 3) joints that nothing hides."""
    rays = joints - np.asarray(origin)
    return np.asarray(cast(scene, origin, rays).distance > np.linalg.norm(rays, axis=1) - _FLESH)


def count_inside(boxes: Boxes3D, points: Floats) -> Ints:
    """(N,) how many of (M, 3) points each box holds."""
    local = boxes.rotation.swapaxes(1, 2) @ (points.T - boxes.center[..., np.newaxis])
    return np.asarray((np.abs(local) <= boxes.size[..., np.newaxis] / 2).all(axis=1).sum(axis=1))
