"""What a camera makes of 3D boxes: their edges, and the 2D boxes that hold them."""

import functools
from dataclasses import replace

import numpy as np

from devkit._cores import in_threads
from devkit.errors import InputError
from devkit.geometry import silhouette
from devkit.geometry.arrays import Floats, Ints, Mask, runs
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.camera import Camera, PinholeCamera
from devkit.geometry.silhouette import View
from devkit.geometry.transform import EGO, Transform, require_reference

NEAR_PLANE = 0.01

_BATCH = 8192
_CUTS = 16
_WIRE_STEPS = np.linspace(0, 1, 65)
_AT_ORIGIN = Transform(np.eye(3), np.zeros(3), target="camera", source=EGO)


def enclose(camera: Camera, boxes: Boxes3D) -> Boxes2D:
    """See `Camera.enclose`."""
    if not isinstance(boxes, Boxes3D):
        raise InputError(f"only Boxes3D can be enclosed, not {type(boxes).__name__}")
    require_reference(boxes.reference, camera.camera_from_ego.source, "the boxes")
    if isinstance(camera, PinholeCamera):  # Its pose may change with each frame; the rest is kept.
        view = _pinhole_view(replace(camera, camera_from_ego=_AT_ORIGIN))
    else:
        view = _panorama_view(camera)
    near = np.flatnonzero(_may_be_in_view(view, camera, boxes))
    solids = Boxes3D(boxes.center, boxes.size, boxes.yaw, tilt=boxes.tilt)[near]

    def bound(start: int) -> Floats:
        corners = solids[start : start + _BATCH].corners
        return silhouette.bound(view, camera.camera_from_ego.apply(corners))

    found = np.vstack([np.empty((0, 5)), *in_threads(bound, range(0, len(solids), _BATCH))])
    seen = found[:, 0] < np.inf
    rows, xyxy, truncation = near[seen], found[seen, :4], found[seen, 4]
    borders = np.array([0, 0, camera.width, camera.height])
    at_border = (np.abs(xyxy - borders) < 2 * silhouette.TOLERANCE) & (truncation > 0)[:, None]
    at_border[:, ::2] &= not camera.wrap_width
    xyxy = np.where(at_border, borders, xyxy)
    xyxy[xyxy[:, 2] - xyxy[:, 0] > camera.width - 2 * silhouette.TOLERANCE, ::2] = 0, camera.width
    return Boxes2D(
        xyxy,
        **boxes.identity(rows),
        attributes={"truncation": truncation, "source_row": rows},
        wrap_width=camera.wrap_width,
    ).wrapped()


def _may_be_in_view(view: View, camera: Camera, boxes: Boxes3D) -> Mask:
    """Whether the ball round each box reaches the cone round a pinhole's view."""
    if camera.wrap_width:
        return np.ones(len(boxes), bool)
    (x, y, z), reach = camera.camera_from_ego.apply(boxes.center).T, view.optics.reach
    radius = np.sqrt(np.einsum("ni,ni->n", boxes.size, boxes.size)) / 2
    return np.asarray(np.sqrt(x * x + y * y) - reach * z <= radius * np.hypot(1, reach))


def wireframe(camera: Camera, boxes: Boxes3D, edges: Ints) -> Floats:
    """See `Camera.wireframe`."""
    require_reference(boxes.reference, camera.camera_from_ego.source, "the boxes")
    ends = camera.camera_from_ego.apply(boxes.corners[:, edges])
    with np.errstate(all="ignore"):
        if not camera.wrap_width:  # An end behind the near plane slides along its edge to it.
            depth = ends[..., 2:]
            slide = np.where(
                depth < NEAR_PLANE, (NEAR_PLANE - depth) / (depth[:, :, ::-1] - depth), 0
            )
            ends = ends + slide * (ends[:, :, ::-1] - ends)
            ends[(depth < NEAR_PLANE).all(axis=(2, 3))] = np.nan
        # Equal steps of angle, not of length, keep a near edge smooth.
        distance = np.linalg.norm(ends, axis=-1, keepdims=True)
        cosine = np.prod(ends / distance, axis=2).sum(axis=-1, keepdims=True)
        angle = np.arccos(cosine.clip(-1, 1)).clip(1e-6, np.pi - 1e-6)
        first = np.sin((1 - _WIRE_STEPS) * angle) * distance[:, :, 1]
        second = np.sin(_WIRE_STEPS * angle) * distance[:, :, 0]
        share = (second / (first + second))[..., np.newaxis]
    points = ends[:, :, :1] + share * (ends[:, :, 1:] - ends[:, :, :1])
    uv, _ = camera.project(camera.camera_from_ego.inverse().apply(points))
    if camera.wrap_width:
        jumps = np.nan_to_num(np.diff(uv[..., 0]) / camera.wrap_width).round()
        uv[..., 1:, 0] -= camera.wrap_width * jumps.cumsum(axis=-1)
    return uv


@functools.lru_cache(maxsize=8)
def _panorama_view(camera: Camera) -> View:
    optics, cuts = camera.optics, np.arange(_CUTS) * camera.width / _CUTS

    def rays(columns: Floats) -> Floats:
        pixels = np.stack(np.broadcast_arrays(columns[..., np.newaxis], [0, camera.height]), -1)
        pixels = pixels.reshape(*columns.shape[:-1], -1, 2)
        points = (camera.unproject(pixels, optics.near + depth)[0] for depth in (1e-9, 1))
        return np.concatenate([pixels, *map(camera.camera_from_ego.apply, points)], axis=-1)

    rim = rays(np.arange(0, camera.width if optics.near else 1, 0.4))
    return View(optics, 0.0, cuts, rays(np.add.outer(cuts, [0, camera.width])), rim)


@functools.lru_cache(maxsize=32)
def _pinhole_view(camera: PinholeCamera) -> View:
    """For a camera at the origin. The corners of its image may be beyond its lens model."""
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) * (camera.width, camera.height)
    sides = np.linspace(corners[:-1], corners[1:], 4096, axis=1)
    rays, has_ray = camera.unproject(sides)
    reach = camera.optics.reach
    marks = [
        rays[side, end]
        for side in range(4)
        for run in runs(has_ray[side])
        for end in (run.start, run.stop - 1)
    ]
    if has_ray.all():
        reach = min(reach, 1.01 * np.linalg.norm(rays[..., :2], axis=-1).max())
    else:
        rim = reach * (1 - 1e-6) * np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])
        rim = np.column_stack([rim, np.ones(4)])
        marks += list(rim[camera.project(rim)[1]])
    through = np.reshape(marks, (-1, 3))
    pixels = camera.project(through)[0].clip(0, corners[2])
    landmarks = np.hstack([pixels, np.zeros_like(through), through])
    optics = camera.optics._replace(reach=float(reach))
    curvature = camera.distortion.curvature(reach)
    return View(optics, curvature, np.zeros(1), landmarks[np.newaxis], np.empty((0, 8)))
