"""Scores as one HTML page that needs no other file."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from importlib import resources
from string import Template

from devkit import __version__
from devkit.evaluation.scores import Evaluation, Figures, Scores
from devkit.evaluation.tables import cell, columns_of, heading_of, notes_of
from devkit.viz.report_charts import charts
from devkit.viz.report_markup import Content, Markup, markup, tag
from devkit.viz.report_pictures import Picture

MARK = b"<!DOCTYPE html>\n<!-- A score report made by jrdb-devkit -->\n"
"""How every report begins."""

_MOST_SEQUENCES = 500


def render_report(
    evaluation: Evaluation, pictures: Sequence[Picture], about_pictures: str
) -> bytes:
    """The page, in UTF-8. `about_pictures` says what they show, or why there are none."""
    benchmark, runs = evaluation.benchmark, evaluation.runs
    overall = {
        (run, protocol): scores.overall for run in runs for protocol, scores in runs[run].items()
    }
    protocols = list(dict.fromkeys(protocol for _, protocol in overall))
    body = [
        tag("h1", heading_of(evaluation)),
        tag("p", _settings(evaluation), class_="aside"),
        _table(benchmark, ["run", "protocol"], overall),
        [tag("p", note, class_="note") for note in notes_of(evaluation)],
        [
            tag(
                "details",
                tag("summary", tag("h2", f"Protocol: {protocol}")),
                _details(evaluation, {run: runs[run][protocol] for run in runs}),
                open="" if protocol == protocols[0] else None,
            )
            for protocol in protocols
        ],
        tag("h2", "Worst frames"),
        tag("p", about_pictures, class_="aside"),
        [
            [tag("h3", run), tag("div", map(Picture.figure, own), class_="pictures")]
            for run, own in itertools.groupby(pictures, lambda picture: picture.run)
        ],
    ]
    template = Template((resources.files("devkit.viz") / "report.html").read_text("utf-8"))
    page = template.substitute(title=markup(benchmark), body=markup(body), version=__version__)
    return MARK + page.encode(errors="replace")  # A file's name need not be valid Unicode.


def worst_first(evaluation: Evaluation) -> list[str]:
    """The sequences by the benchmark's leading figure, over all runs under the first protocol."""
    runs = [evaluation.scores(run=run) for run in evaluation.runs]
    figure, unit = columns_of(evaluation.benchmark, [runs[0].overall])[0].split()
    sign = 1 if unit == "%" else -1  # A share should be high, and an error low.
    return sorted(
        evaluation.sequences,
        key=lambda name: sign * sum(scores.sequences[name][figure] for scores in runs),
    )


def _settings(evaluation: Evaluation) -> str:
    return " · ".join(
        f"{name.replace('_', ' ')}: {', '.join(value) if isinstance(value, list) else value}"
        for name, value in evaluation.settings.items()
        if value not in (None, [])
    )


def _details(evaluation: Evaluation, runs: Mapping[str, Scores]) -> Iterator[Content]:
    """The curves, breakdowns and sequences under one protocol."""

    def beside(kind: str, names: Sequence[str], by_run: list[Mapping[str, Figures]]) -> Markup:
        rows = {
            (name, run): groups[name]
            for name in names
            for run, groups in zip(runs, by_run, strict=True)
            if name in groups
        }
        return _table(evaluation.benchmark, [kind, "run"] if len(runs) > 1 else [kind], rows)

    yield charts(evaluation.benchmark, runs)
    for kind in dict.fromkeys(kind for scores in runs.values() for kind in scores.breakdowns):
        by_run: list[Mapping[str, Figures]] = [s.breakdowns.get(kind, {}) for s in runs.values()]
        yield tag("h3", f"By {kind}")
        yield beside(kind, list(dict.fromkeys(itertools.chain(*by_run))), by_run)
    names = worst_first(evaluation)
    yield tag("h3", "By sequence, worst first")
    if len(names) > _MOST_SEQUENCES:
        part = f"These are {_MOST_SEQUENCES} of {len(names):,}; the score file (--json) has all."
        yield tag("p", part, class_="aside")
    yield beside("sequence", names[:_MOST_SEQUENCES], [s.sequences for s in runs.values()])


def _table(benchmark: str, headings: list[str], rows: Mapping[tuple[str, str], Figures]) -> Markup:
    """Rows begin with as much of their key as has a heading. Any column can be sorted."""
    columns = columns_of(benchmark, rows.values())
    head = [tag("th", tag("button", name)) for name in headings]
    head += [tag("th", tag("button", name), class_="figure") for name in columns]
    body = (
        tag(
            "tr",
            (tag("th", name) for name in key[: len(headings)]),
            (tag("td", _text(cell(column, figures))) for column in columns),
        )
        for key, figures in rows.items()
    )
    table = tag("table", tag("thead", tag("tr", head)), tag("tbody", body))
    return tag("div", table, class_="table")


def _text(value: object) -> str:
    return f"{value:,}" if isinstance(value, int) else str(value)
