"""Scores as text for a terminal."""

import textwrap
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from devkit.io.text import Figure, count_of, format_table

if TYPE_CHECKING:
    from devkit.evaluation.scores import Evaluation, Figures

_PERCENTAGES = "AP", "HOTA", "DetA", "AssA", "MOTA", "MOTP", "IDF1", "recall"
_DISTANCES = "OSPA", "OSPA2"
_COLUMNS = (
    *("AP", "OSPA", "HOTA", "DetA", "AssA", "MOTA", "MOTP", "IDF1", "OSPA2"),
    *("recall", "IDSW", "FP", "FN", "labels"),
)


def format_evaluation(evaluation: "Evaluation", details: bool) -> str:
    """The overall table and the notes; with `details`, the sequences and breakdowns before them."""
    scope = count_of(len(evaluation.sequences), "sequence")
    if evaluation.left_out:
        scope += f" (partial: {len(evaluation.left_out)} left out)"
    overall, blocks = {}, []
    for run, protocols in evaluation.runs.items():
        for protocol, scores in protocols.items():
            overall[run, protocol] = scores.overall
            if details:
                groups = {"sequence": scores.sequences, **scores.breakdowns}
                blocks += [
                    _table(
                        [f"{run}, {protocol}: {kind}"], {(name,): row for name, row in rows.items()}
                    )
                    for kind, rows in groups.items()
                ]
    notes = [textwrap.fill(note, 100, break_on_hyphens=False) for note in evaluation.notes]
    heading = f"{evaluation.benchmark} on {scope}"
    return "\n\n".join([heading, *blocks, _table(["run", "protocol"], overall), *notes])


def _table(headings: list[str], rows: Mapping[Any, "Figures"]) -> str:
    columns = [name for name in _COLUMNS if all(name in figures for figures in rows.values())]
    titles = [f"{name} %" if name in _PERCENTAGES else name for name in columns]
    body = [[*key, *(_cell(name, row[name]) for name in columns)] for key, row in rows.items()]
    return format_table([[*headings, *titles], *body])


def _cell(name: str, value: float) -> object:
    if name in _PERCENTAGES:
        return Figure(f"{100 * value:.2f}")
    return Figure(f"{value:.4f}") if name in _DISTANCES else value
