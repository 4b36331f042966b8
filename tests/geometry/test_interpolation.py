import numpy as np
import pytest
from numpy.testing import assert_allclose

from devkit import Boxes2D, Boxes3D, InputError, interpolate, resample


def walk(frames, track_id=1, **more):
    center = np.c_[frames, np.zeros((len(frames), 2))]
    return Boxes3D(center, [1, 1, 2], more.pop("yaw", 0), frame=frames, track_id=track_id, **more)


def test_gaps_are_filled_but_not_long_ones_nor_the_ends():
    filled = interpolate(walk([2, 4, 8, 13, 15]))
    assert filled.frame.tolist() == [2, 3, 4, 5, 6, 7, 8, 13, 14, 15]
    assert_allclose(filled.center[:, 0], filled.frame)
    assert filled.frame[filled.attributes["key_frame"]].tolist() == [2, 4, 8, 13, 15]
    assert np.array_equal(filled.attributes["interpolated"], ~filled.attributes["key_frame"])
    assert len(interpolate(walk([8, 13]), max_gap=5)) == 6


def test_yaw_and_the_seam_are_crossed_the_short_way():
    assert_allclose(
        interpolate(walk([0, 4], yaw=[3, -3])).yaw[[1, 3]], [3.0708, -3.0708], atol=1e-4
    )
    keys = Boxes2D.from_xywh(
        [[3740, 0, 40, 9], [20, 0, 40, 9]], frame=[0, 4], track_id=1, wrap_width=3760
    )
    assert_allclose(interpolate(keys).xywh[:, [0, 2]].T, [[3740, 3750, 0, 10, 20], [40] * 5])


def test_against_a_loop_over_tracks_with_key_frames_bit_for_bit(rng):
    frame, track = np.nonzero(rng.random((40, 6)) < 0.35)
    order, count = rng.permutation(len(frame)), len(frame)
    keys = Boxes3D(
        rng.normal(size=(count, 3)),
        rng.random((count, 3)),
        rng.uniform(-9, 9, count),
        frame=frame,
        track_id=track * 10**15,
        score=rng.random(count),
        attributes={"row": range(count)},
    )
    filled = interpolate(keys[order], max_gap=3)
    assert np.all(np.diff(filled.frame) >= 0)
    kept = filled[filled.attributes["key_frame"]]
    kept = kept[np.argsort(kept.attributes["row"])]
    for column in ("center", "size", "yaw", "score", "frame", "track_id"):
        assert getattr(kept, column).tobytes() == getattr(keys, column).tobytes()
    for one in np.unique(keys.track_id):
        given, ours = keys[keys.track_id == one], filled[filled.track_id == one]
        bridged = [
            range(a, b) for a, b in zip(given.frame, given.frame[1:], strict=False) if b - a <= 3
        ]
        assert ours.frame.tolist() == sorted(set(given.frame).union(*bridged))
        assert_allclose(ours.center[:, 1], np.interp(ours.frame, given.frame, given.center[:, 1]))


def test_resampling_follows_the_clock_to_the_nanosecond():
    start = 1_550_000_000 * 10**9 + 1
    times = {0: start, 1: start + 100, 2: start + 400, 3: start + 10**9}
    moments = start + np.array([250, -1, 100, 401, 25, 10**9, 10**9 + 1])
    found = resample(walk([0, 1, 2, 3]), times, moments)
    assert found.frame.tolist() == [0, 2, 4, 5]
    assert found.center[:, 0].tolist() == [1.5, 1, 0.25, 3]


def test_real_labels_come_back_from_every_other_one(real):
    labels = real[0].boxes3d()
    labels = labels.replace(frame=labels.frame // 6)
    filled = interpolate(labels[labels.frame % 2 == 0], max_gap=2)
    new = filled[~filled.attributes["key_frame"]]
    truth = {key: row for row, key in enumerate(zip(labels.frame, labels.track_id, strict=True))}
    rows = [truth.get(key, -1) for key in zip(new.frame, new.track_id, strict=True)]
    assert len(new) > 3000
    assert np.median(np.linalg.norm(new.center - labels.center[rows], axis=1)) < 0.02


def test_odd_input():
    assert len(interpolate(Boxes2D([]))) == len(resample(Boxes3D([], [], []), [], [5])) == 0
    assert len(interpolate(walk([0, 2], track_id=-1))) == 2
    assert len(interpolate(walk([0, 10**15]))) == 2
    with pytest.raises(InputError, match="id 1 has two boxes at the time of frame 2"):
        interpolate(walk([0, 2, 2]))
    with pytest.raises(InputError, match="frame 2 has boxes, but no entry"):
        resample(walk([0, 2]), [0, 5], [3])
    with pytest.raises(InputError, match="integer nanoseconds"):
        resample(walk([0, 1]), [0.0, 0.1], [3])
