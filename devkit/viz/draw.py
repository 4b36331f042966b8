"""Drawing points, boxes and poses on a camera's image. Each function returns a new image.

A track keeps one colour, and what lies on a panorama's seam shows at both edges.
"""

import numpy as np

from devkit.geometry.arrays import Floats, Image
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import EDGES, Boxes3D
from devkit.geometry.camera import Camera
from devkit.geometry.points import PointCloud
from devkit.geometry.poses import Poses2D
from devkit.viz.canvas import paint_dots, paint_lines
from devkit.viz.colours import colours_of, distance_colours

_EDGES_AND_CROSS = np.vstack([EDGES, (0, 5), (1, 4)])


def draw_points(image: Image, camera: Camera, cloud: PointCloud, *, size: int = 2) -> Image:
    """Dots of `size` pixels, from yellow at 1 m to purple at 30 m."""
    canvas = camera.check_image(image, "the image").copy()
    uv, valid = camera.project(cloud)
    seen, depth = np.flatnonzero(valid), camera.depth(cloud)
    far_first = seen[np.argsort(-depth[seen])]
    paint_dots(canvas, uv.take(far_first, axis=0), distance_colours(depth[far_first]), size)
    return canvas


def draw_boxes2d(image: Image, boxes: Boxes2D, *, thickness: int = 2) -> Image:
    """Rectangles."""
    canvas = image.copy()
    outlines = boxes.xyxy[:, [[0, 1], [2, 1], [2, 3], [0, 3], [0, 1]]]
    paint_lines(canvas, outlines, colours_of(boxes), thickness, boxes.wrap_width)
    return canvas


def draw_boxes3d(image: Image, camera: Camera, boxes: Boxes3D, *, thickness: int = 2) -> Image:
    """Wireframes, with a cross on the face that looks ahead."""
    canvas, colours = camera.check_image(image, "the image").copy(), colours_of(boxes)
    edges, cross = np.split(camera.wireframe(boxes, _EDGES_AND_CROSS), [len(EDGES)], axis=1)
    paint_lines(canvas, cross, colours, 1, camera.wrap_width)
    paint_lines(canvas, edges, colours, thickness, camera.wrap_width)
    return canvas


def draw_poses(image: Image, poses: Poses2D, *, thickness: int = 2) -> Image:
    """Skeletons, without the limbs that end in an invisible joint."""
    canvas = image.copy()
    paint_lines(canvas, limbs(poses), colours_of(poses), thickness, poses.wrap_width)
    return canvas


def limbs(poses: Poses2D) -> Floats:
    """(N, L, 2, 2) the ends of each limb, the short way round a panorama; NaN where invisible."""
    joints = np.where(poses.visibility[..., np.newaxis] > 0, poses.xy, np.nan)
    ends = joints[:, np.array(poses.skeleton, int).reshape(-1, 2)]
    if width := poses.wrap_width:
        ends[..., 1, 0] -= width * np.round((ends[..., 1, 0] - ends[..., 0, 0]) / width)
    return ends
