"""Rotation matrices to and from angles and quaternions, in batches."""

import numpy as np
from numpy.typing import ArrayLike

from devkit.errors import InputError
from devkit.geometry.arrays import Floats, coordinates


def from_angles(yaw: ArrayLike, pitch: ArrayLike = 0.0, roll: ArrayLike = 0.0) -> Floats:
    """(..., 3, 3) matrices Rz(yaw) · Ry(pitch) · Rx(roll), from counter-clockwise radians."""
    angles = np.array(np.broadcast_arrays(yaw, pitch, roll), np.float64)
    (cy, cp, cr), (sy, sp, sr) = np.cos(angles), np.sin(angles)
    rows = [
        [cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr],
        [sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr],
        [-sp, cp * sr, cp * cr],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def as_angles(rotation: Floats) -> tuple[Floats, Floats, Floats]:
    """Yaw, pitch and roll of (..., 3, 3) matrices; the inverse of `from_angles`."""
    yaw = np.arctan2(rotation[..., 1, 0], rotation[..., 0, 0])
    # Reading the others from what the yaw leaves stays exact at a pitch of ±90°.
    tilt = from_angles(-yaw) @ rotation
    pitch = np.arctan2(-tilt[..., 2, 0], tilt[..., 0, 0])
    return yaw, pitch, np.arctan2(-tilt[..., 1, 2], tilt[..., 1, 1])


def from_quaternion_xyzw(xyzw: ArrayLike) -> Floats:
    """(..., 3, 3) matrices from quaternions of any length but zero, scalar last."""
    quaternion = coordinates(xyzw, 4, "quaternion").astype(np.float64)
    length = np.linalg.norm(quaternion, axis=-1, keepdims=True)
    if not np.all(length > 1e-9):
        raise InputError("a quaternion of length zero is not a rotation")
    x, y, z, w = np.moveaxis(quaternion / length, -1, 0)
    rows = [
        [0.5 - y * y - z * z, x * y - z * w, x * z + y * w],
        [x * y + z * w, 0.5 - x * x - z * z, y * z - x * w],
        [x * z - y * w, y * z + x * w, 0.5 - x * x - y * y],
    ]
    return 2 * np.moveaxis(np.array(rows, np.float64), (0, 1), (-2, -1))
