"""Colour from the raw mosaic of a sensor."""

from typing import Literal, TypeAlias

import cv2
import numpy as np
from numpy.typing import ArrayLike

from devkit._arguments import one_of
from devkit.errors import InputError
from devkit.geometry.arrays import Image

Pattern: TypeAlias = Literal["RGGB", "BGGR", "GRBG", "GBRG"]

# OpenCV names a pattern after the second row's second and third pixels.
_CONVERSIONS = {
    "RGGB": cv2.COLOR_BayerBG2RGB,
    "BGGR": cv2.COLOR_BayerRG2RGB,
    "GRBG": cv2.COLOR_BayerGB2RGB,
    "GBRG": cv2.COLOR_BayerGR2RGB,
}


def demosaic(mosaic: ArrayLike, pattern: Pattern) -> Image:
    """(H, W, 3) uint8 RGB, interpolated bilinearly.

    Args:
        mosaic: (H, W) uint8, or the same in three equal channels, as grey files are read.
        pattern: The colours of the top left 2×2 pixels, row by row.
    """
    one_of(pattern, _CONVERSIONS, "pattern")
    raw = np.asarray(mosaic)
    if raw.ndim == 3 and (raw == raw[..., :1]).all():
        raw = raw[..., 0]
    if raw.ndim != 2 or raw.dtype != np.uint8 or min(raw.shape) < 3:
        raise InputError(
            f"a Bayer mosaic is a grey uint8 image, not {raw.dtype} of shape {raw.shape}; "
            "an image that is in colour already needs no pattern"
        )
    return np.asarray(cv2.cvtColor(raw, _CONVERSIONS[pattern]), np.uint8)
