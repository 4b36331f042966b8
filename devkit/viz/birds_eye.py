"""The view from above: forward is up, and the robot is in the middle."""

from dataclasses import dataclass

import cv2
import numpy as np

from devkit.geometry.arrays import Floats, Image
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.points import PointCloud
from devkit.geometry.transform import Transform
from devkit.maps.city import CityMap
from devkit.viz.canvas import blank, lettering, paint_captions, paint_dots, paint_lines, paste
from devkit.viz.colours import PANEL, TEXT, captions_of, colours_of, height_colours

ROAD, _LANE, _RING = (42, 46, 57), (78, 86, 104), (58, 62, 74)
_RING_STEPS = np.array([1, 2, 5, 10, 20, 50, 100])
_CIRCLE = np.exp(np.linspace(0, 2j * np.pi, 181))[:, np.newaxis].view(np.float64)
_ARROW = np.array([(0, -9), (6, 7), (0, 3), (-6, 7)])


@dataclass(frozen=True)
class BirdsEye:
    """A picture that is painted layer by layer. All takes metres in the ego frame.

    Attributes:
        canvas: The picture so far.
        reach: Metres from the middle to the top edge.
    """

    canvas: Image
    reach: float

    @classmethod
    def of_size(cls, width: int, height: int, reach: float) -> "BirdsEye":
        """An empty one."""
        return cls(blank(width, height), reach)

    @property
    def scale(self) -> float:
        """Pixels for each metre."""
        return len(self.canvas) / 2 / self.reach

    def pixels(self, points: Floats) -> Floats:
        """(..., 2) u and v of (..., 2) or (..., 3) points."""
        height, width, _ = self.canvas.shape
        u, v = width / 2 - self.scale * points[..., 1], height / 2 - self.scale * points[..., 0]
        return np.stack([u, v], axis=-1)

    def paint_map(self, city: CityMap, world_from_ego: Transform) -> None:
        """The driveable area and the outlines of the lanes."""
        height, width, _ = self.canvas.shape
        place = world_from_ego.translation[:2]

        def from_world(xy: Floats) -> Floats:
            return self.pixels((xy - place) @ world_from_ego.rotation[:2, :2])

        area = city.driveable
        origin, *axes = from_world(np.array([(0.0, 0), (1, 0), (0, 1)]) + area.origin)
        reach = np.hypot(width, height) / 2 / self.scale
        cell = place - area.origin
        left, bottom, right, top = np.r_[cell - reach - 2, cell + reach + 2].clip(0).astype(int)
        if (near := area.values[bottom:top, left:right]).size:
            steps = (axes - origin).T
            pixel_from_cell = np.column_stack([steps, origin + steps @ (left, bottom)])
            cover = cv2.warpAffine(near * np.uint8(255), pixel_from_cell, (width, height))
            cv2.copyTo(blank(width, height, ROAD), (cover > 127).view(np.uint8), self.canvas)
        for outline in city.lanes.polygons.take(city.lanes_near(place, reach).values):
            vertices = (16 * from_world(outline)).astype(np.int32)
            cv2.polylines(self.canvas, [vertices], False, _LANE, 1, cv2.LINE_AA, 4)

    def paint_rings(self) -> None:
        """Circles at round distances."""
        step = _RING_STEPS[np.abs(np.log(3 * _RING_STEPS / self.reach)).argmin()]
        radii = np.arange(step, 1.6 * self.reach, step)
        paint_lines(self.canvas, self.pixels(np.multiply.outer(radii, _CIRCLE)), _RING)
        for radius in radii.tolist():
            u, v = self.pixels(np.array([0, -radius])).astype(int).tolist()
            paste(self.canvas, lettering(f"{radius:g} m", 12, PANEL), u + 2, v - 7)

    def paint_points(self, cloud: PointCloud) -> None:
        """Grey dots, the lighter the higher."""
        paint_dots(self.canvas, self.pixels(cloud.xyz), height_colours(cloud))

    def paint_trails(self, paths: Floats, colours: Image) -> None:
        """(N, T, 3) paths in (N, 3) colours."""
        paint_lines(self.canvas, self.pixels(paths), colours)

    def paint_boxes(self, boxes: Boxes3D, thickness: int) -> None:
        """Footprints, each with a stroke from its centre to its front."""
        corners = boxes.corners[:, :4]
        front, center = corners[:, :2].mean(axis=1, keepdims=True), boxes.center[:, np.newaxis]
        outlines = np.concatenate([center, front, corners[:, [1, 2, 3, 0]], front], axis=1)
        paint_lines(self.canvas, self.pixels(outlines), colours_of(boxes), thickness)

    def paint_captions(self, boxes: Boxes3D) -> None:
        """A tag above each footprint."""
        above = self.pixels(boxes.corners).min(axis=1) - (0, 2)
        paint_captions(self.canvas, above, captions_of(boxes), colours_of(boxes))

    def paint_robot(self) -> None:
        """An arrow at the origin."""
        arrow = (self.pixels(np.zeros(2)) + _ARROW).astype(np.int32)
        cv2.fillPoly(self.canvas, [arrow], TEXT, cv2.LINE_AA)
