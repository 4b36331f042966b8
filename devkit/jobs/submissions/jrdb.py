"""Checking results and packing them for JRDB's leaderboard."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np

from devkit._cores import in_threads
from devkit.datasets.dataset import Dataset
from devkit.datasets.jrdb.boxes import PEDESTRIAN
from devkit.datasets.jrdb.catalogue import CATALOGUE, benchmark_number
from devkit.errors import DevkitError, InputError
from devkit.evaluation.jrdb.benchmarks import BENCHMARKS
from devkit.evaluation.jrdb.comparison import Objects
from devkit.evaluation.jrdb.reading import Reader
from devkit.evaluation.jrdb.runs import Results, Run, RunFinder
from devkit.evaluation.jrdb.tracking import tracked
from devkit.evaluation.jrdb.truth import Labels
from devkit.formats import jrdb_text
from devkit.formats.jrdb_text import Sizes
from devkit.formats.predictions import Predictions
from devkit.geometry.arrays import Ints, wrap_angle
from devkit.geometry.boxes import AnyBoxes
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.tracks import track_numbers
from devkit.jobs.report import Report
from devkit.jobs.submissions.package import only_run, pack, package_path
from devkit.panorama.windows import EDGE

_UNCONFIRMED = """\
The layout follows the public scorers and participants' scripts, and was not tried on the server.
Unconfirmed: {}; any limit on size or attempts."""


def submit_jrdb(
    benchmark: str,
    dataset: Dataset,
    results: Results,
    out: str | os.PathLike[str],
    *,
    release: Literal["2019", "2022"] | None = None,
    partial: bool = False,
    result_sizes: Sizes = "current",
    server_sizes: Sizes = "current",
) -> Report:
    """See `submit`."""
    task = BENCHMARKS[benchmark]
    path = package_path(out, f"{benchmark}.zip", dataset.folders)
    frames = {sequence.name: sequence.frame_numbers() for sequence in dataset}
    if (gap := _first_gap(frames)) and not partial:
        raise InputError(
            f"the leaderboard needs the whole test split, but {gap}. --partial packs it anyway"
        )
    settled = _settle_release(release, dataset, results)
    expected = [Labels(name) for name in frames]
    reader = Reader(task, False, result_sizes)
    finder = RunFinder(reader, expected, lenient=False, exact=True)
    run = only_run({one.place: one for one in finder.find(results)})

    for name, numbers in frames.items():
        if isinstance(results, Predictions) and len(np.setdiff1d(numbers, results.frames[name])):
            raise InputError(f"the export lacks frames of {name}; export the whole download")
    loaded = in_threads(lambda name: _load(run, name, frames[name]), list(frames))
    report, tables = Report(path), {}
    for name, numbers in frames.items():
        tables[name] = _usable(loaded.pop(0), task.tracking, report)
        report.written.update(sequences=1, frames=len(numbers), boxes=len(tables[name]))
    if not report.written["boxes"]:
        raise InputError(f"{run.place} has no pedestrian with a box for {benchmark}")

    def members() -> Iterator[tuple[str, bytes]]:
        for name, boxes in tables.items():
            if task.tracking:
                stem = benchmark_number(name) or name
                yield f"CIWT/data/{stem}.txt", jrdb_text.tracking_file(boxes, server_sizes)
                continue
            texts = jrdb_text.detection_files([boxes], frames[name], server_sizes)
            folder = name if task.in_3d else f"{name}/image_stitched"
            yield from zip(
                (f"{folder}/{n:06d}.txt" for n in frames[name].tolist()), texts, strict=True
            )

    def read_back(packed: Path) -> None:
        finder = RunFinder(Reader(task, False, server_sizes), expected, lenient=False, exact=True)
        (back,) = finder.find(packed)

        def check(name: str) -> None:
            if not _agree(tables[name], _load(back, name, frames[name]), task.tracking):
                raise DevkitError(f"{name} did not come back from the zip as it went in")

        in_threads(check, list(tables))

    pack(path, members(), {"benchmark": benchmark, "release": settled}, read_back)
    doubts = (
        ["the folder name CIWT"] if task.tracking else ["folders at the zip's top; empty files"]
    )
    doubts += ["the order of length and width (--server-sizes legacy swaps them)"] * task.in_3d
    report.notes += [f"Packed for the {settled} leaderboard, and read back whole.", run.note]
    report.notes += [f"The leaderboard will not take it: {gap}."] * bool(gap)
    report.notes = [*filter(None, report.notes), _UNCONFIRMED.format("; ".join(doubts))]
    return report


def _first_gap(frames: dict[str, Ints]) -> str:
    """How these sequences differ from the official test split; "" if they do not."""
    official = {name: entry.frames for name, entry in CATALOGUE.items() if entry.split == "test"}
    if absent := [name for name in official if name not in frames]:
        return f"the download lacks {len(absent)} of its sequences, such as {absent[0]}"
    for name, numbers in frames.items():
        if not np.array_equal(numbers, np.arange(official.get(name, 0))):
            return f"{name} has {len(numbers):,} frames, not {official.get(name, 0):,}"
    return ""


def _settle_release(asked: str | None, dataset: Dataset, results: Results) -> str:
    evidence = {f"--release is {asked}": asked}
    evidence |= {f"the download is of {one.release}": one.release for one in dataset}
    if isinstance(results, Predictions):
        evidence |= {f"the export was of {one}": one for one in results.releases.values()}
    known = {release: reason for reason, release in evidence.items() if release}
    if len(known) > 1:
        raise InputError(
            f"{', but '.join(known.values())}. The releases number their frames differently and "
            "have separate leaderboards; keep to one"
        )
    if not known:
        raise InputError("the download does not show its release; add --release 2019 or 2022")
    return next(iter(known))


def _load(run: Run, name: str, frames: Ints) -> AnyBoxes:
    boxes, _ = run.sequences[name](frames, int(frames[-1]) + 1)
    return boxes[np.isin(boxes.require("frame"), frames)]


def _usable(boxes: AnyBoxes, tracking: bool, report: Report) -> AnyBoxes:
    """Only what the server scores, in the form that suits its scorer best."""
    objects = Objects(boxes)
    keep = (tracked(objects) if tracking else objects.pedestrian) & ~objects.placeholder
    unusable = "rows that are not a pedestrian with a box, or a track's with no id"
    report.left_out[unusable] += int(np.sum(~keep))
    boxes = boxes[keep].replace(category=PEDESTRIAN, attributes={})
    if tracking and boxes.require("track_id").max(initial=0) > 10**6:  # Its memory grows with ids.
        boxes = boxes.replace(track_id=track_numbers(boxes))
    if not isinstance(boxes, Boxes2D):
        return boxes
    # It does not wrap, and its labels start inside the image. A box that starts a hair to the left
    # of it is more likely to have its label there than on the far side.
    is_near = (boxes.xyxy[:, :1] < 0) & (boxes.xyxy[:, :1] > -EDGE)
    return boxes.replace(xyxy=np.where(is_near, boxes.xyxy, boxes.wrapped().xyxy))


def _agree(sent: AnyBoxes, back: AnyBoxes, tracking: bool) -> bool:
    if len(sent) != len(back) or not len(sent):
        return len(sent) == len(back)
    shape = ["xyxy"] if isinstance(sent, Boxes2D) else ["center", "size", "yaw"]
    names = ["frame", "track_id" if tracking else "score", *shape]
    gaps = {name: sent.require(name) - back.require(name) for name in names}
    return all(
        np.abs(wrap_angle(gap) if name == "yaw" else gap).max() < 1e-5 for name, gap in gaps.items()
    )
