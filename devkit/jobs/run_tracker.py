"""Taking a user's tracker through the long-term protocol."""

import functools
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from devkit.datasets.cdtb.lines import Regions
from devkit.datasets.cdtb.sequence import BOXES, DEPTHS, IMAGES, CDTBSequence, cdtb_sequences
from devkit.datasets.dataset import Dataset
from devkit.errors import DevkitError, InputError, NotAvailableError
from devkit.formats.vot import Trajectory, encode_results
from devkit.geometry.arrays import Floats, Image
from devkit.io.journal import Files, Outcome, Output, Step
from devkit.io.runner import Runner
from devkit.jobs.report import Report


class Tracker(Protocol):
    """What `run_tracker` calls. Any object with these two methods will do.

    `image` is (H, W, 3) uint8 RGB. `depth` is (H, W) float32 metres with NaN where unknown, or None
    in a sequence without depth. A box is (4,) x, y, width and height in pixels.
    """

    def initialize(self, image: Image, depth: Floats | None, xywh: Floats, /) -> object:
        """Learn the target from the first frame."""

    def update(self, image: Image, depth: Floats | None, /) -> tuple[ArrayLike | None, float]:
        """The box in the next frame, or None, and the confidence that it is the target."""


def run_tracker(
    make_tracker: Callable[[], Tracker],
    dataset: Dataset,
    out: str | os.PathLike[str],
    *,
    version: str = "",
    runner: Runner | None = None,
) -> Report:
    """Start a tracker on each sequence's first frame, and let it run to the end without a reset.

    Args:
        make_tracker: Makes a new tracker for each sequence; its class, for instance.
        dataset: Sequences in the VOT layout.
        out: This tracker's folder, which in a VOT workspace is `results/<tracker>`.
        version: A sequence that was finished under the same version is not run again, so change
            it whenever the tracker changes.
        runner: How to run the job. By default, one sequence at a time.
    """
    output, report = Output.at(out, "tracker", dataset.folders), Report(Path(out))
    steps = [
        Step(
            sequence.name,
            functools.partial(_track, make_tracker, sequence),
            inputs=_inputs(sequence),
            options=version,
            size=sequence.length(),
        )
        for sequence in cdtb_sequences(dataset)
    ]
    total = sum(step.size for step in steps)
    report.add(output.run(steps, runner or Runner(workers=1), title="Tracking", total=total))
    if report.steps_kept:
        report.notes.append("If the tracker has changed since, give another version.")
    return report


def _inputs(sequence: CDTBSequence) -> list[Path]:
    """The files that a run reads. What it would miss is reported now, not hours into the job."""
    if np.isnan(sequence.target()[0, 0]):
        raise InputError(f"{sequence.source(BOXES)}, line 1: a tracker needs a box to start from")
    frames = np.arange(sequence.length()) + 1
    channels = [IMAGES, DEPTHS] if DEPTHS in sequence.parts else [IMAGES]
    for part in channels:
        if len(missing := np.setdiff1d(frames, sequence.frames_with(*part))):
            raise NotAvailableError(
                f"{sequence.source(part)} lacks frame {missing[0]} of {len(frames):,}; "
                "download the sequence again"
            )
    return [path for part in (BOXES, *channels) for path in sequence.files_behind(part, frames)]


def _track(make_tracker: Callable[[], Tracker], sequence: CDTBSequence, files: Files) -> Outcome:
    length = sequence.length()
    xywh, confidence, seconds = np.full((length, 4), np.nan), np.zeros(length), np.zeros(length)
    for row in range(length):
        frame = sequence.frame(row + 1)
        image, depth = frame.image(), frame.depth() if DEPTHS in sequence.parts else None
        start = time.perf_counter()
        try:
            if row == 0:
                tracker = make_tracker()
                tracker.initialize(image, depth, sequence.target()[0])
            else:
                xywh[row], confidence[row] = _checked(tracker.update(image, depth))
        except Exception as error:
            raise DevkitError(
                f"the tracker failed on {frame} with {error!r}; finished sequences are kept"
            ) from error
        seconds[row] = time.perf_counter() - start
    trajectory = Trajectory(
        Regions.checked(xywh, f"the results of {sequence.name}, frame"), confidence
    )
    for name, data in encode_results(sequence.name, trajectory, seconds).items():
        files.write(name, data)
    return Outcome({"sequences": 1, "frames": length})


def _checked(answer: Any) -> tuple[Floats, float]:
    match answer:
        case (None, confidence):
            return np.full(4, np.nan), float(confidence)
        case (box, confidence) if np.shape(box) == (4,):
            return np.asarray(box, np.float64), float(confidence)
    raise InputError(f"update must return (xywh or None, confidence), not {answer}")
