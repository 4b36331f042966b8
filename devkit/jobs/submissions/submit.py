"""The one entry point for submissions."""

import os
from collections.abc import Callable, Iterable
from typing import Any

from devkit._arguments import check_options, listed, one_of
from devkit.datasets.dataset import Dataset
from devkit.datasets.discovery import open_dataset
from devkit.errors import InputError
from devkit.evaluation.evaluate import BENCHMARKS
from devkit.evaluation.options import select
from devkit.formats.predictions import with_export
from devkit.jobs.report import Report
from devkit.jobs.submissions.argoverse import submit_boxes, submit_forecasts
from devkit.jobs.submissions.jrdb import submit_jrdb


def submit(
    benchmark: str,
    root: Dataset | str | os.PathLike[str],
    results: Any,
    out: str | os.PathLike[str],
    *,
    split: str | Iterable[str] = (),
    sequences: str | Iterable[str] = (),
    export: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Report:
    """Check one run against a download, pack it for the leaderboard, and read the package back.

    Args:
        benchmark: One of JRDB's or Argoverse's, as for `evaluate`.
        root: The download that the results were made on.
        results: As for `evaluate`.
        out: The file, or a folder for it. Only an earlier submission is replaced.
        split: Pack this split. By default it is the test split, if the download has one.
        sequences: Pack only these.
        export: The export that the results are predictions for, if any.
        **options: For JRDB, `partial` allows less than the whole test split, `release` is "2019"
            or "2022", and `result_sizes` and `server_sizes` are "current" or "legacy".
    """
    one_of(benchmark, [name for name in BENCHMARKS if name != "cdtb"], "benchmark")
    splits, names = [name.lower() for name in listed(split)], listed(sequences)
    if benchmark == "argoverse-forecast":
        check_options(options, submit_forecasts, benchmark)
        if isinstance(root, Dataset) or export or names:
            raise InputError(f"{benchmark} takes a folder of scenarios, and packs all of them")
        return submit_forecasts(root, results, out, splits)
    dataset = root if isinstance(root, Dataset) else open_dataset(root)
    if not benchmark.startswith(dataset.name.split()[0].lower()):
        raise InputError(f"the download is {dataset.name}, which {benchmark} is not for")
    splits = splits or ["test"] * ("test" in dataset.splits and not names)
    dataset = dataset.select(select({one.name: one.split for one in dataset}, splits, names))
    pack: Callable[..., Report] = submit_jrdb if dataset.name == "JRDB" else submit_boxes
    check_options(options, pack, benchmark)
    results = with_export(results, export, dataset.sequences, "error", None)
    return pack(benchmark, dataset, results, out, **options)
