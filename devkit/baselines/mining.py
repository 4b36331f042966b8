"""Finding the five seconds of a log in which a vehicle does something worth forecasting.

The Argoverse paper names the four reasons but gives no thresholds, so these are our own.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from devkit.datasets.argoverse.scenarios import FUTURE_STEPS, OBSERVED_STEPS, Scenario
from devkit.datasets.argoverse.sequence import ArgoverseLog
from devkit.errors import InputError
from devkit.geometry.arrays import Array, Floats, Ints, Mask, wrap_angle
from devkit.maps.city import CityMap
from devkit.maps.lanes import Lanes

STEPS = OBSERVED_STEPS + FUTURE_STEPS
VEHICLES = "vehicle", "large_vehicle", "bus", "school_bus", "emergency_vehicle"

_LEAST_TRAVEL = 5.0  # Metres from first to last, below which a vehicle is parked or waiting.
_LEAST_TURN = np.radians(30)
_CROWD, _CROWD_RADIUS = 5, 20.0  # Other vehicles in lanes, on average, within so many metres.


class Mined(NamedTuple):
    """One vehicle's window.

    Attributes:
        scenario: With that vehicle as the agent, and an `id` of −1.
        frame: The first of its 50 frames.
        uuid: The vehicle's id in the log.
        reasons: Any of "intersection", "turn", "lane change" and "dense traffic".
    """

    scenario: Scenario
    frame: int
    uuid: str
    reasons: tuple[str, ...]


def mine_log(log: ArgoverseLog, city: CityMap, *, stride: int = STEPS) -> Iterator[Mined]:
    """Look at a window every `stride` frames, if each of its frames has labels and a pose."""
    if stride < 1:
        raise InputError(f"stride must be at least 1 frame, not {stride}")
    times = np.array(log.folder.frame_times)
    av, poses, uuids, is_vehicle = _tracks(log)
    for first in range(0, len(times) - STEPS + 1, stride):
        window = slice(first, first + STEPS)
        if np.isnan(av[window]).any():
            continue
        xy, yaw = poses[:, window, :2], poses[:, window, 2]
        is_seen = ~np.isnan(yaw).all(axis=1)
        vehicles = np.flatnonzero(is_seen & is_vehicle)
        found = reasons(xy[vehicles], yaw[vehicles], city)
        for at, row in enumerate(vehicles.tolist()):
            if why := tuple(reason for reason, holds in found.items() if holds[at]):
                others = is_seen & (np.arange(len(xy)) != row)
                tracks = xy[row], av[window], xy[others], uuids[others]
                yield Mined(Scenario(-1, log.city, times[window], *tracks), first, uuids[row], why)


def reasons(xy: Floats, yaw: Floats, city: CityMap) -> dict[str, Mask]:
    """(M,) for each reason, whether it holds. None does for a vehicle that is still or has a gap.

    Args:
        xy: (M, T, 2) every vehicle's metres in the world frame; NaN where it was not seen.
        yaw: (M, T) their headings in radians.
        city: The map.
    """
    lanes, nearest = city.lanes, city.nearest_lane(xy)
    in_lane = nearest.distance < lanes.width / 2
    crossing = lanes.is_intersection[nearest.lane]
    apart = np.linalg.norm(xy[:, np.newaxis] - xy, axis=-1)
    company = ((apart < _CROWD_RADIUS) & in_lane).sum(axis=1) - in_lane
    leftwards, rightwards = (
        (_steps_aside(lanes, side, nearest.lane) & ~crossing[:, :-1]).sum(axis=1)
        for side in (lanes.left, lanes.right)
    )
    found = {
        "intersection": (in_lane & crossing).any(axis=1),
        "turn": np.abs(wrap_angle(np.diff(yaw)).sum(axis=1)) >= _LEAST_TURN,
        "lane change": leftwards != rightwards,
        "dense traffic": company.mean(axis=1) >= _CROWD,
    }
    is_agent = ~np.isnan(yaw).any(axis=1) & (np.hypot(*(xy[:, -1] - xy[:, 0]).T) >= _LEAST_TRAVEL)
    return {reason: holds & is_agent for reason, holds in found.items()}


def _steps_aside(lanes: Lanes, neighbour: Ints, lane: Ints) -> Mask:
    """(M, T − 1) whether each step enters a neighbour that runs alike, or its successor."""
    before, after = lane[:, :-1], lane[:, 1:]
    beside = neighbour[before]
    links = lanes.successors.owner * len(lanes) + lanes.successors.values
    enters = (after == beside) | np.isin(beside * len(lanes) + after, links)
    merely_goes_on = (after == before) | np.isin(before * len(lanes) + after, links)
    return np.asarray(enters & ~merely_goes_on & lanes.run_alike(before, beside))


def _tracks(log: ArgoverseLog) -> tuple[Floats, Floats, Array, Mask]:
    """The recording vehicle's (T, 2) path, and each track's (T, 3) x, y and yaw, id and kind.

    Places are in the world frame, and NaN where unknown.
    """
    labels, frames = log.boxes3d(), len(log.folder.frame_times)
    labels = labels[labels.require("track_id") >= 0]
    count = labels.require("track_id").max(initial=-1) + 1
    av, poses = np.full((frames, 2), np.nan), np.full((count, frames, 3), np.nan)
    for number in np.intersect1d(log.frames_with("boxes3d"), log.frames_with("odometry")).tolist():
        world_from_ego = log.frame(number).world_from_ego()
        boxes = labels[labels.frame == number].transformed(world_from_ego)
        av[number] = world_from_ego.translation[:2]
        poses[boxes.track_id, number] = np.column_stack([boxes.center[:, :2], boxes.yaw])
    uuids, is_vehicle = np.empty(count, object), np.zeros(count, bool)
    uuids[labels.track_id] = labels.attributes["uuid"]
    is_vehicle[labels.track_id] = np.isin(labels.require("category"), VEHICLES)
    return av, poses, uuids, is_vehicle
