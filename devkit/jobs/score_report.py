"""Writing scores as a web page, with pictures of the frames that went worst."""

import functools
import itertools
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from devkit._arguments import check_options
from devkit.datasets.dataset import Dataset
from devkit.datasets.discovery import open_dataset
from devkit.datasets.frame import Frame
from devkit.datasets.sequence import Sequence
from devkit.errors import InputError, NotAvailableError
from devkit.evaluation.evaluate import scorer_of
from devkit.evaluation.scores import Evaluation
from devkit.evaluation.verdicts import BENCHMARKS, Judge, Verdicts
from devkit.formats.predictions import with_export
from devkit.geometry.arrays import Ints
from devkit.io.output import head, replaceable, write_atomic
from devkit.viz.colours import ERRORS
from devkit.viz.report import MARK, render_report, worst_first
from devkit.viz.report_pictures import Picture

_PICTURES_PER_RUN = 4
_MOST_PICTURES = 16
_MOST_READINGS = 8  # Of one run in one sequence, unless there are more runs than that.


def write_report(
    evaluation: Evaluation,
    path: str | os.PathLike[str],
    *,
    truth: Any = None,
    results: Any = None,
    **options: Any,
) -> Path:
    """Write scores as one HTML page that needs no other file, and return its path.

    Args:
        evaluation: Of any benchmark.
        path: The file. Only an earlier report is replaced.
        truth: What `evaluate` was given. If it is a download with images,
        results: and these are given too, the page has pictures of the worst frames.
        **options: What else `evaluate` was given. Only `export` and `runner` are needed again.
    """
    file, benchmark = check_report_path(path), evaluation.benchmark
    check_options(options, scorer_of(benchmark), benchmark)
    if (truth is None) != (results is None):
        raise InputError("pictures need both truth and results; give both, or neither")
    try:
        pictures, about = _pictures(evaluation, truth, results, options)
    except NotAvailableError as error:  # Drawing may need a part that scoring does not.
        pictures, about = [], f"There are no pictures: {error}."
    write_atomic(file, render_report(evaluation, pictures, about))
    return file


def check_report_path(path: str | os.PathLike[str]) -> Path:
    """The path, if writing a report there would destroy nothing but an older report."""
    return replaceable(path, "a score report", lambda file: head(file).startswith(MARK))


def _pictures(
    evaluation: Evaluation, truth: Any, results: Any, options: Mapping[str, Any]
) -> tuple[list[Picture], str]:
    """The pictures by run, and a text about them. Only the worst sequences are read again."""
    if not any(evaluation.benchmark in choices for choices in BENCHMARKS.values()):
        return [], "This benchmark has no images."
    runs, scored = list(evaluation.runs)[:_MOST_PICTURES], _download(truth, evaluation)
    count = min(_PICTURES_PER_RUN, _MOST_PICTURES // len(runs))
    recorded = {
        one.name: one for one in ([scored] if isinstance(scored, Sequence) else scored or ())
    }
    worst = [name for name in worst_first(evaluation) if name in recorded]
    names = [name for name in worst if _cameras(recorded[name], evaluation)]
    if scored is None or not (names := names[: max(1, min(count, _MOST_READINGS // len(runs)))]):
        return [], "Pictures need the results, and a download with images as the truth."

    results = with_export(results, options.get("export"), names, "empty", options.get("runner"))
    judge, rules = _judge(evaluation, names, runs)
    judged = {(run, name): found for run, name, found in judge.verdicts(scored, results)}
    pictures = [
        _picture(run, recorded[name].frame(number), _cameras(recorded[name], evaluation), verdicts)
        for run, name in itertools.product(runs, names)
        if (verdicts := judged.get((run, name))) is not None
        for number in _worst_frames(
            verdicts, _pictured_frames(recorded[name], evaluation), count // len(names)
        )
    ]
    if not pictures:
        return [], "The worst sequences have no mistake in any frame that has an image."
    return pictures, f"The frames with the most mistakes in the worst sequences. {rules}"


def _download(truth: Any, evaluation: Evaluation) -> Dataset | Sequence | None:
    """The scored part of the truth, if that is a download."""
    if isinstance(truth, str | os.PathLike):
        try:
            truth = open_dataset(truth)
        except InputError:  # A folder or zip of labels.
            return None
    if isinstance(truth, Dataset):
        return truth.select(name for name in evaluation.sequences if name in truth)
    return truth if isinstance(truth, Sequence) else None


def _judge(evaluation: Evaluation, sequences: list[str], runs: list[str]) -> tuple[Judge, str]:
    """The judge, and its rules for the reader."""
    judge = functools.partial(Judge, evaluation.benchmark, sequences, runs, evaluation.settings)
    if evaluation.benchmark == "cdtb":
        rules = "A hit has an overlap of 0.5, at the threshold with the best F."
        return judge(lambda run, *_: evaluation.scores(run=run)["threshold"]), rules
    rules = "Boxes are matched under the corrected protocol, and those it ignores are not drawn."
    if "-det" not in evaluation.benchmark:
        return judge(), rules
    rules += " A sequence's surest detections are shown, as many as it has labels."
    return judge(lambda _, scores, labels: -np.sort(-scores)[:labels].max(initial=-np.inf)), rules


def _cameras(sequence: Sequence, evaluation: Evaluation) -> list[str]:
    """Those with images that the boxes can be drawn on: one that sees all round, or else any."""
    present = [str(part.sensor) for part in sequence.parts if part.kind == "image"]
    main = [sequence.main_camera] * (sequence.main_camera in present)
    if evaluation.benchmark.startswith("argoverse"):
        return present
    return main or present * evaluation.benchmark.endswith("3d")


def _pictured_frames(sequence: Sequence, evaluation: Evaluation) -> Ints:
    frames = [sequence.frames_with("image", name) for name in _cameras(sequence, evaluation)]
    return np.unique(np.concatenate(frames))


def _worst_frames(verdicts: Verdicts, frames: Ints, count: int) -> Iterator[int]:
    """The worst of each of `count` stretches of some frames, as neighbours would look alike."""
    mistakes = np.bincount(
        _mistakes(verdicts).require("frame"), minlength=frames.max(initial=0) + 1
    )
    for stretch in np.array_split(frames, count):
        if mistakes[stretch].any():
            yield int(stretch[mistakes[stretch].argmax()])


def _picture(run: str, frame: Frame, cameras: list[str], verdicts: Verdicts) -> Picture:
    """Through the camera that sees the most mistakes."""
    here = verdicts[verdicts.require("frame") == frame.number]

    def mistakes_seen(camera: str) -> int:
        _, in_view = frame.camera(camera).project(_mistakes(here).require("center"))
        return int(in_view.sum())

    cameras = [name for name in cameras if frame.has("image", name)]
    camera = max(cameras, key=mistakes_seen) if len(cameras) > 1 else cameras[0]
    return Picture.of(run, frame, camera, here)


def _mistakes(verdicts: Verdicts) -> Verdicts:
    return verdicts[np.isin(verdicts.attributes["verdict"], ERRORS)]
