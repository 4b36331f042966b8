"""The panels that a picture of a frame is made of. Each is an RGB image of the size asked for."""

from dataclasses import replace

import cv2
import numpy as np

from devkit.datasets.frame import Frame
from devkit.geometry.arrays import Floats, Image
from devkit.geometry.boxes import SameBoxes
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.camera import Camera, PinholeCamera
from devkit.geometry.cylinder import CylinderCamera
from devkit.geometry.points import PointCloud
from devkit.geometry.poses import Poses2D
from devkit.viz.birds_eye import BirdsEye
from devkit.viz.canvas import blank, lettering, paint_captions, paste
from devkit.viz.colours import captions_of, colours_of, distance_colours
from devkit.viz.draw import draw_boxes2d, draw_boxes3d, draw_points, draw_poses
from devkit.viz.scene import Scene

_DEPTH_MARKS = 0.5, 1, 2, 4, 8, 16  # Metres; the first and last are the ends of the scale.
_SMALL = 280  # An image with fewer rows is crowded by bold dots and lines.


def photograph(frame: Frame, camera: str, size: tuple[int, int]) -> Image:
    """A camera's image at a width and height; blank if it was dropped."""
    if not frame.has("image", camera):
        return blank(*size)
    image = frame.image(camera)
    if camera in frame.rig.views:
        frame.rig.camera(camera).check_image(image, str(frame.path("image", camera)))
    while image.shape[1] >= 2 * size[0]:  # Halving is several times as fast as other ratios.
        image = _resized_image(image, (image.shape[1] // 2, len(image) // 2), cv2.INTER_AREA)
    return _resized_image(image, size, cv2.INTER_LINEAR)


def flat_panel(image: Image, scene: Scene, camera: str) -> Image:
    """A camera's boxes and poses on a picture of any size that shows what it saw."""
    width, height = scene.frame.sequence.image_size(camera)
    scale = np.array([image.shape[1] / width, len(image) / height])
    boxes, poses = scene.boxes2d(camera), scene.poses(camera)
    boxes = boxes.replace(xyxy=boxes.xyxy * np.tile(scale, 2), wrap_width=_wrap(boxes, image))
    if len(poses):
        poses = poses.replace(xy=poses.xy * scale, wrap_width=_wrap(poses, image))
        image = draw_poses(image, poses, thickness=2 if scene.verdicts is None else 1)
    for layer, thickness in _layers(boxes):
        image = draw_boxes2d(image, layer, thickness=thickness)
    corners = boxes.wrapped().xyxy[:, :2].clip(0)
    paint_captions(image, corners, captions_of(boxes), colours_of(boxes))
    return image


def solid_panel(image: Image, camera: Camera, cloud: PointCloud, boxes: Boxes3D) -> Image:
    """Points and wireframes on a camera's image, at any size. The image is dimmed behind them."""
    camera = _resized_camera(camera, image.shape[1], len(image))
    boldest = 1 if camera.height < _SMALL else 2
    if len(cloud):
        dimmed = np.asarray(cv2.convertScaleAbs(image, alpha=0.7), np.uint8)
        image = draw_points(dimmed, camera, cloud, size=boldest)
    for layer, thickness in _layers(boxes):
        image = draw_boxes3d(image, camera, layer, thickness=min(thickness, boldest))
    if "verdict" in boxes.attributes:
        tops, _ = camera.project(boxes.corners[:, 4:].mean(axis=1))
        paint_captions(image, tops, captions_of(boxes), colours_of(boxes))
    return image


def depth_panel(metres: Floats, size: tuple[int, int]) -> Image:
    """A depth image in colour, with its scale. Unknown depth is black."""
    ends = _DEPTH_MARKS[0], _DEPTH_MARKS[-1]
    image = distance_colours(
        np.asarray(cv2.resize(metres, size, interpolation=cv2.INTER_NEAREST)), *ends
    )
    marks = zip(_DEPTH_MARKS, distance_colours(np.array(_DEPTH_MARKS), *ends).tolist(), strict=True)
    scale = np.hstack([lettering(f" {mark:g} m ", 15, tuple(colour)) for mark, colour in marks])
    paste(image, np.pad(scale, ((2, 2), (2, 2), (0, 0))), *size)
    return image


def overhead_panels(
    scene: Scene, cloud: PointCloud, size: tuple[int, int], reaches: tuple[float, ...]
) -> list[Image]:
    """A bird's-eye view out to each of some distances in metres."""
    boxes, trails, city = scene.boxes3d(), scene.trails(), scene.city()
    views = [BirdsEye.of_size(*size, reach) for reach in reaches]
    for view in views:
        is_closest = view.reach == min(reaches)
        if city:
            view.paint_map(city, scene.frame.world_from_ego())
        view.paint_points(cloud)
        view.paint_rings()
        view.paint_trails(*trails)
        for layer, thickness in _layers(boxes):
            view.paint_boxes(layer, thickness if is_closest else 1)
        view.paint_robot()
        if is_closest or "verdict" in boxes.attributes:
            view.paint_captions(boxes)
    return [view.canvas for view in views]


def _layers(boxes: SameBoxes) -> list[tuple[SameBoxes, int]]:
    """The boxes with their thickness, from the bottom up: what does not count is thin."""
    if "verdict" not in boxes.attributes:
        return [(boxes, 2)]
    is_minor = np.isin(boxes.attributes["verdict"], ("result", "unscored"))
    return [(boxes[is_minor], 1), (boxes[~is_minor], 2)]


def _wrap(table: Boxes2D | Poses2D, image: Image) -> int | None:
    return image.shape[1] if table.wrap_width else None


def _resized_image(image: Image, size: tuple[int, int], interpolation: int) -> Image:
    return np.asarray(cv2.resize(image, size, interpolation=interpolation))


def _resized_camera(camera: Camera, width: int, height: int) -> Camera:
    assert isinstance(camera, PinholeCamera | CylinderCamera)
    if isinstance(camera, CylinderCamera):
        return camera.resized(width, height)
    across, down = width / camera.width, height / camera.height
    return replace(
        camera,
        width=width,
        height=height,
        fx=camera.fx * across,
        fy=camera.fy * down,
        cx=(camera.cx + 0.5) * across - 0.5,
        cy=(camera.cy + 0.5) * down - 0.5,
        skew=camera.skew * across,
    )
