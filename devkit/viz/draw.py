"""Drawing points and boxes on a camera's image. Each function returns a new image."""

import cv2
import numpy as np

from devkit.geometry.arrays import Floats, Image, runs
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import EDGES, Boxes3D
from devkit.geometry.camera import Camera
from devkit.geometry.points import PointCloud
from devkit.geometry.table import Annotations

Colour = tuple[int, int, int]

# Okabe and Ito's colours, which stay distinct to colour-blind readers.
PALETTE: list[Colour] = [
    (230, 159, 0),
    (86, 180, 233),
    (0, 158, 115),
    (240, 228, 66),
    (0, 114, 178),
    (213, 94, 0),
    (204, 121, 167),
]

_NEAREST, _FARTHEST = 1.0, 30.0
_SUBPIXEL_BITS = 4
_FRONT_DIAGONALS = [(0, 5), (1, 4)]


def draw_points(image: Image, camera: Camera, cloud: PointCloud, *, size: int = 2) -> Image:
    """Dots of `size` pixels, from yellow at 1 m to purple at 30 m."""
    canvas = camera.check_image(image, "the image").copy()
    uv, valid = camera.project(cloud)
    depth = camera.depth(cloud)[valid]
    far_first = np.argsort(-depth)
    distance = np.log(depth[far_first] / _NEAREST) / np.log(_FARTHEST / _NEAREST)
    ramp = cv2.applyColorMap(np.arange(256, dtype=np.uint8), cv2.COLORMAP_PLASMA).reshape(256, 3)
    colours = ramp[(255 * (1 - distance.clip(0, 1))).astype(int), ::-1]
    u, v = np.round(uv[valid][far_first] - (size - 1) / 2).astype(int).T
    for down, right in np.ndindex(size, size):
        rows, columns = (v + down).clip(0, camera.height - 1), (u + right).clip(0, camera.width - 1)
        canvas[rows, columns] = colours
    return canvas


def draw_boxes2d(image: Image, boxes: Boxes2D, *, thickness: int = 2) -> Image:
    """Rectangles, in one colour for each track. A box on the seam shows at both edges."""
    canvas = image.copy()
    outlines = boxes.xyxy[:, [[0, 1], [2, 1], [2, 3], [0, 3], [0, 1]]]
    for outline, colour in zip(outlines, _colours(boxes), strict=True):
        _draw_lines(canvas, [outline], colour, thickness, boxes.wrap_width)
    return canvas


def draw_boxes3d(image: Image, camera: Camera, boxes: Boxes3D, *, thickness: int = 2) -> Image:
    """Wireframes, in one colour for each track, with a cross on the face that looks ahead."""
    canvas = camera.check_image(image, "the image").copy()
    uv = camera.wireframe(boxes, np.vstack([EDGES, _FRONT_DIAGONALS]))
    for edges, colour in zip(uv, _colours(boxes), strict=True):
        for part, width in ((edges[: len(EDGES)], thickness), (edges[len(EDGES) :], 1)):
            lines = [edge[run] for edge in part for run in runs(np.abs(edge).max(axis=1) < 1e5)]
            _draw_lines(canvas, lines, colour, width, camera.wrap_width)
    return canvas


def _colours(table: Annotations) -> list[Colour]:
    ids = np.zeros(len(table), int) if table.track_id is None else table.track_id
    return [PALETTE[track % len(PALETTE)] for track in ids.tolist()]


def _draw_lines(
    canvas: Image, lines: list[Floats], colour: Colour, thickness: int, wrap_width: float | None
) -> None:
    shifts = [0.0] if wrap_width is None else [-wrap_width, 0.0, wrap_width]
    scaled = [
        (line + np.array([shift, 0])) * 2**_SUBPIXEL_BITS for line in lines for shift in shifts
    ]
    vertices = [line.clip(-(2**24), 2**24).round().astype(np.int32) for line in scaled]
    cv2.polylines(canvas, vertices, False, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
