"""Showing one camera's image as another camera in the same place would see it."""

import functools

import cv2
import numpy as np

from devkit.geometry.arrays import Floats, Image
from devkit.geometry.camera import PinholeCamera


def rectify(image: Image, camera: PinholeCamera) -> Image:
    """A camera's image as `camera.rectified()` sees it: level, and with straight lines straight."""
    pixels = camera.check_image(image, camera.camera_from_ego.target)
    return np.asarray(
        cv2.remap(pixels, *source_pixels(camera, camera.rectified()), cv2.INTER_LINEAR), np.uint8
    )


@functools.lru_cache(maxsize=16)
def source_pixels(camera: PinholeCamera, ideal: PinholeCamera) -> tuple[Floats, Floats]:
    """(H, W) columns and rows in a camera's image, for each pixel of one in the same place."""
    uv, _ = camera.project(ideal.unproject(ideal.pixel_grid())[0])
    u, v = np.moveaxis(np.nan_to_num(uv, nan=-2), -1, 0).astype(np.float32, order="C")
    return u, v
