"""Simulated detections of known tracks, for measuring trackers."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

import devkit
from benchmarks import crowds
from devkit.baselines.online import OnlineTracker
from devkit.datasets.jrdb.attributes import FULLY_OCCLUDED
from devkit.evaluation.jrdb.benchmarks import BENCHMARKS
from devkit.evaluation.jrdb.reading import Reader
from devkit.geometry.tracks import same_object, track_numbers
from devkit.io.calibration import published_rig
from devkit.io.tree import Folder

TUNING = "0000", "0002", "0007", "0009", "0016", "0019"
HELD_OUT = "0001", "0005", "0008", "0010", "0012", "0022"

CAMERA, RATE = published_rig("jackrabbot").camera("panorama"), 15
MISSED, FALSE = 0.12, 0.05
OCCLUSIONS = 0.1  # For each person and second.
EMBEDDING_NOISE = {devkit.Boxes2D: 1.62, devkit.Boxes3D: 1.75}
"""Makes the nearest embedding of the frame before the right one about 80% of the time."""


class Scene(NamedTuple):
    """The detections are sorted by frame, and `person` is each one's track, or −1 if false."""

    truth: devkit.Boxes2D | devkit.Boxes3D
    detections: devkit.Boxes2D | devkit.Boxes3D
    person: np.ndarray
    embeddings: np.ndarray

    def frames(self) -> list[tuple]:
        """Each frame's detections and embeddings."""
        cuts = np.searchsorted(self.detections.frame, np.arange(self.truth.frame.max() + 2))
        return [(self.detections[s], self.embeddings[s]) for s in map(slice, cuts, cuts[1:])]


def real_tracks(shared: Path, mode: str, name: str):
    """A real tracker's output on a JRDB test sequence, to stand in for the truth."""
    folder = Folder.open(shared / "samples/jrdb/tracker_outputs" / mode)
    return Reader(BENCHMARKS[f"jrdb-track{mode}"], False).track_file(folder, f"{name}.txt")


def walking_tracks(mode: str, seed: int = 0):
    """A generated crowd of 15 for 20 s, for where the real tracks are not at hand."""
    people = crowds.walk(np.random.default_rng(seed), 20 * RATE, 15)
    x, y, z, width, height, length, heading = people.solid.T
    center, size = (
        np.column_stack([z, -x, height / 2 - y]),
        np.column_stack([length, width, height]),
    )
    truth = devkit.Boxes3D(center, size, -heading, frame=people.frame, track_id=people.track)
    return truth if mode == "3d" else in_panorama(truth)


def simulate(truth, seed: int, *, occlusions: bool = True, drifting: bool = False) -> Scene:
    """Detections with misses, noise and false boxes. Occluded labels are marked, as in JRDB."""
    rng = np.random.default_rng([seed, isinstance(truth, devkit.Boxes2D)])
    person = track_numbers(truth)
    hidden = _occluded(truth.frame, person, seed) & occlusions
    found = np.flatnonzero(~hidden & (rng.random(len(truth)) >= MISSED))
    false = np.flatnonzero(rng.random(len(truth)) < FALSE)
    rows = np.append(found, false)
    is_false = np.arange(len(rows)) >= len(found)
    score = np.where(is_false, rng.beta(2, 4, len(rows)), rng.beta(6, 1.5, len(rows)))
    boxes = _jittered(truth[rows], is_false, rng).replace(track_id=None, score=score)
    order, who = np.argsort(boxes.frame, kind="stable"), np.where(is_false, -1, person[rows])
    truth = truth.with_attributes(occlusion=hidden * FULLY_OCCLUDED)
    embeddings = _embeddings(who[order], boxes[order], drifting, rng)
    return Scene(truth, boxes[order], who[order], embeddings)


def _occluded(frame: np.ndarray, person: np.ndarray, seed: int) -> np.ndarray:
    """Spells of 1 to 5 s, which begin at random and which people are seen again after."""
    rng, hidden = np.random.default_rng([seed, 2]), np.zeros(len(frame), bool)
    for row in np.flatnonzero(rng.random(len(frame)) < OCCLUSIONS / RATE):
        own, end = person == person[row], frame[row] + rng.uniform(1, 5) * RATE
        spell = own & (frame > frame[row]) & (frame <= end)
        if (
            frame[own].max() > end
            and not hidden[own & (frame >= frame[row]) & (frame < end + 2)].any()
        ):
            hidden |= spell
    return hidden


def _jittered(boxes, is_false: np.ndarray, rng: np.random.Generator):
    """4 cm of noise; in 2D, the same share of a 1.7 m person's height on each edge."""
    if isinstance(boxes, devkit.Boxes2D):
        xyxy = boxes.xyxy + rng.normal(0, 0.04 / 1.7, (len(boxes), 4)) * boxes.xywh[:, 3:]
        xyxy[:, ::2] += (is_false * rng.uniform(0, boxes.wrap_width, len(boxes)))[:, None]
        xyxy[:, 2:] = np.maximum(xyxy[:, 2:], xyxy[:, :2] + 1)
        return boxes.replace(xyxy=xyxy).wrapped()
    center = boxes.center + rng.normal(0, 0.04, (len(boxes), 3))
    center[is_false, :2] = rng.uniform(-10, 10, (is_false.sum(), 2))
    size = np.abs(boxes.size + rng.normal(0, 0.04, (len(boxes), 3)))
    return boxes.replace(center=center, size=size, yaw=rng.normal(boxes.yaw, 0.1))


def _embeddings(person, boxes, drifting: bool, rng: np.random.Generator) -> np.ndarray:
    """A look for each person, plus noise. Half of `drifting` noise lasts for two seconds."""
    looks, noise = rng.normal(size=(person.max() + 1, 64)), rng.normal(size=(len(person), 64))
    if drifting:
        keys = boxes.frame // (2 * RATE) * (len(looks) + 1) + person
        spell = np.unique(keys, return_inverse=True)[1]
        noise = (noise + rng.normal(size=(spell.max() + 1, 64))[spell]) / np.sqrt(2)
    return looks[person] * (person >= 0)[:, None] + EMBEDDING_NOISE[type(boxes)] * noise


def nearest_is_right(scene: Scene, gap: int = 1) -> np.ndarray:
    """For each person detected `gap` frames earlier too, whether that embedding is the nearest."""
    vectors = scene.embeddings / np.linalg.norm(scene.embeddings, axis=1, keepdims=True)
    now = scene.detections.replace(track_id=scene.person)
    before = same_object(now, now.replace(frame=now.frame + gap))
    right = []
    for frame in np.unique(now.frame[before >= 0]):
        rows = np.flatnonzero((now.frame == frame) & (before >= 0))
        earlier = np.flatnonzero(now.frame == frame - gap)
        right.append(earlier[(vectors[rows] @ vectors[earlier].T).argmax(1)] == before[rows])
    return np.concatenate(right)


def follow(scene: Scene, settings=None, *, appearance: bool = False) -> tuple:
    """The tracks of a scene, and the embedding of each box; zeros for a prediction."""
    mode = "2d" if isinstance(scene.truth, devkit.Boxes2D) else "3d"
    tracker, tables, looks = OnlineTracker(mode, settings), [], []
    for boxes, vectors in scene.frames():
        tables.append(tracker.update(boxes, embeddings=vectors if appearance else None))
        looks.append(np.vstack([vectors, np.zeros(64)])[tables[-1].attributes["source_row"]])
    return type(scene.truth).concatenate(tables), np.vstack(looks)


def in_panorama(truth: devkit.Boxes3D) -> devkit.Boxes2D:
    """The outlines of 3D tracks, for a scene that has both kinds of box."""
    return CAMERA.enclose(truth).replace(attributes={})


def fuse(solid: Scene, flat: Scene, settings=None) -> tuple[devkit.Boxes3D, devkit.Boxes2D]:
    """The tracks of two scenes of the same people."""
    tracker, solids, flats = OnlineTracker("fused", settings, camera=CAMERA), [], []
    for (boxes3d, _), (boxes2d, vectors) in zip(solid.frames(), flat.frames(), strict=False):
        solids.append(tracker.update(boxes3d, boxes2d, embeddings=vectors))
        flats.append(tracker.boxes2d())
    return devkit.Boxes3D.concatenate(solids), devkit.Boxes2D.concatenate(flats)


def score(scenes: list[Scene], results: list) -> devkit.Evaluation:
    """The corrected protocol's figures, for all the scenes together."""
    mode = "2d" if isinstance(results[0], devkit.Boxes2D) else "3d"
    truth = {str(at): scene.truth for at, scene in enumerate(scenes)}
    return devkit.evaluate(f"jrdb-track{mode}", truth, dict(zip(truth, results, strict=True)))
