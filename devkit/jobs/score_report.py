"""Writing scores as a web page, with pictures of the frames that went worst."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from devkit.datasets.dataset import Dataset
from devkit.datasets.discovery import open_dataset
from devkit.datasets.frame import Frame
from devkit.datasets.sequence import Sequence
from devkit.errors import InputError, NotAvailableError
from devkit.evaluation.evaluate import scorer_of
from devkit.evaluation.options import check_options
from devkit.evaluation.scores import Evaluation
from devkit.formats.predictions import with_export
from devkit.geometry.arrays import Ints
from devkit.io.output import write_atomic
from devkit.jobs.score_report_verdicts import JUDGES
from devkit.viz.report import MARK, render_report, worst_first
from devkit.viz.report_pictures import HITS, Picture, Verdicts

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
    page = render_report(evaluation, pictures, about)
    file.parent.mkdir(parents=True, exist_ok=True)
    write_atomic(file, page)
    return file


def check_report_path(path: str | os.PathLike[str]) -> Path:
    """The path, if writing a report there would destroy nothing but an older report."""
    file = Path(path).expanduser()
    if not (above := next(p for p in file.absolute().parents if p.exists())).is_dir():
        raise InputError(f"{file} cannot be written, as {above} is a file; choose another name")
    if file.exists() and not (file.is_file() and _beginning(file) in (b"", MARK)):
        raise InputError(f"{file} exists and is not a score report; choose another name")
    return file


def _beginning(file: Path) -> bytes:
    with file.open("rb") as opened:
        return opened.read(len(MARK))


def _pictures(
    evaluation: Evaluation, truth: Any, results: Any, options: Mapping[str, Any]
) -> tuple[list[Picture], str]:
    """The pictures by run, and a text about them. Only the worst sequences are read again."""
    if evaluation.benchmark not in JUDGES:
        return [], "This benchmark has no images."
    runs, recorded = list(evaluation.runs)[:_MOST_PICTURES], _sequences(truth)
    count = min(_PICTURES_PER_RUN, _MOST_PICTURES // len(runs))
    found = (recorded[name] for name in worst_first(evaluation) if name in recorded)
    with_images = [one for one in found if _cameras(one, evaluation)]
    if not (sequences := with_images[: max(1, min(count, _MOST_READINGS // len(runs)))]):
        return [], "Pictures need the results, and a download with images as the truth."

    names, judge = [one.name for one in sequences], JUDGES[evaluation.benchmark]
    results = with_export(results, options.get("export"), names, "empty", options.get("runner"))
    pictures = [
        _picture(run, sequence.frame(number), _cameras(sequence, evaluation), verdicts)
        for run, sequence, verdicts in judge.verdicts(evaluation, runs, sequences, results)
        for number in _worst_frames(
            verdicts, _pictured_frames(sequence, evaluation), count // len(sequences)
        )
    ]
    if not pictures:
        return [], "The worst sequences have no mistake in any frame that has an image."
    about = f"The frames with the most mistakes in the worst sequences. {judge.rules}"
    return sorted(pictures, key=lambda picture: runs.index(picture.run)), about


def _sequences(truth: Any) -> dict[str, Sequence]:
    """Those of the truth by name, if it is a download."""
    if isinstance(truth, str | os.PathLike):
        try:
            truth = open_dataset(truth)
        except InputError:  # A folder or zip of labels.
            return {}
    sequences = truth if isinstance(truth, Dataset) else [truth] * isinstance(truth, Sequence)
    return {sequence.name: sequence for sequence in sequences}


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
    wrong = [boxes.require("frame") for verdict, boxes in verdicts.items() if verdict != HITS]
    mistakes = np.bincount(np.concatenate(wrong), minlength=frames.max(initial=0) + 1)
    for stretch in np.array_split(frames, count):
        if mistakes[stretch].any():
            yield int(stretch[mistakes[stretch].argmax()])


def _picture(run: str, frame: Frame, cameras: list[str], verdicts: Verdicts) -> Picture:
    """Through the camera that sees the most mistakes."""
    here = {key: boxes[boxes.require("frame") == frame.number] for key, boxes in verdicts.items()}

    def mistakes_seen(camera: str) -> int:
        centres = [boxes.require("center") for verdict, boxes in here.items() if verdict != HITS]
        _, in_view = frame.camera(camera).project(np.concatenate(centres))
        return int(in_view.sum())

    cameras = [name for name in cameras if frame.has("image", name)]
    camera = max(cameras, key=mistakes_seen) if len(cameras) > 1 else cameras[0]
    return Picture.of(run, frame, camera, here)
