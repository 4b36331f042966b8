"""Scores as text for a terminal."""

import textwrap
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from devkit.io.text import Figure, count_of, format_table, some_of

if TYPE_CHECKING:
    from devkit.evaluation.scores import Evaluation, Figures

# Each benchmark's columns. A heading is the figure's name, and then its unit if it has one.
_JRDB = (
    "AP %, OSPA, HOTA %, DetA %, AssA %, MOTA %, MOTP %, IDF1 %, OSPA2, recall %, IDSW, FP, FN, "
    "labels"
)
_COLUMNS = {
    "argoverse-track": "MOTA %, MOTP m, MOTP_O °, MOTP_I, IDF1 %, MT, ML, IDSW, FP, FN, labels",
    "argoverse-det": "AP %, ATE m, ASE, AOE rad, CDS %, labels",
    "argoverse-forecast": "minADE m, minFDE m, MR %, DAC %, p-minFDE, brier-minFDE, scenarios",
    "cdtb": "F %, precision %, recall %, Re0 %, success %, TNR %, frames",
}
_MOTP = {"corrected": "mean IoU", "paper": "mean IoU", "official": "1 − mean IoU"}
_MOST_ROWS, _MOST_NAMES = 200, 27


def format_evaluation(evaluation: "Evaluation", details: bool) -> str:
    """The overall table and the notes; with `details`, the sequences and breakdowns before them."""
    benchmark, overall, blocks = evaluation.benchmark, {}, []
    for run, protocols in evaluation.runs.items():
        for protocol, scores in protocols.items():
            overall[run, protocol] = scores.overall
            groups = {"sequence": scores.sequences, **scores.breakdowns} if details else {}
            blocks += [
                _table(
                    [f"{run}, {protocol}: {kind}"], benchmark, {(k,): v for k, v in rows.items()}
                )
                for kind, rows in groups.items()
                if len(rows) <= _MOST_ROWS
            ]
    notes = [textwrap.fill(note, 100, break_on_hyphens=False) for note in notes_of(evaluation)]
    blocks.append(_table(["run", "protocol"], benchmark, overall))
    return "\n\n".join([heading_of(evaluation), *blocks, *notes])


def heading_of(evaluation: "Evaluation") -> str:
    """The benchmark, and how much of the truth was scored."""
    scope = count_of(len(evaluation.sequences), "sequence")
    if evaluation.left_out:
        scope += f" (partial: {len(evaluation.left_out)} left out)"
    return f"{evaluation.benchmark} on {scope}"


def notes_of(evaluation: "Evaluation") -> list[str]:
    """Its notes, with what its table does not say: what MOTP is, and what was left out."""
    notes, protocols = list(evaluation.notes), next(iter(evaluation.runs.values()))
    if evaluation.benchmark.startswith("jrdb-track") and "MOTP" not in "".join(notes):
        meanings = [f"{_MOTP[name]} under {name}" for name in protocols if name in _MOTP]
        if meanings:
            notes.append(f"MOTP is {', and '.join(meanings)}.")
    if evaluation.left_out:
        notes.append(f"Left out: {some_of(evaluation.left_out, _MOST_NAMES)}.")
    return notes


def columns_of(benchmark: str, rows: Iterable["Figures"]) -> list[str]:
    """The headings of the benchmark's main figures, as far as any of the rows has them."""
    known = {name for figures in rows for name in figures}
    columns = _COLUMNS.get(benchmark, _JRDB).split(", ")
    return [column for column in columns if column.split()[0] in known]


def _table(headings: list[str], benchmark: str, rows: Mapping[Any, "Figures"]) -> str:
    shown = columns_of(benchmark, rows.values())
    body = [[*key, *(cell(column, figures) for column in shown)] for key, figures in rows.items()]
    return format_table([[*headings, *shown], *body])


def cell(column: str, figures: "Figures") -> object:
    """A figure as its column shows it: a count, or text."""
    if (value := figures.get(column.split()[0])) is None:
        return "-"
    if column.endswith("%"):
        return Figure(f"{100 * value:.2f}")
    return value if isinstance(value, int) else Figure(f"{value:.4f}")
