"""Finding the results to score: one run or several, in folders, zips or memory."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from devkit.datasets.jrdb.catalogue import benchmark_number
from devkit.datasets.jrdb.layout import frame_files
from devkit.errors import MISSING_REMEDY, InputError
from devkit.evaluation.jrdb.reading import InMemory, Reader
from devkit.evaluation.jrdb.truth import Labels
from devkit.evaluation.options import by_sequence
from devkit.formats.manifest import plain_name
from devkit.formats.predictions import Predictions
from devkit.geometry.arrays import Ints
from devkit.geometry.boxes import AnyBoxes
from devkit.io.text import some_of
from devkit.io.tree import Folder

Results: TypeAlias = str | os.PathLike[str] | InMemory | Mapping[str, InMemory]

Load: TypeAlias = Callable[[Ints, int], tuple[AnyBoxes, int]]
"""From the frames to score and the sequence's length, to results and how many frames lack any."""

_PLAIN_NAMES = (
    "data",
    "detections",
    "detections_2d_stitched",
    "detections_3d",
    "label_02",
    "2d",
    "3d",
)


@dataclass(frozen=True)
class Run:
    """One method's results.

    Attributes:
        name: From its folder.
        place: Where it is, for messages.
        sequences: How to load each sequence that it has, by the truth's name.
        note: What had to be assumed, if anything.
    """

    name: str
    place: str
    sequences: Mapping[str, Load]
    note: str = ""


@dataclass(frozen=True)
class RunFinder:
    """Finds the runs for some sequences of the truth.

    With `lenient`, any part may be missing. With `exact`, no frame may lie past a sequence's end.
    """

    reader: Reader
    truth: list[Labels]
    lenient: bool
    exact: bool = False

    def find(self, results: Results) -> list[Run]:
        """Every run at or below a path, or the one run in memory."""
        if isinstance(results, str | os.PathLike):
            runs = self._on_disk(Folder.open(results))
        else:
            if isinstance(results, Predictions) and self.reader.benchmark.tracking:
                results.require_ids()
            tables = by_sequence(results, self.truth[0].name)
            loads = {
                labels.name: partial(self._from_memory, tables[name], name)
                for labels in self.truth
                for name in tables.keys() & {labels.name, labels.recording}
            }
            runs = [Run("results", "the results", loads)]
        for run in runs:
            missing = [labels for labels in self.truth if labels.name not in run.sequences]
            if missing and not (self.lenient and run.sequences):
                names = some_of([self._expected_name(labels) for labels in missing])
                raise InputError(
                    f"{run.place}: {len(missing)} of {len(self.truth)} sequences missing: "
                    f"{names}. --split or --sequence scores a "
                    f"subset, and {MISSING_REMEDY}"
                )
        return runs

    def _expected_name(self, labels: Labels) -> str:
        number = benchmark_number(labels.name) if self.reader.benchmark.tracking else None
        return f"{labels.name} ({number}.txt)" if number else labels.name

    def _on_disk(self, top: Folder) -> list[Run]:
        found = [run for _, run in top.search(partial(self._run_in, top)) if run]
        if not found:
            first, benchmark = self.truth[0].name, self.reader.benchmark
            text = f"{first}/{'' if benchmark.in_3d else 'image_stitched/'}000000.txt"
            text = f"{benchmark_number(first) or first}.txt" if benchmark.tracking else text
            if other := [name for name in top.folders if benchmark.is_other_modality([name])]:
                raise InputError(
                    f"{top.path} holds {other[0]}/, but no results for {benchmark.name}; name the "
                    f"benchmark {benchmark.name[:-2]}{'2d' if benchmark.in_3d else '3d'}"
                )
            raise InputError(
                f"{top.path} holds no results: expected {text} or {first}.json in it or below. "
                "For predictions in an export's format, name that export with --export"
            )
        if len({run.name for run in found}) < len(found):
            return [replace(run, name=os.path.relpath(run.place, top.path)) for run in found]
        return found

    def _run_in(self, top: Folder, folder: Folder) -> Run | None:
        below = folder.path.relative_to(top.path).parts
        is_no_run = any(part.startswith(("labels_", "timestamps", "odometry")) for part in below)
        if is_no_run or self.reader.benchmark.is_other_modality(below):
            return None
        if self.reader.benchmark.tracking:
            loads, note = self._track_files(folder)
        else:
            loads, note = self._frame_folders(folder), ""
        for labels in self.truth:
            name = f"{labels.recording or labels.name}.json"
            if name in folder.files and labels.name not in loads:
                loads[labels.name] = partial(self._from_json, folder, name)
        return Run(_run_name(top.path, below), str(folder.path), loads, note) if loads else None

    def _track_files(self, folder: Folder) -> tuple[dict[str, Load], str]:
        """Files bear the truth's name, the sequence's name, or its official number."""
        files = {name[:-4]: name for name in folder.files if name.lower().endswith(".txt")}
        stems, note = {}, ""
        for labels in self.truth:
            name = labels.name
            spellings = name, labels.recording, benchmark_number(name), plain_name(name)
            if stem := next((one for one in spellings if one in files), None):
                stems[labels.name] = stem
        if len(set(stems.values())) < len(stems):
            raise InputError(
                f"{folder.path}: train and test sequences share numbers; pick one with --split"
            )
        # The official converter numbers whatever sequences it is given.
        positions = [f"{place:04d}" for place in range(len(self.truth))]
        is_renumbered = sorted(filter(str.isdecimal, files)) == positions
        if is_renumbered and len(stems) < len(self.truth) and not self.truth[0].name.isdecimal():
            stems = {labels.name: stem for labels, stem in zip(self.truth, positions, strict=True)}
            note = f"{folder.path}: the files were taken to number the scored sequences by name."
        loads = {
            name: partial(self._from_track_file, folder, files[stem])
            for name, stem in stems.items()
        }
        return dict(loads), note

    def _frame_folders(self, folder: Folder) -> dict[str, Load]:
        loads: dict[str, Load] = {}
        for name in {labels.name for labels in self.truth}.intersection(folder.folders):
            frames = folder / name
            if "image_stitched" in frames.folders and not self.reader.benchmark.in_3d:
                frames /= "image_stitched"
            if any(file.lower().endswith(".txt") for file in frames.files):
                loads[name] = partial(self._from_frame_files, frames)
        return loads

    def _from_frame_files(self, folder: Folder, frames: Ints, length: int) -> tuple[AnyBoxes, int]:
        files = frame_files(folder.path, folder.files, (".txt",))
        if self.exact and max(files, default=0) >= length:
            raise InputError(
                f"{folder.path} goes on to frame {max(files)}, but the sequence ends at "
                f"{length - 1}; are the frames counted from 1, or of another release?"
            )
        missing = self._count_missing(frames, list(files), lambda n: f"{folder.path}/{n:06d}.txt")
        wanted = {frame: files[frame] for frame in frames.tolist() if frame in files}
        return self.reader.frame_files(folder, wanted), missing

    def _from_track_file(
        self, folder: Folder, name: str, _frames: Ints, length: int
    ) -> tuple[AnyBoxes, int]:
        return self.reader.track_file(folder, name, length), 0

    def _from_json(
        self, folder: Folder, name: str, frames: Ints, length: int
    ) -> tuple[AnyBoxes, int]:
        boxes, covered = self.reader.json_file(folder, name, length)
        return boxes, self._count_missing(
            frames, covered, lambda n: f"{folder.path / name}: frame {n}"
        )

    def _from_memory(
        self, given: InMemory, name: str, frames: Ints, length: int
    ) -> tuple[AnyBoxes, int]:
        boxes, covered = self.reader.in_memory(given, f"the results of {name}", length)
        if isinstance(given, AnyBoxes):  # It says nothing of the frames in which it is empty.
            if given.frame is None and len(given) and len(frames) > 1:
                raise InputError(f"the results of {name} need a frame column")
            return boxes, 0
        return boxes, self._count_missing(
            frames, covered, lambda n: f"the results of {name}: frame {n}"
        )

    def _count_missing(
        self, frames: Ints, covered: ArrayLike, describe: Callable[[int], str]
    ) -> int:
        missing = np.setdiff1d(frames, covered)
        if len(missing) and not self.lenient:
            others = f", as are {len(missing) - 1:,} more" if len(missing) > 1 else ""
            hint = "frames count from 0, and " if missing[0] == 0 else ""
            raise InputError(
                f"{describe(missing[0])} is missing{others}; {hint}a frame with no results "
                f"needs an empty entry. {MISSING_REMEDY}"
            )
        return len(missing)


def _run_name(top: Path, below: tuple[str, ...]) -> str:
    """The path below the top, or else the top's own name, without the names that every run has."""
    parts = [part for part in below if part not in _PLAIN_NAMES]
    if not parts:
        parts = [part for part in top.resolve().parts if part not in _PLAIN_NAMES][-1:]
    return "/".join(part.removesuffix(".zip") for part in parts)
