"""The vehicles in one sweep, found with whatever help the map gives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from devkit.baselines.lidar_clusters import (
    WIDEST,
    Cluster,
    find_clusters,
    footprint,
    outline_heading,
    plane_heights,
)
from devkit.datasets.argoverse.calibration import LIDAR
from devkit.datasets.frame import Frame
from devkit.errors import InputError
from devkit.geometry.arrays import Floats
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.grouping import suppress
from devkit.maps.city import CityMap

Veto: TypeAlias = Callable[[Frame, Boxes3D], ArrayLike]
"""Given a frame and N candidates in its ego frame, says (N,) True for those that are no vehicle."""

_RANGE = 105.0  # Metres; the benchmark scores centres within 100.
_LOWEST, _HIGHEST = 0.3, 3.0  # Metres above the ground; trees overhang from there up.
_MOST_OVERLAP = 0.1
_SPARSE = 100  # Points, below which a cluster's outline is not trusted.


@dataclass(frozen=True)
class VehicleDetector:
    """Clusters the points above the ground, and puts a whole vehicle's box on each that fits one.

    Attributes:
        city: The log's map. Without one, none of the three aids is used.
        driveable_area: Keep only the points over it.
        map_ground: Take the ground's height from the map, and not from a fitted plane.
        lane_heading: Give a sparse cluster outside intersections the heading of its lane.
        veto: Rejects candidates, where the paper used an image detector.
    """

    city: CityMap | None = None
    driveable_area: bool = True
    map_ground: bool = True
    lane_heading: bool = True
    veto: Veto | None = None

    def __call__(self, frame: Frame) -> tuple[list[Cluster], Boxes3D]:
        """The clusters and their boxes, in the world frame. More points give a higher score."""
        world_from_ego, xyz = frame.world_from_ego(), frame.points(LIDAR).xyz
        xyz = world_from_ego.apply(xyz[np.hypot(*xyz.T[:2]) < _RANGE].astype(np.float64))
        clusters = find_clusters(*self._above_ground(xyz))
        boxes = self._boxes(clusters, world_from_ego.translation[:2]).replace(frame=frame.number)
        # A roof that shows apart from its car makes a second box in the same place.
        boxes = suppress(boxes[boxes.size[:, 1] <= WIDEST], _MOST_OVERLAP)
        if self.veto and len(boxes):
            vetoed = np.asarray(self.veto(frame, boxes.transformed(world_from_ego.inverse())))
            if vetoed.shape != (len(boxes),) or vetoed.dtype != bool:
                raise InputError(f"a veto must return {len(boxes)} booleans for {frame}, one a box")
            boxes = boxes[~vetoed]
        return [clusters[row] for row in boxes.attributes["cluster"]], boxes.replace(attributes={})

    def _above_ground(self, xyz: Floats) -> tuple[Floats, Floats]:
        """The points that may be a vehicle's, and the height of the ground under each."""
        if self.city and self.driveable_area:
            xyz = xyz[self.city.is_driveable(xyz)]
        ground = (
            self.city.ground_height(xyz) if self.city and self.map_ground else plane_heights(xyz)
        )
        height = xyz[:, 2] - ground
        kept = (height > _LOWEST) & (height < _HIGHEST)
        return xyz[kept], ground[kept]

    def _boxes(self, clusters: list[Cluster], viewpoint: Floats) -> Boxes3D:
        counts = np.array([len(cluster.xyz) for cluster in clusters])
        yaw = np.array([outline_heading(cluster.xyz[:, :2], viewpoint) for cluster in clusters])
        if self.city and self.lane_heading and clusters:
            nearest = self.city.nearest_lane([cluster.xyz.mean(axis=0) for cluster in clusters])
            follows = (counts < _SPARSE) & (nearest.confidence > 0)
            follows &= ~self.city.lanes.is_intersection[nearest.lane]
            yaw[follows] = np.angle(nearest.direction[follows] @ [1, 1j])
        center, size = np.empty((2, len(clusters), 3))
        for row, (xyz, ground, top) in enumerate(clusters):
            center[row, :2], size[row, :2] = footprint(xyz[:, :2], yaw[row], viewpoint)
            center[row, 2], size[row, 2] = ground + top / 2, top
        score = counts / (counts + _SPARSE)
        boxes = Boxes3D(center, size, yaw, score=score, reference="world")
        return boxes.replace(category="vehicle", attributes={"cluster": np.arange(len(boxes))})
