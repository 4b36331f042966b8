"""Everything that a city's map can be asked."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from devkit.errors import InputError
from devkit.geometry.arrays import Floats, Mask
from devkit.geometry.points import PointCloud
from devkit.geometry.transform import Transform, require_reference
from devkit.io.documents import blame
from devkit.maps import routes
from devkit.maps.lanes import Lanes, Nearest
from devkit.maps.ragged import Ragged
from devkit.maps.raster import Raster
from devkit.maps.routes import Routes

Points: TypeAlias = ArrayLike | PointCloud

_GROUND_MARGIN = 0.3
_ROI_MARGIN = 5


@dataclass(frozen=True, eq=False, repr=False)
class CityMap:
    """Lanes, ground and driveable area. Each of the three is read when it is first needed.

    Queries take (..., 2) or (..., 3) metres, or a `PointCloud`, in the world frame, which is the
    city's. Off the map a height is NaN and every test is False. A lane is a row of `lanes`.
    """

    name: str
    read_lanes: Callable[[], Lanes]
    read_ground: Callable[[], Raster]
    read_driveable: Callable[[], Raster]

    def __repr__(self) -> str:
        return f"CityMap({self.name!r})"

    @cached_property
    def lanes(self) -> Lanes:
        """Their centerlines, attributes and links."""
        return self.read_lanes()

    @cached_property
    def ground(self) -> Raster:
        """Its height in metres; NaN where it was not measured."""
        return self.read_ground()

    @cached_property
    def driveable(self) -> Raster:
        """True where a vehicle can drive, lawfully or not."""
        return self.read_driveable()

    @cached_property
    def roi(self) -> Raster:
        """The region of interest: True within 5 m of the driveable area."""
        return self.driveable.grown(_ROI_MARGIN)

    def ground_height(self, points: Points) -> Floats:
        """(...,) metres."""
        return self.ground.at(_xy(points)).astype(np.float64)

    def is_ground(self, points: Points) -> Mask:
        """(...,) True for (..., 3) points at most 0.3 m above the ground, or below it."""
        xyz = _world(points, widths=(3,))
        return np.asarray(xyz[..., 2] - self.ground_height(xyz) <= _GROUND_MARGIN)

    def remove_ground(
        self, cloud: PointCloud, world_from_ego: Transform | None = None
    ) -> PointCloud:
        """The points that are not ground, in their own frame. An ego cloud needs its pose."""
        if world_from_ego is None:
            return cloud[~self.is_ground(cloud)]
        require_reference(cloud.reference, world_from_ego.source, "the points")
        return cloud[~self.is_ground(world_from_ego.apply(cloud.xyz.astype(np.float64)))]

    def is_driveable(self, points: Points) -> Mask:
        """(...,) True in the driveable area."""
        return self.driveable.at(_xy(points))

    def in_roi(self, points: Points) -> Mask:
        """(...,) True in the region of interest."""
        return self.roi.at(_xy(points))

    def lanes_near(self, points: Points, radius: float = 5.0) -> Ragged:
        """For each point, the lanes whose bounding box is within `radius` metres in x and in y."""
        return self.lanes.near(_xy(points).reshape(-1, 2), radius)

    def lanes_containing(self, points: Points) -> Ragged:
        """For each point, the lanes whose polygon it is in."""
        return self.lanes.containing(_xy(points).reshape(-1, 2))

    def nearest_lane(self, points: Points) -> Nearest:
        """The nearest centerline to each point, with its distance and its direction there."""
        return self.lanes.nearest(_xy(points))

    def walk(self, lane: int, metres: float = 30.0, *, backwards: bool = False) -> Ragged:
        """Every route onward from a lane, or up to it, as lanes in driving order.

        A route ends at a dead end, or once the lanes that it adds are over `metres` long.
        """
        return Ragged.of([np.array(route) for route in self._graph.walk(lane, metres, backwards)])

    def candidate_routes(self, observed: ArrayLike) -> Routes:
        """The centerlines that (N, T, 2) tracks, or one (T, 2) track, may be following."""
        tracks, lanes = _tracks(observed), self.lanes
        with blame(f"the map of {self.name}", "is the track in this city, and in its frame?"):
            return routes.candidates(lanes, self._graph, tracks)

    def oracle_routes(self, tracks: ArrayLike, observed_steps: int) -> Routes:
        """One route for each whole track: the best of the candidates for its first steps."""
        whole = _tracks(tracks)
        return routes.oracle(self.candidate_routes(whole[:, :observed_steps]), whole)

    @cached_property
    def _graph(self) -> routes.Graph:
        return routes.Graph(self.lanes)


def _world(points: Points, widths: tuple[int, ...]) -> Floats:
    if isinstance(points, PointCloud):
        require_reference(points.reference, "world", "the points")
        points = points.xyz
    array = np.asarray(points, np.float64)
    if not array.ndim or array.shape[-1] not in widths:
        shapes = " or ".join(f"(..., {width})" for width in widths)
        raise InputError(f"points must have shape {shapes}, not {array.shape}")
    return array


def _xy(points: Points) -> Floats:
    return np.asarray(_world(points, widths=(2, 3))[..., :2], order="C")


def _tracks(tracks: ArrayLike) -> Floats:
    xy = _xy(tracks)
    if xy.ndim not in (2, 3) or not xy.shape[-2] or not np.isfinite(xy).all():
        raise InputError(f"tracks must be (N, T, 2) or (T, 2), without NaN; these are {xy.shape}")
    return xy.reshape(-1, *xy.shape[-2:])
