"""A dataset's statistics, as its paper gives them."""

import copy
import functools
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import numpy as np

from devkit.datasets.dataset import Dataset
from devkit.datasets.jrdb.attributes import MAX_RANGE
from devkit.errors import NotAvailableError
from devkit.evaluation.scores import Figures
from devkit.geometry.arrays import Array
from devkit.io.journal import Files, Outcome, Output, Step
from devkit.io.runner import Runner
from devkit.io.text import Figure, count_of, format_table
from devkit.jobs.report import Report
from devkit.jobs.stats_tallies import Tally, tally_argoverse, tally_cdtb, tally_jrdb
from devkit.viz.plots import Bars, Density, Histogram, Plot

_Tables: TypeAlias = dict[str, dict[str, Figures]]

_TALLIES = {"JRDB": tally_jrdb, "Argoverse 1": tally_argoverse, "CDTB": tally_cdtb}

# Each column that is followed by a mean: its name, and the column that is shared out.
_MEANS = {
    "2D tracks": ("2D length", "2D boxes"),
    "3D tracks": ("3D length", "3D boxes"),
    "tracks": ("length", "boxes"),
    "absences": ("length", "absent frames"),
}
_HISTOGRAMS = {
    "box-area": ("Area of the 2D boxes", "boxes", "area (px²)"),
    "distance": ("Distance of the 3D boxes", "boxes", "distance along the ground (m)"),
    "track-length": ("Length of the 3D tracks", "tracks", "length (labelled frames)"),
    "full-occlusions": ("Length of full occlusions", "occlusions", "length (labelled frames)"),
    "absences": ("Length of the target's absences", "absences", "length (frames)"),
}
_BARS = {
    "occlusion": ("Occlusion levels", "2D boxes"),
    "class": ("Classes", "boxes"),
    "attribute": ("Attributes", "frames"),
}


@dataclass(frozen=True, repr=False)
class Stats:
    """What a dataset holds, in figures. Printing it gives the tables.

    Attributes:
        dataset: Its name.
        tables: Figures by kind of group and group, as in `tables["split"]["all"]["frames"]`.
        plots: By name. One that would be empty is left out.
        notes: How to read the figures.
    """

    dataset: str
    tables: _Tables
    plots: dict[str, Plot]
    notes: list[str]
    _protected: frozenset[Path] = field(compare=False)

    def __repr__(self) -> str:
        return f"Stats({self.dataset!r}, tables={list(self.tables)}, plots={list(self.plots)})"

    def __str__(self) -> str:
        tables = (_format(kind, rows) for kind, rows in self.tables.items())
        return "\n\n".join([self.dataset, *tables, "\n".join(self.notes)]).rstrip()

    def write_plots(self, out: str | os.PathLike[str]) -> Report:
        """Write `out/<name>.png` for each plot, in place of any earlier ones. Needs matplotlib."""
        output, report = Output.at(out, "stats", self._protected), Report(Path(out))
        if not self.plots:
            raise NotAvailableError(
                "there are no labels to plot; `devkit info` shows what the download has"
            )
        steps = [
            Step(f"plots/{name}", functools.partial(_write_plot, name, plot), options=plot)
            for name, plot in self.plots.items()
        ]
        report.add(map(output.do, steps))
        output.prune("plots", keep={step.key for step in steps})
        return report


def stats(dataset: Dataset, *, runner: Runner | None = None) -> Stats:
    """Count a dataset's frames and labels. No image or scan is opened."""
    each = (runner or Runner()).map(
        _TALLIES[dataset.name],
        map(copy.copy, dataset),  # Each copy forgets its labels, which keeps memory flat.
        title="Counting",
        total=len(dataset),
        unit="sequence",
    )
    tallies = list(each)
    tables = _tables(tallies)
    plots = dict(_plots(tallies, tables, MAX_RANGE if dataset.name == "JRDB" else 100))
    return Stats(dataset.name, tables, plots, list(_notes(tallies, tables)), dataset.folders)


def _tables(tallies: Iterable[Tally]) -> _Tables:
    sums = defaultdict[str, defaultdict[str, Counter[str]]](lambda: defaultdict(Counter))
    for tally in tallies:
        groups = dict.fromkeys([("split", "all"), *tally.groups], tally.totals)
        for (kind, name), counts in (groups | tally.rows).items():
            sums[kind][name].update(counts)
    kinds = sorted(sums, key=lambda kind: kind in _BARS)
    return {
        kind: {name: _with_means(sums[kind][name]) for name in _in_order(kind, sums[kind])}
        for kind in kinds
    }


def _in_order(kind: str, rows: dict[str, Counter[str]]) -> list[str]:
    if kind == "split":
        return [name for name in ("train", "val", "test", "all") if name in rows]
    if kind in ("class", "attribute"):
        return sorted(rows, key=lambda name: -rows[name][_BARS[kind][1]])
    return list(rows) if kind == "occlusion" else sorted(rows)


def _with_means(counts: Counter[str]) -> Figures:
    figures: Figures = {}
    for column, count in counts.items():
        figures[column] = count
        if column in _MEANS and count:
            mean, total = _MEANS[column]
            figures[mean] = counts[total] / count
    return figures


def _plots(tallies: list[Tally], tables: _Tables, reach: float) -> Iterator[tuple[str, Plot]]:
    def pooled(name: str) -> Array:
        parts = [tally.values[name] for tally in tallies if name in tally.values]
        return np.concatenate(parts) if parts else np.empty(0)

    for name, labels in _HISTOGRAMS.items():
        if len(values := pooled(name)):
            yield name, Histogram.of(*labels, values, log=name == "box-area")
    if len(xy := pooled("density")):
        yield "density", Density.of("Where the 3D boxes are", "boxes", xy, reach)
    for kind, (title, column) in _BARS.items():
        counts = {name: int(row[column]) for name, row in tables.get(kind, {}).items()}
        if any(counts.values()):
            yield kind, Bars(title, column, counts)


def _notes(tallies: list[Tally], tables: _Tables) -> Iterator[str]:
    if _MEANS.keys() & tables["split"]["all"].keys():
        yield "A length is a mean, in labelled frames."
    if "scene" in tables:
        yield "Places and robot motion are not official, so they may differ from the paper's."
    if unlabelled := sum(not tally.values for tally in tallies):
        yield f"There are no box labels for {count_of(unlabelled, 'sequence')}."


def _format(kind: str, rows: dict[str, Figures]) -> str:
    fullest_first = sorted(rows.values(), key=len, reverse=True)
    columns = list(dict.fromkeys(column for row in fullest_first for column in row))
    body = [[name, *(_cell(row.get(column)) for column in columns)] for name, row in rows.items()]
    return format_table([[kind, *columns], *body])


def _cell(value: float | None) -> object:
    if isinstance(value, int):
        return value
    return Figure("-" if value is None else f"{value:,.1f}")


def _write_plot(name: str, plot: Plot, files: Files) -> Outcome:
    files.write(f"{name}.png", plot.png())
    return Outcome({"plots": 1})
