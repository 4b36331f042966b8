"""The pictures of a score report: a frame with its hits and its mistakes."""

import base64
from typing import NamedTuple

import cv2
import numpy as np
import simplejpeg

from devkit.datasets.frame import Frame
from devkit.evaluation.verdicts import Verdicts
from devkit.geometry.boxes2d import Boxes2D
from devkit.viz.colours import VERDICTS
from devkit.viz.draw import draw_boxes2d, draw_boxes3d
from devkit.viz.report_markup import Markup, tag

_SHOWN = {
    "hit": "hits",
    "miss": "misses",
    "false": "false positives",
    "switch": "identity switches",
}
_MOST_PIXELS = 600_000
_JPEG_QUALITY = 75
_BRIGHTNESS = 0.85  # So that the boxes stand out.


class Picture(NamedTuple):
    """One run in one frame, drawn.

    Attributes:
        run: Its name.
        place: The sequence, the frame and the camera.
        counts: Of the frame's boxes by verdict, including any that the camera does not see.
        jpeg: The file.
        is_wide: Whether it needs the page's whole width.
    """

    run: str
    place: str
    counts: dict[str, int]
    jpeg: bytes
    is_wide: bool

    @classmethod
    def of(cls, run: str, frame: Frame, camera: str, verdicts: Verdicts) -> "Picture":
        """Draw the verdicts on one frame's boxes: hits thin, and mistakes bold above them."""
        image = np.asarray(cv2.convertScaleAbs(frame.image(camera), alpha=_BRIGHTNESS), np.uint8)
        height, width, _ = image.shape
        scale = min(1.0, (_MOST_PIXELS / (width * height)) ** 0.5)
        counts = {}
        for verdict in _SHOWN:
            boxes = verdicts[verdicts.attributes["verdict"] == verdict]
            thickness, counts[verdict] = round((1 if verdict == "hit" else 2) / scale), len(boxes)
            if isinstance(boxes, Boxes2D):
                image = draw_boxes2d(image, boxes, thickness=thickness)
            else:
                image = draw_boxes3d(image, frame.camera(camera), boxes, thickness=thickness)
        small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        jpeg = bytes(simplejpeg.encode_jpeg(small, _JPEG_QUALITY, colorsubsampling="420"))
        return cls(run, f"{frame}, {camera}", counts, jpeg, width > 3 * height)

    def figure(self) -> Markup:
        """The picture, with a caption that is also the key to its colours."""
        key = [
            tag(
                "li",
                tag("i", style=f"background: rgb{VERDICTS[verdict]}"),
                f"{_SHOWN[verdict]}: {count:,}",
            )
            for verdict, count in self.counts.items()
            if count or verdict != "switch"
        ]
        source = f"data:image/jpeg;base64,{base64.b64encode(self.jpeg).decode()}"
        return tag(
            "figure",
            tag("img", src=source, alt=self.place),
            tag("figcaption", tag("ul", tag("li", self.place), key, class_="key")),
            class_="wide" if self.is_wide else None,
        )
