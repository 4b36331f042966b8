"""Metric depth from two cameras side by side."""

import math
from dataclasses import replace

import cv2
import numpy as np

from devkit.errors import InputError
from devkit.geometry.arrays import Floats, Image
from devkit.geometry.camera import PinholeCamera
from devkit.geometry.distortion import Distortion
from devkit.geometry.warp import source_pixels

_STEPS = 16  # OpenCV counts sixteenths of a pixel, and searches multiples of 16 pixels.


class StereoMatcher:
    """Rectifies a pair of images and matches them semi-globally: `matcher(left, right)`.

    A matcher can be pickled, and called from several threads at once.

    Args:
        left: The left camera.
        right: The right camera of the same rig.
        nearest: Metres to the nearest thing to be found. Time and memory grow with its reciprocal.
        block: Side in pixels of the patches that are compared; odd.

    Attributes:
        camera: The rectified left camera, on whose pixels the depth lies.
        baseline: Metres between the cameras.
    """

    def __init__(
        self, left: PinholeCamera, right: PinholeCamera, *, nearest: float = 0.5, block: int = 3
    ) -> None:
        if not nearest > 0 or block not in range(1, 12, 2):
            raise InputError(
                f"nearest must be positive and block odd, from 1 to 11, not {nearest} and {block}"
            )
        offset = (left.camera_from_ego @ right.camera_from_ego.inverse()).translation
        if not offset[0] > np.hypot(*offset[1:]):
            raise InputError(
                f"the right camera is at {offset.round(3).tolist()} m in the left one's axes, "
                "which is not to its right; swap them, or check the calibration"
            )
        self._cameras, self._rectified = (left, right), _rectified_pair(left, right)
        self.camera, self.baseline = self._rectified[0], float(np.linalg.norm(offset))
        self._block, self._at_infinity = block, self.camera.cx - self._rectified[1].cx
        span = min(self.camera.fx * self.baseline / nearest, left.width)
        self._disparities = _STEPS * math.ceil((span + 1) / _STEPS)

    def rectify(self, left: Image, right: Image) -> tuple[Image, Image]:
        """Both images without distortion, and turned so that a point has the same row in each."""
        first, second = (
            cv2.remap(
                camera.check_image(image, name), *source_pixels(camera, ideal), cv2.INTER_LINEAR
            )
            for name, image, camera, ideal in zip(
                ("the left image", "the right image"),
                (left, right),
                self._cameras,
                self._rectified,
                strict=True,
            )
        )
        return np.asarray(first, np.uint8), np.asarray(second, np.uint8)

    def __call__(self, left: Image, right: Image) -> Floats:
        """(H, W) float32 metres on the pixels of `camera`; NaN where no match is certain."""
        disparity = self._match(*self.rectify(left, right)) - np.float32(self._at_infinity)
        u, v = source_pixels(self._cameras[0], self.camera)
        is_seen = (np.minimum(u, v) > -1) & (u < self.camera.width) & (v < self.camera.height)
        disparity[~(is_seen & (disparity > 0))] = np.nan
        return np.asarray(np.float32(self.camera.fx * self.baseline) / disparity)

    def _match(self, left: Image, right: Image) -> Floats:
        """(H, W) pixels by which the right image lies further left, or NaN."""
        least, patch = math.floor(self._at_infinity), 3 * self._block**2
        matcher = cv2.StereoSGBM.create(
            minDisparity=least,
            numDisparities=self._disparities,
            blockSize=self._block,
            P1=8 * patch,
            P2=32 * patch,
            disp12MaxDiff=1,
            uniquenessRatio=10,
            speckleWindowSize=100,
            speckleRange=2,
            mode=cv2.STEREO_SGBM_MODE_HH,
        )
        # OpenCV skips the columns whose search would leave the image, so it is given margins.
        before, after = max(least + self._disparities, 0), max(-least, 0)
        margins = (0, 0), (before, after), (0, 0)
        first, second = (np.pad(image, margins, "edge") for image in (left, right))
        steps = matcher.compute(first, second)[:, before : before + self.camera.width]
        disparity = steps.astype(np.float32) / _STEPS
        partner = np.arange(self.camera.width) - disparity
        is_found = (disparity >= least) & (partner >= 0) & (partner <= self.camera.width - 1)
        return np.where(is_found, disparity, np.nan)


def _rectified_pair(left: PinholeCamera, right: PinholeCamera) -> tuple[PinholeCamera, ...]:
    """Ideal cameras with x along the baseline. Each keeps its old axis in its old column."""
    poses = [camera.camera_from_ego.inverse() for camera in (left, right)]
    across = poses[1].translation - poses[0].translation
    down = np.cross(poses[0].rotation[:, 2] + poses[1].rotation[:, 2], across)
    axes = np.column_stack([across, down, np.cross(across, down)])
    axes /= np.linalg.norm(axes, axis=0)
    x, y, z = axes.T @ np.column_stack([pose.rotation[:, 2] for pose in poses])
    return tuple(
        replace(
            left,
            camera_from_ego=replace(pose, rotation=axes, provenance="").inverse(),
            fx=left.fy,
            cx=camera.cx * left.width / camera.width - left.fy * slope,
            cy=left.cy - left.fy * y[0] / z[0],
            skew=0.0,
            distortion=Distortion(),
        )
        for camera, pose, slope in zip((left, right), poses, x / z, strict=True)
    )
