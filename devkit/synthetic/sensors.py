"""Cameras and LiDARs that stand still in a scene. Scenes are in the ego frame."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy import ndimage

from devkit.geometry import rotation
from devkit.geometry.arrays import Array, Floats, Image, Mask
from devkit.geometry.camera import PinholeCamera
from devkit.geometry.points import PointCloud
from devkit.geometry.transform import Transform
from devkit.synthetic.daylight import SUN, look
from devkit.synthetic.raycast import cast
from devkit.synthetic.solids import PENUMBRA, Solids, capsules_of, group

_CELL = 4  # Pixels between exact rays; those between them are interpolated.
_EDGE_CONTRAST = 14  # Grey levels between neighbours above which a pixel is sampled again.
_SUBPIXELS = np.array([(-1, -3), (3, -1), (1, 3), (-3, 1)], np.float32) / 8
_RANGE_NOISE = 0.01


class Viewpoint:
    """A camera before fixed scenery, which is traced once. The ground is level, at z = `ground`."""

    def __init__(self, camera: PinholeCamera, scenery: Solids, ground: float) -> None:
        self._camera, self._scenery, self._ground = camera, scenery, ground
        self._origin = camera.camera_from_ego.inverse().translation
        # A spare cell on each side lets the outermost pixels be interpolated too.
        v, u = np.mgrid[-1 : camera.height // _CELL + 2, -1 : camera.width // _CELL + 2]
        points, valid = camera.unproject(np.dstack([u, v]) * _CELL + (_CELL - 1) / 2)
        # Corners that the lens model does not reach repeat the nearest ray, and fade to black.
        beyond, nearest = ndimage.distance_transform_edt(~valid, return_indices=True)
        rays = (points - self._origin).astype(np.float32)[*nearest]
        self._cell_rays = np.where(valid[..., np.newaxis], rays, cv2.blur(rays, (5, 5)))
        self._rays = self._per_pixel(self._cell_rays, cv2.INTER_LINEAR)
        fade = np.dstack([255 * np.exp(-((beyond / 7) ** 2))] * 3).astype(np.uint8)
        self._vignette = self._per_pixel(fade, cv2.INTER_LINEAR)
        self._backdrop = look(scenery, self._origin, self._rays).reshape(self._rays.shape)
        self._smooth_edges(self._backdrop, scenery, np.ones(self._rays.shape[:2], bool))

    def photograph(self, figures: Sequence[Solids]) -> Image:
        """(height, width, 3) RGB of the scenery with figures made of capsules in it."""
        halos = group(*(self._halo(figure) for figure in figures))
        near = cast(halos, self._origin, self._cell_rays).solid >= 0
        cells = near.reshape(self._cell_rays.shape[:2]).astype(np.uint8)
        changed = self._per_pixel(cells, cv2.INTER_NEAREST).view(bool)
        scene, image = group(*figures, self._scenery), self._backdrop.copy()
        image[changed] = look(scene, self._origin, self._rays[changed])
        self._smooth_edges(image, scene, changed)
        return np.asarray(cv2.multiply(image, self._vignette, scale=1 / 255))

    def _halo(self, figure: Solids) -> Solids:
        """A figure and its shadow, swollen so that no cell they touch can miss them."""
        body = capsules_of(figure)
        distance = np.linalg.norm(body["start"] - self._origin, axis=1)
        body["radius"] += distance * _CELL / self._camera.fx
        shadow = body.copy()
        shadow["radius"] += PENUMBRA
        for end in ("start", "end"):
            shadow[end] -= np.outer((body[end][:, 2] - self._ground) / SUN[2], SUN)
        return group(group(body), group(shadow))

    def _smooth_edges(self, image: Image, scene: Solids, within: Mask) -> None:
        """Replace each pixel on an edge by the mean of several rays."""
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
        edges = within & (cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, cross) > _EDGE_CONTRAST)
        v, u = np.divmod(np.flatnonzero(edges[:-1, :-1]), self._camera.width - 1)
        rays = self._rays[v, u]
        steps = np.stack([self._rays[v, u + 1], self._rays[v + 1, u]]) - rays
        samples = look(scene, self._origin, rays + np.einsum("sd,dnx->snx", _SUBPIXELS, steps))
        image[v, u] = samples.reshape(len(_SUBPIXELS), -1, 3).mean(axis=0).round()

    def _per_pixel(self, cells: Array, interpolation: int) -> Array:
        pixels = cv2.resize(cells, None, fx=_CELL, fy=_CELL, interpolation=interpolation)
        return pixels[_CELL:, _CELL:][: self._camera.height, : self._camera.width].copy()


def scan(
    scene: Solids,
    ego_from_lidar: Transform,
    elevations: Floats,
    steps: int,
    rng: np.random.Generator,
) -> PointCloud:
    """One clockwise turn of a LiDAR, in its own frame, with a ring at each elevation in radians."""
    bearings = rng.uniform(0, 2 * np.pi) - np.linspace(0, 2 * np.pi, steps, endpoint=False)
    beams = rotation.from_angles(bearings[:, np.newaxis], -elevations)[..., 0].reshape(-1, 3)
    directions = beams @ ego_from_lidar.rotation.T
    hits = cast(scene, ego_from_lidar.translation, directions)
    facing = -np.einsum("nx,nx->n", hits.normal, directions)
    intensity = np.round(scene["color"].mean(axis=1)[hits.solid] * (30 + 80 * facing))
    returned = hits.solid >= 0
    ranges = rng.normal(hits.distance[returned], _RANGE_NOISE)
    return PointCloud(
        beams[returned] * ranges[:, np.newaxis],
        intensity=intensity[returned],
        ring=np.flatnonzero(returned) % len(elevations),
        reference=ego_from_lidar.source,
    )
