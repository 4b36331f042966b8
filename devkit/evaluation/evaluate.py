"""The one entry point for scoring. A dataset's scorers are imported only when they are used."""

from collections.abc import Callable, Iterable
from typing import Any

from devkit._arguments import check_options, one_of
from devkit.evaluation.scores import Evaluation
from devkit.io.runner import Runner

BENCHMARKS = (
    *("jrdb-det2d", "jrdb-det3d", "jrdb-track2d", "jrdb-track3d"),
    *("argoverse-track", "argoverse-det", "argoverse-forecast", "cdtb"),
)


def evaluate(
    benchmark: str,
    truth: Any,
    results: Any,
    *,
    protocol: Any = "corrected",
    sequences: str | Iterable[str] = (),
    runner: Runner | None = None,
    **options: Any,
) -> Evaluation:
    """Score results against labels.

    Tables are `Boxes2D` or `Boxes3D` by sequence name: for each sequence, one table with a `frame`
    column, or a list or mapping with a table for each frame. One sequence needs no name.

    Args:
        benchmark: One of `BENCHMARKS`.
        truth: A download's folder, a `Dataset` or `Sequence`, the benchmark's own label folder, or
            tables. A `Dataset` keeps its labels, so a second call is faster.
        results: One run, a folder of runs, or a zip; or tables.
        protocol: "corrected", "official", a benchmark's "paper" or "vot-0.5", or several.
        sequences: Score only these.
        runner: How to run the job.
        **options: As on the command line. JRDB: `split`, `export`, `missing`, `iou`, `truth_sizes`
            and `result_sizes`. Argoverse: `split`, `export`, `missing`, `maps`, `guesses`,
            `horizon` and `miss_threshold`. CDTB: `missing_confidence`.
    """
    score = scorer_of(one_of(benchmark, BENCHMARKS, "benchmark"))
    check_options(options, score, benchmark)
    given = (truth, results) if benchmark == "cdtb" else (benchmark, truth, results)
    return score(*given, protocol=protocol, sequences=sequences, runner=runner, **options)


def scorer_of(benchmark: str) -> Callable[..., Evaluation]:
    """The function that scores a benchmark."""
    if benchmark.startswith("jrdb"):
        from devkit.evaluation.jrdb.evaluate import evaluate_jrdb

        return evaluate_jrdb
    if benchmark.startswith("argoverse"):
        from devkit.evaluation.argoverse.evaluate import evaluate_argoverse

        return evaluate_argoverse
    from devkit.evaluation.cdtb.evaluate import evaluate_cdtb

    return evaluate_cdtb
