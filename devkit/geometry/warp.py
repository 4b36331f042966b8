"""Showing one camera's image as another camera in the same place would see it."""

import functools

import cv2
import numpy as np

from devkit.geometry.arrays import Floats, Image
from devkit.geometry.camera import PinholeCamera


def rectify(image: Image, camera: PinholeCamera) -> Image:
    """A camera's image as `camera.rectified()` sees it: level, and with straight lines straight."""
    pixels = camera.check_image(image, camera.camera_from_ego.target)
    return np.asarray(cv2.remap(pixels, *_source_pixels(camera), cv2.INTER_LINEAR), np.uint8)


@functools.lru_cache(maxsize=16)
def _source_pixels(camera: PinholeCamera) -> tuple[Floats, Floats]:
    uv, _ = camera.project(camera.rectified().unproject(camera.pixel_grid())[0])
    u, v = np.moveaxis(np.nan_to_num(uv, nan=-2), -1, 0).astype(np.float32, order="C")
    return u, v
