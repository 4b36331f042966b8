"""The colours of every picture. All stay distinct to colour-blind readers."""

import functools
from typing import TypeAlias

import cv2
import numpy as np

from devkit.geometry.arrays import Floats, Image
from devkit.geometry.points import PointCloud
from devkit.geometry.table import Annotations

Colour: TypeAlias = tuple[int, int, int]

# Okabe and Ito's colours.
PALETTE: list[Colour] = [
    (230, 159, 0),
    (86, 180, 233),
    (0, 158, 115),
    (240, 228, 66),
    (0, 114, 178),
    (213, 94, 0),
    (204, 121, 167),
]

BACKGROUND, PANEL, TEXT = (12, 13, 17), (24, 26, 33), (232, 234, 238)

VERDICTS: dict[str, Colour] = {
    "hit": PALETTE[1],
    "miss": PALETTE[3],
    "false": PALETTE[5],
    "switch": PALETTE[6],
    "result": (255, 255, 255),
    "unscored": (135, 135, 135),
}
"""A label is a hit, a miss or a switch of identity. A result is false unless it has a label."""

ERRORS = "miss", "false", "switch"

_GREYS = np.linspace((62, 68, 82), (185, 192, 205), 256).astype(np.uint8)
_DARKEST, _LIGHTEST = -1.0, 1.5  # Heights in the ego frame, in metres.


def colours_of(table: Annotations) -> Image:
    """(N, 3) RGB: by the attribute `verdict` if there is one, and otherwise by track."""
    if (verdicts := table.attributes.get("verdict")) is not None:
        return np.array([VERDICTS[verdict] for verdict in verdicts], np.uint8).reshape(-1, 3)
    ids = np.zeros(len(table), int) if table.track_id is None else table.track_id
    return np.array(PALETTE, np.uint8)[ids % len(PALETTE)]


def captions_of(table: Annotations) -> list[str]:
    """What to write beside each row, if anything: its error if it was judged, or else its track."""
    if (verdicts := table.attributes.get("verdict")) is not None:
        return [str(verdict) if verdict in ERRORS else "" for verdict in verdicts]
    ids = [-1] * len(table) if table.track_id is None else table.track_id.tolist()
    return [str(track) if track >= 0 else "" for track in ids]


def distance_colours(metres: Floats, nearest: float = 1.0, farthest: float = 30.0) -> Image:
    """(..., 3) RGB from yellow to purple, on a logarithmic scale; black for NaN."""
    share = np.log(metres.clip(nearest, farthest) / nearest) / float(np.log(farthest / nearest))
    return np.asarray(_ramp().take(np.fmin(255 * share, 256).astype(np.intp), axis=0))


def height_colours(cloud: PointCloud) -> Image:
    """(N, 3) RGB for ego-frame points: greys, against which boxes stand out, lighter higher up."""
    share = ((cloud.xyz[:, 2] - _DARKEST) / (_LIGHTEST - _DARKEST)).clip(0, 1)
    return np.asarray(_GREYS.take((255 * share).astype(np.intp), axis=0))


@functools.cache
def _ramp() -> Image:
    plasma = cv2.applyColorMap(np.arange(256, dtype=np.uint8), cv2.COLORMAP_PLASMA).reshape(256, 3)
    return np.array([*plasma[::-1, ::-1], (0, 0, 0)], np.uint8)
