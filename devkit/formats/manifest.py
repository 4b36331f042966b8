"""An export's manifest: what leads from its samples back to sequences, frames and the ego frame."""

import os
import re
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from devkit.errors import InputError
from devkit.geometry.arrays import Ints, ranges
from devkit.geometry.table import MOST_FRAMES
from devkit.io.calibration import RigRecord
from devkit.io.documents import Document

FILE_NAME = "manifest.json"
VERSION = 1


class Clip(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The frames of one sequence in an export; in a format of images, those of one camera.

    Attributes:
        sequence: Its name in the dataset.
        split: Its split.
        release: The dataset's release, where that is known to affect frame numbers.
        id: A number for the sequence and camera that is the same in every export.
        cameras: Those that have samples.
        size: Width and height of a single camera's images.
        runs: The first and the past-the-last number of each stretch of frames.
        labelled: Whether the samples have labels.
        first_sample: Where a format numbers samples, the first one's; then by frame and camera.
        rig: Its place in `Manifest.rigs`, if the way back needs one.
        motion: By camera, 12 numbers for each frame: the rows of the matrix from the frame's ego
            frame to that at the image's time. Empty where the two are one.
        finished: Whether all of its files were written.
        summary: What the format's lists and configs need to know of the labels.
    """

    sequence: str
    split: str
    release: str | None = None
    id: int
    cameras: tuple[str, ...] = ()
    size: tuple[int, int] = (0, 0)
    runs: list[tuple[int, int]]
    labelled: bool = True
    first_sample: int = 0
    rig: int | None = None
    motion: dict[str, list[list[float]]] = {}
    finished: bool = True
    summary: dict[str, Any] = {}

    def __post_init__(self) -> None:
        ends = [0, *(end for run in self.runs for end in run), MOST_FRAMES]
        if not self.runs or ends != sorted(ends):
            raise ValueError(f"the frames of {self.sequence} must rise from 0 to {MOST_FRAMES:,}")

    @property
    def frames(self) -> Ints:
        """Sorted frame numbers."""
        starts, stops = np.array(self.runs).T
        return ranges(starts, stops - starts)[1]

    def name(self, camera: str | None = None) -> str:
        """For files and lists: the sequence and a camera."""
        return plain_name(f"{self.sequence}_{camera}" if camera else self.sequence)


class Manifest(msgspec.Struct, frozen=True, kw_only=True):
    """What an export holds.

    Attributes:
        format: As in `devkit export`.
        dataset: Its name.
        categories: Class names, in the order in which the export numbers them.
        options: Those of the export.
        clips: By split, and then by sequence.
        rigs: The distinct calibrations.
    """

    version: int = VERSION
    format: str
    dataset: str
    categories: tuple[str, ...]
    options: dict[str, Any]
    clips: list[Clip]
    rigs: list[RigRecord] = []

    def __post_init__(self) -> None:
        if any(clip.rig is not None and not 0 <= clip.rig < len(self.rigs) for clip in self.clips):
            raise ValueError("a clip names a rig that is not among the rigs")

    def encode(self) -> bytes:
        """The file's contents."""
        return msgspec.json.encode(self) + b"\n"

    @classmethod
    def read(cls, export: str | os.PathLike[str]) -> "Manifest":
        """From an export's folder, or the file itself."""
        path = Path(export).expanduser()
        if path.is_dir() and not (path := path / FILE_NAME).exists():
            raise InputError(f"{path} is missing; name a folder that `devkit export` finished")
        document = Document.read(path)
        if (version := document.json(_Versioned).version) > VERSION:
            raise InputError(f"{path} has version {version}; upgrade jrdb-devkit to read it")
        return document.json(cls)


class _Versioned(msgspec.Struct):
    version: int


def find_export(predictions: Path) -> Path | None:
    """The export that a path lies in, if any."""
    for folder in [predictions, *predictions.absolute().parents][:6]:
        if (path := folder / FILE_NAME).is_file():
            with path.open("rb") as file:  # Other tools have manifests too.
                return folder if re.match(rb'\W*version\W+\d+\W+format"', file.read(99)) else None
    return None


def plain_name(name: str) -> str:
    """Without the spaces and punctuation that would break a list of names."""
    return re.sub(r"[^\w-]", "_", name)


def as_runs(frames: Ints) -> list[tuple[int, int]]:
    """`Clip.runs` from sorted frame numbers."""
    stretches = np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1)
    return [(int(stretch[0]), int(stretch[-1]) + 1) for stretch in stretches]
