"""Tracking the people in a JRDB download."""

import copy
import functools
import os
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np

from devkit._arguments import one_of
from devkit.baselines.embeddings import NO_LOOKS, Embedder, Embeddings, colors
from devkit.baselines.online import SETTINGS, Mode, OnlineTracker, TrackerSettings
from devkit.baselines.recordings import ODOMETRY, find_run, poses, require_jrdb
from devkit.datasets.dataset import Dataset
from devkit.datasets.jrdb.boxes import PEDESTRIAN
from devkit.datasets.parts import Annotated, Part
from devkit.datasets.sequence import Sequence
from devkit.evaluation.jrdb.benchmarks import BENCHMARKS
from devkit.evaluation.jrdb.comparison import Objects
from devkit.evaluation.jrdb.reading import Reader
from devkit.evaluation.jrdb.runs import Results, Run
from devkit.formats.jrdb_text import tracking_file
from devkit.geometry.arrays import Floats, Ints
from devkit.geometry.boxes import AnyBoxes
from devkit.geometry.camera import Camera
from devkit.geometry.overlap import extent
from devkit.geometry.rig import PANORAMA
from devkit.geometry.table import MOST_FRAMES
from devkit.io.journal import Files, Outcome, Output, Step, fingerprint
from devkit.io.runner import Runner
from devkit.jobs.report import Report

_SUPPLIED = {"3d": Part("detections3d"), "2d": Part("detections2d", PANORAMA)}


def track(
    dataset: Dataset,
    out: str | os.PathLike[str],
    *,
    mode: Mode = "3d",
    detections: Results | Mapping[str, Results] | None = None,
    embeddings: Embeddings | None = colors,
    settings: TrackerSettings | None = None,
    runner: Runner | None = None,
) -> Report:
    """Write `out/3d/<sequence>.txt` or `out/2d/<sequence>.txt`; for "fused", both.

    Args:
        dataset: A JRDB download. Its odometry is used if it has any.
        out: A folder that `evaluate` and `submit` then take as it is.
        mode: "2d", "3d" or "fused".
        detections: In place of the supplied ones: anything that the detection benchmarks take as
            results, or a mapping from "2d" or "3d" to that.
        embeddings: Of the 2D detections, or in "3d" of the 3D ones; None for no appearance. A file
            has a row for each detection, in order of frame. "3d" does not use `colors`.
        settings: In place of the mode's own.
        runner: How to run the job.
    """
    one_of(mode, SETTINGS, "mode")
    require_jrdb(dataset)
    output, report = Output.at(out, "track", dataset.folders), Report(Path(out))
    kinds = list(_SUPPLIED) if mode == "fused" else [mode]
    runs = {kind: _users_run(dataset, detections, kind) for kind in kinds}
    chosen = [one for one in dataset if all(_has(one, kind, runs[kind]) for kind in kinds)]
    needs = " and ".join(kinds).upper()
    report.left_out[f"sequences without {needs} detections"] = len(dataset) - len(chosen)
    if not chosen:
        raise report.nothing_to_do("add JRDB's detections/ folder, or give yours with --detections")
    embeddings = None if mode == "3d" and embeddings is colors else embeddings

    def steps() -> Iterator[Step]:
        for sequence in chosen:
            found = {kind: _detections(sequence, kind, run) for kind, run in runs.items()}
            embedder = None if embeddings is None else Embedder(sequence, embeddings)
            yield _Tracking(sequence, mode, settings or SETTINGS[mode], found, embedder).step()

    report.add(output.run(steps(), runner, title="Tracking", total=len(chosen), unit="sequence"))
    return report


def _users_run(dataset: Dataset, detections: Any, kind: str) -> Run | None:
    if isinstance(detections, Mapping) and detections and detections.keys() <= _SUPPLIED.keys():
        detections = detections.get(kind)
    reader = Reader(BENCHMARKS[f"jrdb-det{kind}"], are_labels=False)
    return None if detections is None else find_run(dataset, detections, reader)


def _has(sequence: Sequence, kind: str, run: Run | None) -> bool:
    return sequence.name in run.sequences if run else _SUPPLIED[kind] in sequence.parts


def _detections(sequence: Sequence, kind: str, run: Run | None) -> Annotated[AnyBoxes]:
    if run is None:  # A copy forgets them afterwards, which keeps memory flat.
        return cast(Annotated[AnyBoxes], copy.copy(sequence).annotated(_SUPPLIED[kind]))
    boxes, _ = run.sequences[sequence.name](frames := sequence.frame_numbers(), MOST_FRAMES)
    return Annotated(boxes, np.union1d(frames, boxes.require("frame")))


@dataclass(frozen=True)
class _Tracking:
    """The work on one sequence. `detections` are by kind, in the order that the tracker takes."""

    sequence: Sequence
    mode: Mode
    settings: TrackerSettings
    detections: dict[str, Annotated[AnyBoxes]]
    embedder: Embedder | None

    @property
    def frames(self) -> Ints:
        return functools.reduce(np.union1d, (one.frames for one in self.detections.values()))

    @property
    def camera(self) -> Camera | None:
        return self.sequence.rig.camera(PANORAMA) if self.mode == "fused" else None

    def step(self) -> Step:
        inputs = self.sequence.files_behind(ODOMETRY, self.frames)
        inputs += self.embedder.inputs(self.frames) if self.embedder else []
        options = self.mode, self.settings, self.camera, self.sequence.frame_rate
        sources = fingerprint(self.detections), self.embedder and self.embedder.stamp()
        return Step(self.sequence.name, self.write, inputs, (options, sources))

    def write(self, files: Files) -> Outcome:
        written, left_out, usable = Counter(sequences=1), Counter[str](), []
        for boxes, _ in self.detections.values():
            rows = np.flatnonzero(Objects(boxes).pedestrian & (extent(boxes) > 0))
            left_out["detections of another class or with no size"] += len(boxes) - len(rows)
            usable.append(boxes[rows])
        vectors = self.embedder(boxes, rows) if self.embedder else None
        if vectors is not None:
            left_out[NO_LOOKS] = int(np.sum(~vectors.any(axis=1)))
        by_kind = zip(*self._follow(usable, vectors), strict=True)
        for kind, tables in zip(self.detections, by_kind, strict=True):
            tracks = type(tables[0]).concatenate(tables).replace(category=PEDESTRIAN)
            files.write(f"{kind}/{self.sequence.name}.txt", tracking_file(tracks))
            written[f"tracks in {kind}/"] = len(np.unique(tracks.require("track_id")))
            written[f"boxes in {kind}/"] = len(tracks)
        return Outcome(written, left_out)

    def _follow(self, tables: list[Any], vectors: Floats | None) -> Iterator[list[Any]]:
        """Each frame's tracks of each kind. The vectors belong to the last table."""
        rate, odometry = self.sequence.frame_rate, poses(self.sequence, self.frames)
        tracker = OnlineTracker(self.mode, self.settings, frame_rate=rate, camera=self.camera)
        for frame in self.frames.tolist() or [0]:
            cuts = [slice(*table.frame.searchsorted([frame, frame + 1])) for table in tables]
            tracks = tracker.update(
                *(table[cut] for table, cut in zip(tables, cuts, strict=True)),
                embeddings=None if vectors is None else vectors[cuts[-1]],
                world_from_ego=odometry.get(frame),
                frame=frame,
            )
            yield [tracks, tracker.boxes2d()] if self.mode == "fused" else [tracks]
