"""What the trackers take from a recording: a user's boxes for it, and the robot's poses."""

import numpy as np

from devkit.datasets.dataset import Dataset
from devkit.datasets.parts import Part
from devkit.datasets.sequence import Sequence
from devkit.errors import InputError
from devkit.evaluation.jrdb.reading import Reader
from devkit.evaluation.jrdb.runs import Results, Run, RunFinder
from devkit.evaluation.jrdb.truth import Labels
from devkit.geometry.arrays import Ints
from devkit.geometry.transform import Transform
from devkit.io.text import some_of

ODOMETRY = Part("odometry")


def require_jrdb(dataset: Dataset) -> None:
    """Refuse any other dataset."""
    if dataset.name != "JRDB":
        raise InputError(f"this is for the people of JRDB, and cannot run on {dataset.name}")


def find_run(dataset: Dataset, results: Results, reader: Reader) -> Run:
    """One method's boxes for some of a dataset's sequences, in any form that `eval` takes."""
    runs = RunFinder(reader, [Labels(name) for name in dataset.sequences], True).find(results)
    if len(runs) > 1:
        raise InputError(f"there are several runs; name one of {some_of([r.place for r in runs])}")
    return runs[0]


def poses(sequence: Sequence, frames: Ints) -> dict[int, Transform]:
    """`world_from_ego` for each frame, or nothing without odometry. In a gap the robot stands."""
    known = sequence.odometry() if ODOMETRY in sequence.parts else {}
    if not known:
        return {}
    numbers = np.array(sorted(known))
    latest = numbers[(np.searchsorted(numbers, frames, side="right") - 1).clip(0)]
    return {frame: known[at] for frame, at in zip(frames.tolist(), latest.tolist(), strict=True)}
