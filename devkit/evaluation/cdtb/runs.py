"""Finding the trackers to score: one or several, in folders, zips or memory."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from devkit.datasets.cdtb.lines import Regions
from devkit.errors import InputError
from devkit.formats.vot import EXPERIMENT, ResultFile, Trajectory
from devkit.geometry.boxes2d import Boxes2D
from devkit.io.text import some_of
from devkit.io.tree import Folder

Results: TypeAlias = str | os.PathLike[str] | Boxes2D | Mapping[str, Boxes2D]

Load: TypeAlias = Callable[[int, float | None], Trajectory]
"""From a sequence's length and the confidence of boxes that have none."""

_EXPERIMENTS = EXPERIMENT, "unsupervised", "longterm", "baseline"


class Run(NamedTuple):
    """One tracker: where its results are, for messages, and how to load each sequence."""

    place: str
    sequences: Mapping[str, Load]


def find_runs(results: Results, sequences: list[str]) -> dict[str, Run]:
    """Every run at or below a path, or the one in memory, by name. Each has all the sequences."""
    if isinstance(results, str | os.PathLike):
        runs = _on_disk(Folder.open(results), sequences)
    else:
        tables = results if isinstance(results, Mapping) else {sequences[0]: results}
        loads = {name: partial(_from_table, table, name) for name, table in tables.items()}
        runs = {"results": Run("the results", loads)}
    for run in runs.values():
        if missing := [name for name in sequences if name not in run.sequences]:
            raise InputError(
                f"{run.place}: {len(missing)} of {len(sequences)} sequences missing: "
                f"{some_of(missing)}. Run the tracker on "
                "them, or score a subset with --sequence"
            )
    return runs


def _on_disk(top: Folder, sequences: list[str]) -> dict[str, Run]:
    def look(folder: Folder) -> dict[str, Load]:
        return {name: file.read for name in sequences if (file := ResultFile.find(folder, name))}

    def tracker(folder: Folder) -> str:
        parts = top.path.resolve().parts + folder.path.relative_to(top.path).parts
        named = [part for part in parts if part not in (*_EXPERIMENTS, *sequences)]
        return named[-1].removesuffix(".zip")

    if not (found := list(top.search(look))):
        raise InputError(
            f"{top.path} holds no results: expected {sequences[0]}/{sequences[0]}_001.txt or .bin, "
            f"or {sequences[0]}.txt, in it or below"
        )
    names = [tracker(folder) for folder, _ in found]
    if len(set(names)) < len(names):
        names = [folder.path.relative_to(top.path).as_posix() for folder, _ in found]
    return {
        name: Run(str(folder.path), loads)
        for name, (folder, loads) in zip(names, found, strict=True)
    }


def _from_table(
    table: Boxes2D, sequence: str, length: int, missing_confidence: float | None
) -> Trajectory:
    place = f"the results of {sequence}"
    if not isinstance(table, Boxes2D) or table.frame is None:
        raise InputError(f"{place} must be one Boxes2D with a frame column")
    if table.score is None and missing_confidence is None:
        raise InputError(f"{place} have no score column; add one, or give missing_confidence")
    rows = table.frame - 1
    if len(stray := table.frame[(rows < 0) | (rows >= length)]):
        raise InputError(f"{place} have a frame {stray[0]}, but frames count from 1 to {length}")
    if len(shared := np.flatnonzero(np.bincount(table.frame) > 1)):
        raise InputError(f"{place} have several boxes in frame {shared[0]}; keep the surest")
    xywh, confidence = np.full((length, 4), np.nan), np.full(length, np.nan)
    confidence[0] = 0  # What the toolkit reads where a file leaves the first frame blank.
    xywh[rows] = table.xywh
    confidence[rows] = missing_confidence if table.score is None else table.score
    return Trajectory(Regions.checked(xywh, f"{place}, frame"), confidence)
