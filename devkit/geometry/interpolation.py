"""Filling in tracks between their key frames."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from devkit.errors import InputError
from devkit.geometry.arrays import Array, Floats, Ints, ranges, wrap_angle
from devkit.geometry.boxes import SameBoxes
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.timeline import nanoseconds


def interpolate(boxes: SameBoxes, *, max_gap: int = 4) -> SameBoxes:
    """Give each track a box in every frame between two key frames at most `max_gap` apart.

    Boxes move evenly, with yaw and a panorama's x the short way round. Nothing is extrapolated,
    and key frames keep their bits. A new box takes its other columns from the nearer key frame.
    It has the attribute `key_frame` False and `interpolated` True. The result is sorted by frame.

    Args:
        boxes: A sequence's key frames, with `frame` and `track_id`.
        max_gap: In frames. Labels at 7.5 Hz have a gap of 2 at 15 Hz.
    """
    if not len(boxes):
        return resample(boxes, [], [])
    frame = boxes.require("frame")
    keys = np.unique(frame)
    # A gap that no track can bridge needs no frames.
    gaps = np.diff(keys, append=keys[-1] + 1)
    _, frames = ranges(keys, np.where(gaps <= max_gap, gaps, 1))
    return _fill(boxes, frame, frames, frames, max_gap)


def resample(
    boxes: SameBoxes,
    times: Mapping[int, int] | ArrayLike,
    new_times: Mapping[int, int] | ArrayLike,
    *,
    max_gap_ns: int = 300_000_000,
) -> SameBoxes:
    """The tracks at other moments, by the rules of `interpolate`.

    Args:
        boxes: A sequence's key frames, with `frame` and `track_id`.
        times: Nanoseconds of those frames, as `sequence.timestamps(sensor)` gives them, or an
            array that frame numbers index.
        new_times: The same for the result, whose `frame` column is numbered by this.
        max_gap_ns: Key frames further apart are not bridged.
    """
    (frames, moments), (new_frames, new_moments) = _timeline(times), _timeline(new_times)
    frame = boxes.require("frame") if len(boxes) else frames[:0]
    if len(untimed := np.setdiff1d(frame, frames)):
        raise InputError(f"frame {untimed[0]} has boxes, but no entry in times")
    order = np.argsort(new_moments, kind="stable")
    time = moments[np.searchsorted(frames, frame)]
    return _fill(boxes, time, new_moments[order], new_frames[order], max_gap_ns)


def _timeline(times: Mapping[int, int] | ArrayLike) -> tuple[Ints, Ints]:
    """Sorted frames, and their times."""
    if isinstance(times, Mapping):
        frames = sorted(times)
        return np.array(frames, np.int64), nanoseconds([times[frame] for frame in frames])
    moments = nanoseconds(times).ravel()
    return np.arange(len(moments)), moments


def _fill(boxes: SameBoxes, time: Ints, moments: Ints, frames: Ints, max_gap: int) -> SameBoxes:
    """From each row's time to the boxes at sorted `moments`, which are then called `frames`."""
    if max_gap < 0:
        raise InputError(f"the largest gap cannot be negative, as {max_gap} is")
    track = boxes.require("track_id") if len(boxes) else time
    order = np.lexsort((time, track))
    track, time = track[order], time[order]
    gap, continues = np.diff(time), (track[1:] == track[:-1]) & (track[1:] >= 0)
    if np.any(twice := continues & (gap == 0)):
        row = order[twice.argmax()]
        raise InputError(
            f"id {boxes.require('track_id')[row]} has two boxes at the time of frame "
            f"{boxes.require('frame')[row]}; each needs its own id"
        )
    # A row serves the moments from its own up to its track's next key frame.
    until = time + np.append(np.where(continues & (gap <= max_gap), gap, 1), 1)[: len(time)]
    first = np.searchsorted(moments, time)
    key, moment = ranges(first, np.searchsorted(moments, until) - first)
    by_frame = np.argsort(frames[moment] * len(order) + order[key])
    key, moment = key[by_frame], moment[by_frame]

    share = (moments[moment] - time[key]) / (until - time)[key]
    filled, new = boxes[order[key + (share > 0.5)]], np.flatnonzero(share)
    before, after = order[key[new]], order[key[new] + 1]
    changes = {"frame": frames[moment]}
    for name, values in _blend(boxes, before, after, share[new]).items():
        changes[name] = filled.require(name).copy()
        changes[name][new] = values
    flagged = (share > 0) | filled.attributes.get("interpolated", False)
    return filled.replace(**changes).with_attributes(interpolated=flagged, key_frame=share == 0)


def _blend(boxes: Boxes2D | Boxes3D, before: Ints, after: Ints, share: Floats) -> dict[str, Array]:
    def between(values: Floats, *, is_angle: bool = False) -> Floats:
        start = np.take(values, before, axis=0)
        step = np.take(values, after, axis=0) - start
        moved = start + ((wrap_angle(step) if is_angle else step).T * share).T
        return wrap_angle(moved) if is_angle else np.asarray(moved)

    columns = {} if boxes.score is None else {"score": between(boxes.score)}
    if isinstance(boxes, Boxes3D):
        columns |= {} if boxes.tilt is None else {"tilt": between(boxes.tilt, is_angle=True)}
        columns["yaw"] = between(boxes.yaw, is_angle=True)
        return columns | {"center": between(boxes.center), "size": between(boxes.size)}
    xyxy = between(boxes.xyxy)
    if width := boxes.wrap_width:
        middle = (boxes.xyxy[:, 0] + boxes.xyxy[:, 2]) / 2
        turns = np.round((middle[after] - middle[before]) / width)
        xyxy[:, ::2] -= (turns * width * share)[:, np.newaxis]
    return columns | {"xyxy": Boxes2D(xyxy, wrap_width=width).wrapped().xyxy}
