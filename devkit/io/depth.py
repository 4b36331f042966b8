"""16-bit PNG files of millimetres as (height, width) float32 metres."""

import io
import os
from pathlib import Path

import numpy as np

from devkit.errors import InputError
from devkit.geometry.arrays import Floats
from devkit.io.documents import read_bytes
from devkit.io.images import check_size

_PER_METRE = np.float32(1000)


def read_depth(path: str | os.PathLike[str]) -> Floats:
    """Decode a whole, undamaged depth image. The file's 0, for no measurement, becomes NaN."""
    from PIL.PngImagePlugin import PngImageFile

    data = read_bytes(Path(path))
    try:
        with PngImageFile(io.BytesIO(data)) as picture:
            check_size(*picture.size)
            millimetres = np.asarray(picture)
    except (ValueError, OSError, SyntaxError) as error:
        raise InputError(
            f"{path}: cannot be decoded ({error}); depth must be a whole 16-bit PNG"
        ) from None
    if millimetres.ndim != 2 or millimetres.itemsize == 1:
        found = "8-bit" if millimetres.ndim == 2 else "a picture in several channels"
        raise InputError(
            f"{path} is {found}, but depth is one 16-bit channel of millimetres; use the original "
            "file (cv2.imread cuts it to 8 bits unless given IMREAD_UNCHANGED)"
        )
    metres = millimetres.astype(np.float32) / _PER_METRE
    metres[millimetres == 0] = np.nan
    return metres


def encode_depth(depth: Floats) -> bytes:
    """The bytes of a depth image. NaN becomes 0, as does anything beyond the 65.535 m that fit."""
    import cv2

    millimetres = np.rint(depth * _PER_METRE)
    fits = (millimetres > 0) & (millimetres < 2**16)
    return cv2.imencode(".png", np.where(fits, millimetres, 0).astype(np.uint16))[1].tobytes()
