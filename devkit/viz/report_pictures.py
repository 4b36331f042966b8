"""The pictures of a score report: a frame with its hits and its mistakes."""

import base64
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

import cv2
import numpy as np
import simplejpeg

from devkit.datasets.frame import Frame
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.viz.colours import VERDICTS
from devkit.viz.draw import draw_boxes2d, draw_boxes3d
from devkit.viz.report_markup import Markup, tag

Verdicts: TypeAlias = Mapping[str, Boxes2D | Boxes3D]
"""Boxes by what became of them, such as `HITS`."""

HITS, MISSES, FALSE, SWITCHES = "hits", "misses", "false positives", "identity switches"

_VERDICT = {HITS: "hit", MISSES: "miss", FALSE: "false", SWITCHES: "switch"}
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
        for verdict, boxes in verdicts.items():
            thickness = round((1 if verdict == HITS else 2) / scale)
            coloured = boxes.with_attributes(verdict=np.full(len(boxes), _VERDICT[verdict]))
            if isinstance(coloured, Boxes2D):
                image = draw_boxes2d(image, coloured, thickness=thickness)
            else:
                image = draw_boxes3d(image, frame.camera(camera), coloured, thickness=thickness)
        small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        counts = {verdict: len(boxes) for verdict, boxes in verdicts.items()}
        jpeg = bytes(simplejpeg.encode_jpeg(small, _JPEG_QUALITY, colorsubsampling="420"))
        return cls(run, f"{frame}, {camera}", counts, jpeg, width > 3 * height)

    def figure(self) -> Markup:
        """The picture, with a caption that is also the key to its colours."""
        key = [
            tag(
                "li",
                tag("i", style=f"background: rgb{VERDICTS[_VERDICT[verdict]]}"),
                f"{verdict}: {count:,}",
            )
            for verdict, count in self.counts.items()
        ]
        source = f"data:image/jpeg;base64,{base64.b64encode(self.jpeg).decode()}"
        return tag(
            "figure",
            tag("img", src=source, alt=self.place),
            tag("figcaption", tag("ul", tag("li", self.place), key, class_="key")),
            class_="wide" if self.is_wide else None,
        )
