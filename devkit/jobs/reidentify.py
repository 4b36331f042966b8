"""Giving people their old ids back in any tracker's results on JRDB."""

import functools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np
from typing_extensions import override

from devkit._arguments import one_of
from devkit.baselines.embeddings import NO_LOOKS, Embedder, Embeddings, colors
from devkit.baselines.ralo import RaloSettings, ralo
from devkit.baselines.recordings import ODOMETRY, find_run, poses, require_jrdb
from devkit.datasets.dataset import Dataset
from devkit.datasets.jrdb.boxes import PEDESTRIAN
from devkit.errors import InputError
from devkit.evaluation.jrdb.benchmarks import BENCHMARKS
from devkit.evaluation.jrdb.comparison import Objects
from devkit.evaluation.jrdb.reading import Reader
from devkit.evaluation.jrdb.runs import Results
from devkit.evaluation.jrdb.tracking import tracked
from devkit.formats.jrdb_text import TRACKING, tracking_file
from devkit.geometry.arrays import Ints
from devkit.geometry.boxes import AnyBoxes
from devkit.geometry.overlap import extent
from devkit.geometry.table import MOST_FRAMES
from devkit.io.journal import Files, Outcome, Output, Step, fingerprint
from devkit.io.rows import Rows
from devkit.io.runner import Runner
from devkit.io.tree import Folder
from devkit.jobs.report import Report


def reidentify(
    dataset: Dataset,
    results: Results,
    out: str | os.PathLike[str],
    *,
    mode: Literal["2d", "3d"] = "3d",
    embeddings: Embeddings = colors,
    settings: RaloSettings | None = None,
    runner: Runner | None = None,
) -> Report:
    """Apply `ralo` to a tracker's results, and write them to `out/<mode>/<sequence>.txt`.

    Args:
        dataset: The JRDB download, for its panoramas and odometry.
        results: One run, in any form that the tracking benchmarks take.
        out: A folder that `evaluate` and `submit` then take as it is.
        mode: Which boxes of the results are used.
        embeddings: A file has a row for each row of the results, in order of frame.
        settings: The pool time and the thresholds.
        runner: How to run the job.
    """
    require_jrdb(dataset)
    benchmark = BENCHMARKS["jrdb-track" + one_of(mode, ("2d", "3d"), "mode")]
    output, report = Output.at(out, "reidentify", dataset.folders), Report(Path(out))
    run = find_run(dataset, results, _TextKeeper(benchmark, are_labels=False))
    found = [one for one in dataset if one.name in run.sequences]
    chosen = [one for one in found if embeddings is not colors or one.part("image") in one.parts]
    report.left_out["sequences without results"] = len(dataset) - len(found)
    report.left_out["sequences without panoramas"] = len(found) - len(chosen)
    report.notes += [run.note] if run.note else []
    if not chosen:
        raise report.nothing_to_do("add the panoramas, or give --embeddings")

    def steps() -> Iterator[Step]:
        for sequence in chosen:
            boxes, _ = run.sequences[sequence.name](np.zeros(0, int), MOST_FRAMES)
            if len(boxes) and not extent(boxes).any():
                raise InputError(
                    f"{run.place} has no {mode.upper()} boxes for {sequence.name}; check --mode"
                )
            frames, embedder = np.unique(boxes.require("frame")), Embedder(sequence, embeddings)
            name = f"{mode}/{sequence.name}"
            yield Step(
                name,
                functools.partial(_write, name, boxes, embedder, settings),
                inputs=embedder.inputs(frames) + sequence.files_behind(ODOMETRY, frames),
                options=(settings, sequence.frame_rate, fingerprint(boxes), embedder.stamp()),
            )

    report.add(output.run(steps(), runner, title="Matching", total=len(chosen), unit="sequence"))
    return report


class _TextKeeper(Reader):
    """Keeps each row's place and text, so that nothing but its id need change."""

    @override
    def track_file(self, folder: Folder, name: str, frames: int = MOST_FRAMES) -> AnyBoxes:
        boxes = super().track_file(folder, name, frames)
        rows = Rows([name], [folder.read(name)], TRACKING)
        order = np.argsort(rows.values[:, 0], kind="stable")
        texts = [" ".join(rows.fields(row)) for row in order.tolist()]
        return boxes.with_attributes(place=order, text=np.array(texts, object))


def _write(
    name: str, boxes: Any, embedder: Embedder, settings: RaloSettings | None, files: Files
) -> Outcome:
    rows = np.flatnonzero(tracked(Objects(boxes)) & (extent(boxes) > 0))
    sequence, vectors, before = embedder.sequence, embedder(boxes, rows), boxes[rows]
    odometry = poses(sequence, np.unique(before.frame))
    after = ralo(before, vectors, settings, frame_rate=sequence.frame_rate, odometry=odometry)
    ids = boxes.track_id.copy()
    ids[rows] = after.track_id
    files.write(f"{name}.txt", _with_ids(boxes, ids))
    kept = len(np.unique(after.track_id))
    returns = len(np.unique(before.track_id)) - kept
    written = {"sequences": 1, "tracks": kept, "returns that took over an old id": returns}
    return Outcome(written, {NO_LOOKS: int(np.sum(~vectors.any(axis=1)))})


def _with_ids(boxes: AnyBoxes, ids: Ints) -> bytes:
    if "text" not in boxes.attributes:  # They came as JSON or as tables.
        category = PEDESTRIAN if boxes.category is None else boxes.category
        return tracking_file(boxes.replace(track_id=ids, category=category))
    order = np.argsort(boxes.attributes["place"])
    rows = (text.split(" ", 2) for text in boxes.attributes["text"][order])
    return "".join(
        f"{frame} {track} {rest}\n"
        for (frame, _, rest), track in zip(rows, ids[order].tolist(), strict=True)
    ).encode()
