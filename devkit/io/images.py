"""JPEG and PNG files as (height, width, 3) uint8 RGB."""

import contextlib
import io
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
import simplejpeg

from devkit.errors import InputError
from devkit.geometry.arrays import Image
from devkit.geometry.camera import MAX_PIXELS
from devkit.io.documents import read_bytes

ImageFormat: TypeAlias = Literal["jpg", "png"]

JPEG_QUALITY = 95


def read_image(path: Path) -> Image:
    """Decode a whole, undamaged image. Pixels are as stored: EXIF rotation is not applied."""
    data = read_bytes(path)
    with _decoding(path):
        return _decode_png(data) if path.suffix.lower() == ".png" else _decode_jpeg(data)


def check_image_file(path: Path, size: tuple[int, int]) -> None:
    """Refuse a file that is damaged, or not of this width and height. Faster than reading it."""
    data = read_bytes(path)
    with _decoding(path):
        if path.suffix.lower() == ".png":
            height, width, _ = _decode_png(data).shape
        else:
            height, width, *_ = simplejpeg.decode_jpeg_header(data)
            _decode_jpeg(data, colorspace="GRAY", min_width=1, min_height=1)
    if (width, height) != size:
        raise InputError(
            f"{path} is {width}×{height}, but its camera's images are {size[0]}×{size[1]}; "
            "use the original image"
        )


@contextlib.contextmanager
def _decoding(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError, SyntaxError) as error:  # Pillow has all three for bad files.
        raise InputError(
            f"{path}: cannot be decoded ({error}); download it again, or remove it to go without"
        ) from None


def _decode_jpeg(data: bytes, **options: object) -> Image:
    # OpenCV and Pillow return a partly grey picture from a corrupt JPEG; this raises.
    height, width, *_ = simplejpeg.decode_jpeg_header(data)
    check_size(width, height)
    return np.asarray(simplejpeg.decode_jpeg(data, strict=True, **options))


def _decode_png(data: bytes) -> Image:
    from PIL.PngImagePlugin import PngImageFile

    with PngImageFile(io.BytesIO(data)) as picture:
        check_size(*picture.size)
        return np.array(picture.convert("RGB"))


def check_size(width: int, height: int) -> None:
    """Refuse an image that is too large, before it is decoded."""
    if width * height > MAX_PIXELS:
        raise InputError(f"{width}×{height} is over the limit of {MAX_PIXELS:,} pixels")


def encode_image(image: Image, image_format: ImageFormat) -> bytes:
    """The bytes of an image file."""
    if image_format == "jpg":
        pixels = np.ascontiguousarray(image)
        return bytes(simplejpeg.encode_jpeg(pixels, JPEG_QUALITY, colorsubsampling="420"))
    import cv2

    return cv2.imencode(".png", cv2.cvtColor(image, cv2.COLOR_RGB2BGR))[1].tobytes()
