"""One online tracker for people in 3D, in 2D, or in both."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from devkit._arguments import one_of
from devkit._compiled import compiled
from devkit.baselines.appearance import Gallery, unit_vectors
from devkit.baselines.matching import assign, pair_boxes
from devkit.baselines.motion import PEOPLE_2D, PEOPLE_3D, Dynamics, Motion
from devkit.errors import InputError
from devkit.geometry.arrays import Array, Floats, Ints, Mask
from devkit.geometry.boxes import SameBoxes
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.camera import Camera
from devkit.geometry.transform import Transform

Mode: TypeAlias = Literal["2d", "3d", "fused"]


@dataclass(frozen=True, kw_only=True)
class TrackerSettings:
    """The rules by which tracks are born, matched, shown and ended.

    Attributes:
        birth_score: A detection with a lower score may continue a track, but starts none.
        hits: Detections that a track needs before it is shown, except in the first frame.
        probation: Seconds without a detection that end a track before then,
        lifetime: and afterwards.
        coast: Seconds for which a track without a detection is shown where it is expected.
        min_iou: Of a detection with a track's widened prediction, if looks say nothing.
        appearance: The factor by which looks may raise or lower that IoU.
        in_2d: How boxes move in the image,
        in_3d: and in space.
    """

    birth_score: float = 0.4
    hits: int = 2
    probation: float = 0.15
    lifetime: float = 2.1
    coast: float = 0.1
    min_iou: float = 0.15
    appearance: float = 6.0
    in_2d: Dynamics = PEOPLE_2D
    in_3d: Dynamics = PEOPLE_3D

    def __post_init__(self) -> None:
        if not (0 < self.min_iou < 1 <= self.appearance and self.probation <= self.lifetime):
            raise InputError(
                "a tracker needs 0 < min_iou < 1, appearance ≥ 1 and probation ≤ lifetime"
            )


SETTINGS: dict[Mode, TrackerSettings] = {
    "2d": TrackerSettings(),
    "3d": TrackerSettings(lifetime=0.5, min_iou=0.03),
    "fused": TrackerSettings(min_iou=0.05, appearance=10.0),
}

_KINDS: dict[Mode, list[type]] = {"2d": [Boxes2D], "3d": [Boxes3D], "fused": [Boxes3D, Boxes2D]}
_PAIRING_BONUS = 0.3  # Added to the IoU in 2D of a track with the partner of its 3D box.
_TRACK = np.dtype([("id", int), ("hits", int), ("score", float), ("unseen", float)])


class OnlineTracker:
    """Gives ids to the detections of one class, frame by frame, without looking ahead.

    Args:
        mode: Whether it takes `Boxes2D`, `Boxes3D`, or the two together.
        settings: By default, `SETTINGS[mode]`.
        frame_rate: Frames a second.
        camera: For "fused", the camera of the 2D boxes.
    """

    def __init__(
        self,
        mode: Mode,
        settings: TrackerSettings | None = None,
        *,
        frame_rate: float = 15.0,
        camera: Camera | None = None,
    ) -> None:
        one_of(mode, SETTINGS, "mode")
        if mode == "fused" and camera is None:
            raise InputError('a fused tracker needs the camera, such as frame.camera("panorama")')
        if not frame_rate > 0:
            raise InputError(f"frame_rate must be positive, not {frame_rate}")
        self.mode, self.settings = mode, settings or SETTINGS[mode]
        self._frame_rate, self._camera = frame_rate, camera
        self._flat = Motion[Boxes2D](self.settings.in_2d)
        self._solid = Motion[Boxes3D](self.settings.in_3d)
        self._motions: list[Motion[Any]] = [self._solid] * (mode != "2d")
        self._motions += [self._flat] * (mode != "3d")
        self._tracks: Array = np.zeros(0, _TRACK)
        self._gallery, self._last_id = Gallery(), 0
        self._frame: int | None = None
        self._pose: Transform | None = None

    def update(
        self,
        detections: SameBoxes,
        boxes2d: Boxes2D | None = None,
        *,
        embeddings: ArrayLike | None = None,
        world_from_ego: Transform | None = None,
        frame: int | None = None,
    ) -> SameBoxes:
        """Take a frame's detections, and return the tracks to show for it.

        Args:
            detections: 2D boxes in "2d", otherwise 3D. Without scores, all are trusted.
            boxes2d: In "fused", the frame's 2D detections.
            embeddings: (N, D) a row for each 2D detection, or in "3d" for each 3D one.
            world_from_ego: The robot's pose; by default as in the frame before.
            frame: Its number; by default the next. Skipped frames count as time gone by.

        Returns:
            Filtered boxes with `frame`, `track_id` (from 1) and `score`. The attribute
            `source_row` is each one's row among the detections, or −1 for a prediction.
        """
        given: list[Any] = [detections] if boxes2d is None else [detections, boxes2d]
        self._check(given, frame)
        vectors = None if embeddings is None else unit_vectors(embeddings, len(given[-1]))
        vectors = vectors if vectors is not None and vectors.size else None
        is_first, seconds = self._frame is None, self._advance(frame)
        self._pose = world_from_ego or self._pose
        overlaps = [
            motion.predict(seconds, boxes, self._pose, len(self._tracks))
            for motion, boxes in zip(self._motions, given, strict=True)
        ]
        if self.mode == "fused":
            overlaps[1] = self._follow_pairs(given[0], given[1], overlaps[0], overlaps[1], vectors)
        source_row = self._follow(self._motions[-1], given[-1], overlaps[-1], vectors)
        if vectors is not None:
            self._gallery.learn(vectors, source_row)
        self._review(1 if is_first else self.settings.hits)
        return cast(SameBoxes, self._shown(self._motions[0]))

    def boxes2d(self) -> Boxes2D:
        """After a fused `update`, the tracks in the image, with the same ids."""
        if self.mode == "3d" or self._frame is None:
            raise InputError("the tracker has had no 2D boxes; call update() with some first")
        return self._shown(self._flat)

    def _check(self, given: list[object], frame: int | None) -> None:
        wanted = _KINDS[self.mode]
        if (found := list(map(type, given))) != wanted:
            names = (" and ".join(kind.__name__ for kind in kinds) for kinds in (wanted, found))
            raise InputError("a {} tracker takes {}, not {}".format(self.mode, *names))
        if frame is not None and self._frame is not None and frame <= self._frame:
            raise InputError(
                f"frame {frame} cannot follow frame {self._frame}; use a new tracker for each "
                "sequence"
            )

    def _advance(self, frame: int | None) -> float:
        """Move the clock, and say by how many seconds."""
        before = -1 if self._frame is None else self._frame
        self._frame = before + 1 if frame is None else frame
        seconds = (self._frame - before) / self._frame_rate
        self._tracks["unseen"] += seconds
        return seconds

    def _follow_pairs(
        self,
        boxes3d: Boxes3D,
        boxes2d: Boxes2D,
        overlap3d: Floats,
        overlap2d: Floats,
        vectors: Floats | None,
    ) -> Floats:
        """Match in 3D with the help of paired 2D boxes. Returns the overlaps to match in 2D by."""
        assert self._camera is not None
        partner = pair_boxes(self._camera, boxes3d, boxes2d)
        only_2d = np.delete(np.arange(len(self._tracks)), self._solid.track)
        overlap3d[only_2d] = _take(overlap2d[only_2d].T, partner).T
        borrowed = None if vectors is None else _take(vectors, partner)
        source_row = self._follow(self._solid, boxes3d, overlap3d, borrowed)
        overlap2d = np.pad(overlap2d, [(0, len(source_row) - len(overlap2d)), (0, 0)])
        expected = _take(partner, source_row, missing=-1)
        tracks = np.flatnonzero(expected >= 0)
        overlap2d[tracks, expected[tracks]] += _PAIRING_BONUS
        return overlap2d

    def _follow(
        self, motion: Motion[SameBoxes], boxes: SameBoxes, overlap: Floats, vectors: Floats | None
    ) -> Ints:
        """Match boxes to tracks, and start tracks for the rest. Returns each track's box or −1."""
        settings, (tracks, columns) = self.settings, np.array(overlap.nonzero())
        weight = np.log(overlap[tracks, columns] / settings.min_iou)
        if vectors is not None:
            weight += np.log(settings.appearance) * self._gallery.evidence(vectors, tracks, columns)
        score = np.ones(len(boxes)) if boxes.score is None else boxes.score
        source_row = assign(tracks, columns, weight, (len(overlap), len(boxes)))
        self._tracks, source_row = _record(self._tracks, source_row, score, settings.birth_score)
        motion.correct(source_row)
        return source_row

    def _review(self, hits: int) -> None:
        """Name the tracks that have enough hits, and end those that have been unseen too long."""
        rules = self.settings
        alive, self._last_id = _review(
            self._tracks, self._last_id, hits, rules.probation, rules.lifetime
        )
        if not alive.all() or self.mode == "fused":  # There, one kind of box may be long unseen.
            self._tracks = self._tracks[alive]
            self._gallery.keep(alive)
            for motion in self._motions:
                motion.keep(alive, rules.lifetime)

    def _shown(self, motion: Motion[SameBoxes]) -> SameBoxes:
        ids, score = self._tracks["id"][motion.track], self._tracks["score"][motion.track]
        rows = ((ids > 0) & (motion.unseen <= self.settings.coast)).nonzero()[0]
        frame = np.full(len(rows), self._frame)
        return motion.boxes(rows, frame=frame, track_id=ids[rows], score=score[rows])


@compiled
def _record(tracks: Array, matched: Ints, score: Floats, birth_score: float) -> tuple[Array, Ints]:
    """The tracks and each one's detection, after births and with the hits counted."""
    is_new = score >= birth_score
    is_new[matched[matched >= 0]] = False
    source_row = np.concatenate((matched, np.flatnonzero(is_new)))
    after = np.zeros(len(source_row), tracks.dtype)
    for row in range(len(after)):
        if row < len(tracks):
            after[row] = tracks[row]
        if source_row[row] >= 0:
            after[row]["hits"] += 1
            after[row]["unseen"], after[row]["score"] = 0.0, score[source_row[row]]
    return after, source_row


@compiled
def _review(
    tracks: Array, last_id: int, hits: int, probation: float, lifetime: float
) -> tuple[Mask, int]:
    alive = np.empty(len(tracks), np.bool_)
    for row, track in enumerate(tracks):
        if not track["id"] and track["hits"] >= hits:
            track["id"] = last_id = last_id + 1
        alive[row] = track["unseen"] <= (lifetime if track["id"] else probation)
    return alive, last_id


def _take(values: Array, rows: Ints, missing: int = 0) -> Array:
    """`values[rows]`, where row −1 is filled with `missing`."""
    return np.concatenate([values, np.full((1, *values.shape[1:]), missing, values.dtype)])[rows]
