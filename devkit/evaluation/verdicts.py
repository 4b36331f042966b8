"""What became of each label and each result, by the corrected rules of the benchmarks."""

import importlib
import os
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np

from devkit._arguments import one_of
from devkit.datasets.dataset import Dataset
from devkit.datasets.sequence import Sequence
from devkit.errors import InputError
from devkit.formats.predictions import Predictions, with_export
from devkit.geometry.arrays import Array, Floats, Mask
from devkit.geometry.boxes import AnyBoxes
from devkit.io.text import some_of
from devkit.metrics.clear import Events

Verdicts: TypeAlias = AnyBoxes
"""A sequence's labels and results in one table, sorted by frame, with the attribute `verdict`."""

Results: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]

BENCHMARKS = {
    "JRDB": ("jrdb-track2d", "jrdb-track3d", "jrdb-det2d", "jrdb-det3d"),
    "Argoverse 1": ("argoverse-track", "argoverse-det"),
    "CDTB": ("cdtb",),
}
"""What results can be drawn for each dataset; the first is the default."""

_Run = TypeVar("_Run")
Judged: TypeAlias = Iterator[tuple[str, str, Verdicts]]


def judge(
    dataset: Dataset,
    results: Results,
    *,
    benchmark: str | None = None,
    export: str | os.PathLike[str] | None = None,
    min_score: float | None = None,
) -> dict[str, Verdicts]:
    """The verdicts on one run, for each labelled sequence that it covers.

    A label's verdict is "hit", "miss" or "switch". A result's is "false", or "result" if it
    matched a label. What the benchmark does not count is "unscored".

    Args:
        dataset: The truth.
        results: One run, as `evaluate` takes it: a folder, a zip, or tables by sequence name.
        benchmark: One of `BENCHMARKS`.
        export: The export that the results are predictions for, as in `evaluate`.
        min_score: Leave out the results that are less sure than this.
    """
    choices = BENCHMARKS[dataset.name]
    benchmark = one_of(benchmark or choices[0], choices, f"the benchmark for {dataset.name}")
    results = with_export(results, export, (), "empty", None)
    if isinstance(results, Predictions) and "track" in benchmark:
        results.require_ids()
    cutoff = None if min_score is None else lambda *_: min_score
    judged = Judge(benchmark, dataset.sequences, cutoff=cutoff).verdicts(dataset, results)
    return {name: verdicts for _, name, verdicts in judged}


@dataclass(frozen=True)
class Judge:
    """Matches boxes one frame at a time, as the tracking benchmarks do.

    Attributes:
        benchmark: One of `BENCHMARKS`.
        sequences: The names of those to judge.
        runs: The names of those to judge; by default the only one.
        settings: Those of an `Evaluation`, where they are not the defaults.
        cutoff: The least score of a result that is kept, given the run's name, its scores in one
            sequence and the number of scored labels there. By default all are kept.
    """

    benchmark: str
    sequences: Collection[str]
    runs: Collection[str] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    cutoff: Callable[[str, Floats, int], float] | None = None

    def verdicts(self, truth: Dataset | Sequence, results: Any) -> Judged:
        """Each run's name, sequence's name and verdicts. The truth is all that the runs are for."""
        module = importlib.import_module(
            f"devkit.evaluation.{self.benchmark.split('-')[0]}.verdicts"
        )
        return cast(Judged, module.verdicts(self, truth, results))

    def chosen(self, found: Mapping[str, _Run]) -> list[tuple[str, _Run]]:
        """Of the runs that were found, those to judge, with their names."""
        if not self.runs and len(found) > 1:
            raise InputError(
                f"the results hold several runs ({', '.join(found)}); name one's folder"
            )
        if absent := [name for name in self.runs if name not in found]:
            raise InputError(
                f"the results have no run {absent[0]!r}, only {some_of(found)}; "
                "give the results that were scored"
            )
        return [(name, found[name]) for name in self.runs or found]

    def sure(self, run: str, results: Any, scored: Mask) -> Any:
        """The results that reach the `cutoff`, given which labels are scored."""
        if self.cutoff is None or results.score is None:
            return results
        return results[results.score >= self.cutoff(run, results.score, int(scored.sum()))]


def apart(boxes: Any) -> Any:
    """Each box as a track of its own."""
    return boxes.replace(track_id=np.arange(len(boxes)))


def of_events(events: Events, labels: Mask, results: Mask) -> Array:
    """Of all labels and then all results. The events are of those that the masks pick."""
    verdicts = np.full(len(labels) + len(results), "unscored", object)
    verdicts[np.append(labels, results)] = np.append(
        np.select([np.isnan(events.similarity), events.switched], ["miss", "switch"], "hit"),
        np.where(events.false, "false", "result"),
    )
    return verdicts


def as_table(labels: Any, results: Any, verdicts: Array) -> Verdicts:
    """Both sides together, with the verdicts of all labels and then all results."""
    table: Verdicts = type(labels).concatenate([labels, results])
    table = table.replace(category=None, attributes={"verdict": verdicts.astype("U8")})
    return table.sorted_by_frame()
