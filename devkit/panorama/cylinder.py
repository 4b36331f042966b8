"""Choosing the cylinder onto which a ring of cameras is stitched."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from devkit.errors import InputError
from devkit.geometry.camera import PinholeCamera
from devkit.geometry.cylinder import CylinderCamera, look_up, usable_slope
from devkit.geometry.rig import PANORAMA, Rig
from devkit.geometry.transform import EGO, OPTICAL_FROM_BODY, Transform

DEFAULT_RADIUS = 10.0


def choose_cylinder(
    rig: Rig, radius: float | None = None, size: tuple[int, int] | None = None
) -> CylinderCamera:
    """The rig's own panorama, or the tallest one that is covered all round at another radius."""
    cylinder = rig.panorama
    if cylinder is None or radius not in (None, cylinder.radius):
        cylinder = _fit(rig, DEFAULT_RADIUS if radius is None else radius)
    cylinder = replace(cylinder, sources=tuple(rig.cameras.values()))
    return cylinder if size is None else cylinder.resized(*size)


def _fit(rig: Rig, radius: float) -> CylinderCamera:
    cameras = rig.cameras.values()
    focal = float(np.median([camera.fx for camera in cameras]))
    # With cy = 0 and fy = 1, a row is a slope.
    slopes = replace(rig.panorama or _round_the_middle(cameras, focal), cy=0, fy=1, radius=radius)
    if not _is_covered(cameras, slopes, 0):
        raise InputError(
            f"the cameras do not see all the way round at a radius of {radius} m; "
            "choose a larger radius, or check their calibration"
        )
    top, bottom = (_last_covered_row(cameras, slopes, beyond) for beyond in (-10, 10))
    height = rig.panorama.height if rig.panorama else round((bottom - top) * focal)
    fy = height / (bottom - top)
    return replace(slopes, height=height, cy=-top * fy, fy=fy)


def _round_the_middle(cameras: Collection[PinholeCamera], focal: float) -> CylinderCamera:
    """An upright cylinder amid the cameras, as sharp as they are, with +x in its middle column."""
    middle = np.mean([camera.camera_from_ego.inverse().translation for camera in cameras], axis=0)
    pose = Transform(OPTICAL_FROM_BODY.T, middle, target=EGO, source=PANORAMA).inverse()
    half = round(np.pi * focal)
    return CylinderCamera(
        width=2 * half, height=2, camera_from_ego=pose, cx=half, cy=0, fy=1, radius=1
    )


def _last_covered_row(
    cameras: Collection[PinholeCamera], cylinder: CylinderCamera, beyond: float
) -> float:
    """Bisect between the horizon and a row beyond the cameras' view."""
    covered = 0.0
    for _ in range(20):
        middle = (covered + beyond) / 2
        if _is_covered(cameras, cylinder, middle):
            covered = middle
        else:
            beyond = middle
    return covered


def _is_covered(cameras: Collection[PinholeCamera], cylinder: CylinderCamera, row: float) -> bool:
    pixels = np.column_stack([np.arange(cylinder.width), np.full(cylinder.width, row)])
    points, _ = cylinder.unproject(pixels, cylinder.radius)
    slope = usable_slope(cameras)
    return bool(np.any([look_up(camera, points, slope)[1] for camera in cameras], axis=0).all())
