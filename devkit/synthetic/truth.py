"""What a perfect labeller would say of a scene."""

import numpy as np
from numpy.typing import ArrayLike

from devkit.geometry import rotation
from devkit.geometry.arrays import Floats, Mask
from devkit.geometry.camera import Camera
from devkit.synthetic.raycast import cast
from devkit.synthetic.solids import Solids, capsules_of

_COMPASS = rotation.from_angles(*np.radians(np.mgrid[0:360:30, -90:91:45]))[..., 0].reshape(-1, 3)
_FLESH = 0.2  # Metres of a figure's own body through which a joint still counts as seen.


def surface(figure: Solids) -> Floats:
    """(N, 3) points on a figure's capsules, among them its extremes from any side."""
    body = capsules_of(figure)
    spokes = body["radius"][:, np.newaxis] * _COMPASS[:, np.newaxis]
    return np.concatenate([body["start"] + spokes, body["end"] + spokes]).reshape(-1, 3)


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
