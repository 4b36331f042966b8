"""The one entry point for submissions."""

import os
from typing import Any

from devkit.datasets.dataset import Dataset
from devkit.errors import InputError
from devkit.evaluation.jrdb.benchmarks import BENCHMARKS
from devkit.formats.predictions import with_export
from devkit.io.runner import Runner
from devkit.jobs.report import Report
from devkit.jobs.submissions.jrdb import submit_jrdb


def submit(
    benchmark: str,
    dataset: Dataset,
    results: Any,
    out: str | os.PathLike[str],
    *,
    export: str | os.PathLike[str] | None = None,
    runner: Runner | None = None,
    **options: Any,
) -> Report:
    """Check one run against a download, pack it for the leaderboard, and read the package back.

    Args:
        benchmark: One of JRDB's four, as for `evaluate`.
        dataset: The download that the results were made on. Its test split is packed.
        results: As for `evaluate`.
        out: The file, or a folder for it. Only an earlier submission is replaced.
        export: The export that the results are predictions for, if any.
        runner: How to run the job.
        **options: `partial` packs less than the whole test split. For JRDB, `release` is "2019" or
            "2022", and `result_sizes` and `server_sizes` are "current" or "legacy".
    """
    if benchmark not in BENCHMARKS:
        raise InputError(f"benchmark must be one of {', '.join(BENCHMARKS)}, not {benchmark!r}")
    dataset = dataset.split("test") if "test" in dataset.splits else dataset
    results = with_export(results, export, dataset.sequences, "error", runner)
    return submit_jrdb(benchmark, dataset, results, out, **options)
