"""MP4 files that play in a browser."""

import os
from collections.abc import Iterable
from fractions import Fraction

import cv2

from devkit.errors import needs
from devkit.geometry.arrays import Image

_ENCODER = {"preset": "ultrafast", "crf": "26"}  # The next preset takes twice as long.
_BT601 = 6  # FFmpeg's number for the matrix that OpenCV uses. Untagged, players would guess.


def write_video(
    path: str | os.PathLike[str], images: Iterable[tuple[int, Image]], rate: float
) -> None:
    """Write H.264 in yuv420p, with the index first so that it plays as it downloads.

    Args:
        path: The file.
        images: Rising frame numbers, each with an RGB image. All have one even width and height.
            Over a gap in the numbers, an image is held.
        rate: Frames a second.
    """
    with needs("viz"):
        import av

    with av.open(os.fspath(path), "w", "mp4", options={"movflags": "+faststart"}) as video:
        stream = video.add_stream("h264", Fraction(rate).limit_denominator(1001), _ENCODER)
        codec, first = stream.codec_context, None
        codec.pix_fmt, codec.colorspace, codec.thread_type = "yuv420p", _BT601, "FRAME"
        for number, image in images:
            if first is None:
                first, (codec.height, codec.width, _) = number, image.shape
            planes: Image = cv2.cvtColor(image, cv2.COLOR_RGB2YUV_I420).astype("uint8", copy=False)
            frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
            frame.pts = number - first
            video.mux(stream.encode(frame))
        video.mux(stream.encode())
