"""The JRDB baselines on simulated detections of real tracks, and beside ByteTrack."""

from pathlib import Path

import numpy as np
import supervision
from trackers import ByteTrackTracker

import devkit
from benchmarks import tracking_scenes as scenes
from benchmarks.inputs import SHARED
from benchmarks.measure import duration, faster, show, side_by_side
from benchmarks.tracking_scenes import Scene
from devkit.baselines.embeddings import colors
from devkit.baselines.online import OnlineTracker
from devkit.baselines.ralo import ralo
from devkit.synthetic.jrdb import write_jrdb

# The best of 16 settings on the sequences that ours were tuned on.
TUNED = {
    "lost_track_buffer": 60,
    "minimum_iou_threshold": 0.2,
    "track_activation_threshold": 0.5,
    "high_conf_det_threshold": 0.4,
}


def simulated(truths: list, **options: bool) -> list[Scene]:
    return [scenes.simulate(truth, seed, **options) for seed, truth in enumerate(truths)]


def report(what: str, given: list[Scene], results: list) -> devkit.Evaluation:
    scores = scenes.score(given, results)
    ratios = ", ".join(f"{name} {scores[name]:.3f}" for name in ("HOTA", "MOTA", "IDF1"))
    show(what, f"{ratios}, {scores['IDSW']} switches")
    return scores


def report_embeddings(given: list[Scene]) -> None:
    right = np.concatenate([scenes.nearest_is_right(scene) for scene in given])
    show("  nearest embedding of the frame before is right", f"{right.mean():.0%}")


def in_3d(truths: list) -> None:
    clear = simulated(truths, occlusions=False)
    report("3D, no occlusions", clear, [scenes.follow(scene)[0] for scene in clear])
    for what, drifting in ("3D, occlusions", False), ("3D, occlusions, drifting looks", True):
        given = simulated(truths, drifting=drifting)
        found = [scenes.follow(scene) for scene in given]
        before = report(what, given, [tracks for tracks, _ in found])
        after = report("  after RALO", given, [ralo(*one) for one in found])
        show("  switches removed", f"{1 - after['IDSW'] / before['IDSW']:.0%}")
        report_embeddings(given)


def fused(truths: list) -> None:
    solid, flat = simulated(truths), simulated(list(map(scenes.in_panorama, truths)))
    solids, flats = zip(*map(scenes.fuse, solid, flat), strict=True)
    report("Fused, in 3D", solid, solids)
    report("Fused, in 2D", flat, flats)
    alone = [scenes.follow(scene, appearance=True)[0] for scene in flat]
    report("  the 2D tracker alone on those boxes", flat, alone)


def for_peer(scene: Scene) -> list[supervision.Detections]:
    return [supervision.Detections(b.xyxy.copy(), confidence=b.score) for b, _ in scene.frames()]


def bytetrack(frames: list[supervision.Detections], **settings) -> list[supervision.Detections]:
    return list(map(ByteTrackTracker(frame_rate=scenes.RATE, **settings).update, frames))


def from_peer(frames: list[supervision.Detections]) -> devkit.Boxes2D:
    boxes = devkit.Boxes2D(
        np.vstack([one.xyxy for one in frames]),
        frame=np.repeat(np.arange(len(frames)), list(map(len, frames))),
        track_id=np.concatenate([one.tracker_id for one in frames]),
    )
    return boxes[boxes.track_id >= 0]


def in_2d(truths: list) -> None:
    given = simulated(truths)
    ours, theirs = [scene.frames() for scene in given], list(map(for_peer, given))
    for what, looks in ("2D, motion alone", False), ("2D, with embeddings", True):
        report(what, given, [scenes.follow(scene, appearance=looks)[0] for scene in given])
    report_embeddings(given)
    for what, settings in ("ByteTrack", {}), ("ByteTrack, tuned", TUNED):
        report(what, given, [from_peer(bytetrack(frames, **settings)) for frames in theirs])

    def follow(appearance: bool) -> None:
        for frames in ours:
            tracker = OnlineTracker("2d")
            for boxes, vectors in frames:
                tracker.update(boxes, embeddings=vectors if appearance else None)

    calls = lambda: follow(False), lambda: follow(True), lambda: list(map(bytetrack, theirs))
    blind, seeing, peer = np.divide(side_by_side(*calls, rounds=3), sum(map(len, ours)))
    faster("A frame in 2D, beside ByteTrack", blind, peer)
    faster("  with embeddings", seeing, peer)


def colours(scratch: Path) -> None:
    sequence = devkit.open_dataset(write_jrdb(scratch / "demo"))[0]
    seen = [(frame.boxes2d().track_id, colors(frame, frame.boxes2d())) for frame in sequence]
    for gap in 1, scenes.RATE:
        right = [
            earlier[(vectors @ known.T).argmax(axis=1)] == ids
            for (earlier, known), (ids, vectors) in zip(seen, seen[gap:], strict=False)
        ]
        show(
            f"Nearest colours are right, {gap} frames apart", f"{np.concatenate(right).mean():.0%}"
        )
    (seconds,) = side_by_side(lambda: colors(sequence[0], sequence[0].boxes2d()))
    show("  a frame's descriptors, with decoding", duration(seconds))


def run(scratch: Path) -> None:
    if (SHARED / "samples/jrdb/tracker_outputs").exists():
        flat, solid = (
            [scenes.real_tracks(SHARED, mode, name) for name in scenes.HELD_OUT]
            for mode in ("2d", "3d")
        )
    else:
        show("The real tracks are not here", "generated ones stand in")
        flat, solid = ([scenes.walking_tracks(mode)] for mode in ("2d", "3d"))
    in_3d(solid)
    in_2d(flat)
    fused(solid)
    colours(scratch)
