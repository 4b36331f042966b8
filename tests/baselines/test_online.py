from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from devkit import Boxes2D, Boxes3D, InputError, Transform, iou
from devkit.baselines.online import SETTINGS, OnlineTracker, TrackerSettings
from devkit.baselines.spaces import space_of
from devkit.geometry import rotation

WIDTH = 3760


def solids(*places, **columns):
    center = np.column_stack([np.reshape(places, (-1, 2)), np.zeros(len(places))])
    return Boxes3D(center, (0.8, 0.5, 1.7), **{"yaw": 0} | columns)


def flats(*lefts, **columns):
    xywh = [(left % WIDTH, 100, 60, 180) for left in lefts]
    return Boxes2D.from_xywh(xywh, wrap_width=WIDTH, **columns)


def ids(tracker, frames):
    return [tracker.update(boxes).track_id.tolist() for boxes in frames]


def robot(x, heading):
    return Transform(rotation.from_angles(heading), [x, 0, 0], target="world", source="ego")


def test_a_track_is_shown_from_its_second_detection_and_for_one_frame_after_its_last():
    frames = [solids(), solids((3, 0)), solids((3, 0)), solids(), solids(), solids((3, 0))]
    assert ids(OnlineTracker("3d"), frames) == [[], [], [1], [1], [], [1]]


def test_a_weak_detection_continues_a_track_but_starts_none():
    tracker = OnlineTracker("3d")
    tracker.update(solids((3, 0), (9, 9), score=[0.9, 0.1]))
    for _ in range(5):
        tracks = tracker.update(solids((9, 9), (3, 0), score=0.1))
    assert (tracks.track_id.tolist(), tracks.attributes["source_row"].tolist()) == ([1], [1])
    assert (tracks.frame.tolist(), tracks.score.tolist()) == ([5], [0.1])


@pytest.mark.parametrize(("absence", "returns_as"), [(7, 1), (8, 2)])
def test_a_track_ends_after_its_lifetime(absence, returns_as):
    frames = [solids((3, 0))] + [solids()] * absence + [solids((3, 0))] * 2
    assert ids(OnlineTracker("3d"), frames)[-1] == [returns_as]


def test_skipped_frames_count_as_time():
    tracker = OnlineTracker("3d")
    for frame in [*range(100, 130), 136]:
        tracks = tracker.update(solids((0.2 * frame, 0)), frame=frame)
    assert (tracks.track_id.tolist(), tracks.frame.tolist()) == ([1], [136])
    assert_allclose(tracks.center[0, 0], 27.2, atol=0.02)


def test_a_heading_that_flips_does_not_turn_the_box():
    tracker = OnlineTracker("3d")
    for frame in range(10):
        tracks = tracker.update(solids((3, 0), yaw=0.3 - frame % 2 * np.pi))
    assert_allclose(tracks.yaw, 0.3)


@pytest.mark.parametrize("step", [-9, 9])
def test_a_person_is_followed_across_the_seam(step):
    tracker = OnlineTracker("2d")
    for frame in range(-20, 20):
        tracks = tracker.update(found := flats(step * frame))
        assert tracks.track_id.tolist() == [1]
        assert 0 <= tracks.xyxy[0, 0] <= WIDTH
        assert iou(tracks, found) > 0.9


def test_the_overlap_of_states_is_that_of_their_boxes(rng):
    one, other = (
        Boxes2D.from_xywh(rng.uniform([-50, 0, 1, 1], [250, 60, 90, 90], (30, 4)), wrap_width=200)
        for _ in range(2)
    )
    space = space_of(one, robot(0, 1.0))
    overlap = space.overlap(space.states(one), np.zeros((30, 4)), space.states(other))
    assert_allclose(overlap, iou(one, other), atol=1e-12)


@pytest.mark.parametrize("mode", ["2d", "3d"])
def test_odometry_keeps_a_track_while_the_robot_swerves(mode, rig):
    person = solids((4, 1)).replace(reference="world")
    aided, unaided, shown = OnlineTracker(mode), OnlineTracker(mode), set()
    for frame in range(12):
        pose = robot(0.02 * frame, 0.6 * (frame // 3))
        found = person.transformed(pose.inverse())
        found = rig.camera("panorama").enclose(found) if mode == "2d" else found
        tracks = aided.update(found, world_from_ego=pose)
        assert (tracks.track_id.tolist(), iou(tracks, found).item() > 0.85) == ([1], True)
        shown.update(unaided.update(found).track_id.tolist())
    assert len(shown) == 4


@pytest.mark.parametrize("common", [0, 10], ids=["orthogonal", "nearly parallel"])
def test_looks_settle_who_is_who_after_a_meeting(common):
    looks = np.eye(2) + common
    seeing, blind = OnlineTracker("2d"), OnlineTracker("2d")
    for lefts in [(500, 520)] * 30 + [()] * 10 + [(520, 500)]:
        tracks = seeing.update(flats(*lefts), embeddings=looks[: len(lefts)])
        guessed = blind.update(flats(*lefts))
    assert tracks.attributes["source_row"].tolist() == [0, 1]
    assert guessed.attributes["source_row"].tolist() == [1, 0]


@pytest.mark.parametrize("lost", [0, 1], ids=["3D", "2D"])
def test_either_kind_of_box_carries_a_fused_track(lost, rig):
    camera = rig.camera("panorama")
    tracker = OnlineTracker("fused", camera=camera)
    for frame in range(70):
        people = solids((4, 0.06 * frame - 2), (-5, 1))
        found = [people, camera.enclose(people)[::-1]]
        found[lost] = found[lost][: 0 if 10 <= frame < 60 else 2]
        tracks = tracker.update(*found, embeddings=np.eye(2)[: len(found[1])])
    assert tracks.track_id.tolist() == tracker.boxes2d().track_id.tolist() == [1, 2]
    assert_allclose(tracks.center, people.center, atol=0.05)
    assert iou(tracker.boxes2d(), camera.enclose(people)).diagonal().min() > 0.8


def test_a_pair_of_detections_is_shown_at_once(rig):
    camera, people = rig.camera("panorama"), solids((4, 0), (-5, 1))
    tracker = OnlineTracker("fused", camera=camera)
    tracker.update(solids(), flats())
    tracks = tracker.update(people, camera.enclose(people[1]))
    assert tracks.attributes["source_row"].tolist() == [1]


def test_boxes_with_no_size_do_no_harm():
    tracker = OnlineTracker("2d", replace(SETTINGS["2d"], hits=1))
    frames = [Boxes2D([(5, 5, 5, 5), (50, 0, 90, 90)])] * 4
    assert all(2 in shown for shown in ids(tracker, frames))


def test_misuse_is_explained():
    tracker = OnlineTracker("2d")
    tracker.update(flats(5), embeddings=[[1, 0]], frame=4)
    for misuse, message in [
        (lambda: OnlineTracker("4d"), "2d, 3d, fused"),
        (lambda: OnlineTracker("fused"), "needs the camera"),
        (lambda: OnlineTracker("3d").boxes2d(), "no 2D boxes"),
        (lambda: TrackerSettings(min_iou=0), "0 < min_iou"),
        (lambda: tracker.update(solids()), "takes Boxes2D, not Boxes3D"),
        (lambda: tracker.update(flats(), frame=4), "cannot follow frame 4"),
        (lambda: tracker.update(flats(5), embeddings=np.eye(2)), r"shape \(1, D\)"),
        (lambda: tracker.update(flats(5), embeddings=[[np.nan, 1]]), "not finite"),
        (lambda: tracker.update(flats(5), embeddings=[[1, 2, 3]]), "had 2 columns"),
    ]:
        with pytest.raises(InputError, match=message):
            misuse()
