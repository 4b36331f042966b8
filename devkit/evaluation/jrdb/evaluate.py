"""The entry point for JRDB's benchmarks."""

import os
from collections.abc import Iterable
from typing import Literal, get_args

from devkit._arguments import listed, one_of
from devkit.errors import InputError
from devkit.evaluation.jrdb.benchmarks import BENCHMARKS
from devkit.evaluation.jrdb.detection import Detection
from devkit.evaluation.jrdb.protocols import PROTOCOLS, Protocol
from devkit.evaluation.jrdb.reading import Reader
from devkit.evaluation.jrdb.runs import Results, RunFinder
from devkit.evaluation.jrdb.scoring import Scoring
from devkit.evaluation.jrdb.tracking import Tracking
from devkit.evaluation.jrdb.truth import Labels, Truth, as_exported, find_truth
from devkit.evaluation.options import choose_protocols, select
from devkit.evaluation.scores import Evaluation, why_they_differ
from devkit.formats.jrdb_text import Sizes
from devkit.formats.predictions import Predictions, with_export
from devkit.io.runner import Runner


def evaluate_jrdb(
    benchmark: str,
    truth: Truth,
    results: Results,
    *,
    protocol: str | Protocol | Iterable[str | Protocol] = "corrected",
    split: str | Iterable[str] = (),
    sequences: str | Iterable[str] = (),
    export: str | os.PathLike[str] | None = None,
    iou: float | None = None,
    missing: Literal["error", "empty"] = "error",
    truth_sizes: Sizes = "current",
    result_sizes: Sizes = "current",
    runner: Runner | None = None,
) -> Evaluation:
    """See `devkit.evaluate`.

    Args:
        benchmark: "jrdb-det2d", "jrdb-det3d", "jrdb-track2d" or "jrdb-track3d".
        truth: A download, a folder or zip in the official text layout, or tables.
        results: One run or a folder of runs, as text, JSON or zip; or tables.
        protocol: "corrected", "official" or "paper", or several.
        split: Score only "train", "val" or "test", or several.
        sequences: Score only these.
        export: The export that the results are predictions for, in its format. Results that lie
            in an export's folder need not name it.
        iou: The overlap that makes a match, in place of the benchmark's 0.5 in 2D and 0.3 in 3D.
        missing: Whether a sequence or frame that the results lack is an error or counts as empty.
        truth_sizes: The order of length and width in the truth's text files.
        result_sizes: The same for the results.
        runner: How to run the job.
    """
    task, rules = BENCHMARKS[benchmark], choose_protocols(protocol, PROTOCOLS)
    if not 0 < (threshold := task.threshold if iou is None else iou) < 1:
        raise InputError(f"iou must lie between 0 and 1, not {iou}")
    lenient = one_of(missing, ("error", "empty"), "missing") == "empty"
    for sizes in (truth_sizes, result_sizes):
        one_of(sizes, get_args(Sizes), "the order of sizes")

    splits = [name.lower() for name in listed(split)]
    everything = find_truth(truth, Reader(task, True, truth_sizes), splits)
    chosen = _select(everything, splits, listed(sequences))
    narrowed = [labels.recording or labels.name for labels in chosen if splits or sequences]
    results = with_export(results, export, narrowed, missing, runner)
    if isinstance(results, Predictions):
        predicted = [one for one in chosen if narrowed or (one.recording or one.name) in results]
        chosen = [as_exported(labels, results) for labels in predicted or chosen]
    reader = Reader(task, False, result_sizes)
    runs = RunFinder(reader, chosen, lenient).find(results)
    scorers = [
        (Tracking if task.tracking else Detection)(one, threshold, task.in_3d) for one in rules
    ]
    scoring = Scoring(chosen, runs, scorers, reader)
    by_sequence = (runner or Runner()).map(
        scoring.measure, chosen, title="Scoring", unit="sequence"
    )
    by_run = list(zip(runs, zip(*by_sequence, strict=True), strict=True))

    notes = [note for run, measured in by_run for note in scoring.notes(run, measured)]
    notes += results.notes if isinstance(results, Predictions) else []
    scores = {run.name: scoring.scores(measured) for run, measured in by_run}
    names = [labels.name for labels in chosen]
    return Evaluation(
        benchmark=benchmark,
        runs=scores,
        sequences=names,
        left_out=[labels.name for labels in everything if labels.name not in names],
        settings={
            "iou": threshold,
            "split": splits,
            "missing": missing,
            "truth_sizes": truth_sizes,
            "result_sizes": result_sizes,
        },
        notes=why_they_differ(scores, task.official_faults) + notes,
    )


def _select(truth: list[Labels], splits: list[str], names: list[str]) -> list[Labels]:
    """A numbered file may be asked for by the name of its sequence."""
    aliases = {labels.recording: labels.name for labels in truth}
    chosen = select(
        {one.name: one.split for one in truth}, splits, [aliases.get(n, n) for n in names]
    )
    return [labels for labels in truth if labels.name in chosen]
