"""The outcome of scoring, and the file that stores it."""

import os
from pathlib import Path
from typing import Any, Literal, TypeAlias

import msgspec

from devkit.errors import InputError
from devkit.io.documents import Document
from devkit.io.output import replaceable, write_atomic

Figures: TypeAlias = dict[str, int | float]
Curves: TypeAlias = dict[str, list[float]]


class Scores(msgspec.Struct, frozen=True, kw_only=True):
    """One run under one protocol. Ratios are fractions.

    Attributes:
        overall: Figures by name, for all sequences pooled.
        sequences: The same for each sequence.
        breakdowns: Figures by kind of group ("place", "occlusion", "distance") and group.
        curves: What the overall figures are means of.
        sequence_curves: The same for each sequence.
    """

    overall: Figures
    sequences: dict[str, Figures]
    breakdowns: dict[str, dict[str, Figures]]
    curves: Curves
    sequence_curves: dict[str, Curves]

    def __getitem__(self, figure: str) -> float:
        return self.overall[figure]


class Evaluation(msgspec.Struct, frozen=True, kw_only=True):
    """Every run under every protocol asked for. Printing it gives a table.

    For a single run, `evaluation["AP"]` is an overall figure under the first protocol.

    Attributes:
        benchmark: Its name.
        runs: `Scores` by run and protocol.
        sequences: Those that were scored.
        left_out: Those that the truth has but that were not scored; if any, the score is partial.
        settings: Options that affect the figures.
        notes: Why the protocols differ, what was assumed, and what may explain a low score.
    """

    version: Literal[1] = 1
    benchmark: str
    runs: dict[str, dict[str, Scores]]
    sequences: list[str]
    left_out: list[str]
    settings: dict[str, Any]
    notes: list[str]

    def scores(self, protocol: str | None = None, run: str | None = None) -> Scores:
        """One run's scores; by default the only run, under the first protocol."""
        if run not in self.runs and (run is not None or len(self.runs) > 1):
            raise InputError(f"name one of the runs: {', '.join(self.runs)}")
        protocols = self.runs[run or next(iter(self.runs))]
        if protocol is not None and protocol not in protocols:
            raise InputError(f"only these protocols were scored: {', '.join(protocols)}")
        return protocols[protocol or next(iter(protocols))]

    def __getitem__(self, figure: str) -> float:
        return self.scores()[figure]

    def __repr__(self) -> str:
        return f"Evaluation({self.benchmark!r}, runs={list(self.runs)})"

    def __str__(self) -> str:
        return self.table()

    def table(self, *, details: bool = False) -> str:
        """The main figures and the notes; with `details`, each sequence and breakdown too."""
        from devkit.evaluation.tables import format_evaluation

        return format_evaluation(self, details)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a JSON score file. Only an earlier score file is replaced."""
        write_atomic(check_score_path(path), msgspec.json.format(msgspec.json.encode(self)) + b"\n")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Evaluation":
        """Read a file that `save` wrote."""
        return Document.read(Path(path).expanduser()).json(cls)


def why_they_differ(runs: dict[str, dict[str, Scores]], official_faults: str) -> list[str]:
    """A note, if the corrected and the official protocol were both scored and disagree."""
    both = (run for run in runs.values() if run.keys() >= {"corrected", "official"})
    differ = any(run["corrected"].overall != run["official"].overall for run in both)
    return [f"The two differ because the official code {official_faults}."] if differ else []


def check_score_path(path: str | os.PathLike[str]) -> Path:
    """The path, if writing scores there would destroy nothing but older scores."""
    return replaceable(path, "a score file", _is_score_file)


def _is_score_file(file: Path) -> bool:
    try:
        return bool(Evaluation.load(file))
    except InputError:
        return False
