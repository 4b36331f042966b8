"""The Argoverse paper's vehicle tracker, which works from LiDAR sweeps and the map alone."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from devkit.baselines.kalman import Kalman
from devkit.baselines.lidar_clusters import Cluster
from devkit.baselines.lidar_detector import VehicleDetector
from devkit.datasets.argoverse.calibration import LIDAR
from devkit.datasets.frame import Frame
from devkit.errors import InputError, needs
from devkit.geometry.arrays import Floats, Ints, wrap_angle
from devkit.geometry.boxes3d import Boxes3D

_GATE = 3.0  # Metres from where a track is expected.
_MOST_MISSES, _LEAST_HITS = 5, 3
_NOISE = 0.5  # Metres, of a centre from a box or from ICP.
_SPEED, _ACCELERATION = 10.0, 3.0
_ICP_POINTS, _ICP_REACH, _ICP_FITNESS = 300, 1.0, 0.5
_MOVING = 2.0  # Metres a second, above which the velocity tells front from back.


@dataclass
class _Track:
    """`offsets` are the points that were last seen of it, from its centre at that time."""

    id: int
    offsets: Floats
    hits: int = 1
    misses: int = 0


class LidarTracker:
    """Tracks vehicles in the world frame, a sweep at a time. It needs the extra `open3d`.

    A track is reported from its third sighting, or from the start of the log, and only in the
    sweeps that show it. It outlives five sweeps that do not.
    """

    def __init__(self, detector: VehicleDetector) -> None:
        self._detector = detector
        self._filter, self._tracks = Kalman(2), list[_Track]()
        self._time: int | None = None
        self._born = self._sweeps = 0

    def update(self, frame: Frame) -> Boxes3D:
        """The vehicles that the next frame shows, in its ego frame, with `track_id` and `score`."""
        time, world_from_ego = frame.timestamp(LIDAR), frame.world_from_ego()
        if self._time is not None:
            if time <= self._time:
                raise InputError(f"{frame} is not after the last one; give each log a new tracker")
            self._filter.predict((time - self._time) / 1e9, _ACCELERATION)
        self._time, self._sweeps = time, self._sweeps + 1

        clusters, boxes = self._detector(frame)
        rows = self._associate(clusters, boxes.center[:, :2])
        tracks = [self._tracks[row] for row in rows]
        velocity = self._filter.velocity[rows] @ [1, 1j]
        is_reversed = (np.abs(velocity) > _MOVING) & (np.cos(np.angle(velocity) - boxes.yaw) < 0)
        hits = np.array([track.hits for track in tracks])
        boxes = boxes.replace(
            center=np.column_stack([self._filter.position[rows], boxes.center[:, 2]]),
            yaw=wrap_angle(boxes.yaw + np.pi * is_reversed),
            track_id=[track.id for track in tracks],
        )
        self._filter.keep(np.array([track.misses <= _MOST_MISSES for track in self._tracks], bool))
        self._tracks = [track for track in self._tracks if track.misses <= _MOST_MISSES]
        return boxes[hits >= min(_LEAST_HITS, self._sweeps)].transformed(world_from_ego.inverse())

    def _associate(self, clusters: list[Cluster], centers: Floats) -> Ints:
        """(N,) the row of each cluster's track, once that is corrected or started."""
        apart = np.linalg.norm(self._filter.position[:, np.newaxis] - centers, axis=-1)
        old, found = linear_sum_assignment(np.minimum(apart, _GATE))
        is_near = apart[old, found] < _GATE
        old, found = old[is_near], found[is_near]
        for row, at in zip(old, found, strict=True):
            center = _register(self._tracks[row].offsets, clusters[at], self._filter.position[row])
            if center is not None:
                self._filter.update(np.array([row]), center, _NOISE)
        self._filter.update(old, centers[found], _NOISE)

        rows = np.full(len(clusters), -1)
        rows[found] = old
        is_new = rows < 0
        rows[is_new] = len(self._tracks) + np.arange(is_new.sum())
        self._filter.add(centers[is_new], _NOISE, _SPEED)
        for _ in range(is_new.sum()):
            self._tracks.append(_Track(self._born, np.zeros((0, 3)), hits=0))
            self._born += 1
        for track in self._tracks:
            track.misses += 1
        for row, cluster in zip(rows, clusters, strict=True):
            track = self._tracks[row]
            track.offsets = cluster.xyz - np.append(self._filter.position[row], cluster.ground)
            track.hits, track.misses = track.hits + 1, 0
        return rows


def _register(offsets: Floats, cluster: Cluster, expected: Floats) -> Floats | None:
    """The (2,) centre at which ICP lays a track's points on a cluster, if it can."""
    with needs("open3d"):
        import open3d

    source, target = (
        open3d.geometry.PointCloud(open3d.utility.Vector3dVector(xyz))
        for xyz in (
            offsets[:: len(offsets) // _ICP_POINTS + 1].copy(),
            cluster.xyz - np.append(expected, cluster.ground),
        )
    )
    found = open3d.pipelines.registration.registration_icp(source, target, _ICP_REACH)
    shift = np.array(found.transformation[:2, 3])
    return expected + shift if found.fitness >= _ICP_FITNESS else None
