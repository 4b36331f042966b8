"""The commands eval and submit."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import devkit
from devkit.cli.options import Export, Root, Sequences, Splits, Workers, runner, selected

Sizes = Literal["current", "legacy"]

_SIZES = "Order of length and width in the {} text files: since March 2022, or before."


def evaluate(
    benchmark: Annotated[
        str, Argument(help="jrdb-det2d, jrdb-det3d, jrdb-track2d or jrdb-track3d.")
    ],
    truth: Annotated[Path, Argument(help="A download, or labels in the official text layout.")],
    results: Annotated[Path, Argument(help="One run, a folder of runs, or a zip.")],
    protocol: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="corrected, official or paper. May be repeated; by default the first two.",
        ),
    ] = None,
    export: Export = None,
    json: Annotated[
        Path | None, Option(metavar="FILE", help="Also write every figure here.")
    ] = None,
    details: Annotated[
        bool, Option("--details", help="Also show each sequence, and the breakdowns.")
    ] = False,
    iou: Annotated[
        float | None, Option(help="Overlap that makes a match; by default 0.5 in 2D, 0.3 in 3D.")
    ] = None,
    missing: Annotated[
        Literal["error", "empty"], Option(help="What a missing sequence or frame of results is.")
    ] = "error",
    truth_sizes: Annotated[Sizes, Option(help=_SIZES.format("truth's"))] = "current",
    result_sizes: Annotated[Sizes, Option(help=_SIZES.format("results'"))] = "current",
    split: Splits = None,
    sequence: Sequences = None,
    workers: Workers = None,
) -> None:
    """Score a detector or a tracker.

    For example: devkit eval jrdb-det3d train_dataset my-results --split val
    """
    from devkit.evaluation.scores import check_score_path

    if json:
        check_score_path(json)
    evaluation = devkit.evaluate(
        benchmark,
        truth,
        results,
        protocol=protocol or ["corrected", "official"],
        split=split or (),
        sequences=sequence or (),
        export=export,
        iou=iou,
        missing=missing,
        truth_sizes=truth_sizes,
        result_sizes=result_sizes,
        runner=runner(workers),
    )
    print(evaluation.table(details=details))
    if json:
        evaluation.save(json)


def submit(
    benchmark: Annotated[str, Argument(help="As for eval.")],
    root: Root,
    results: Annotated[Path, Argument(help="One run: a folder or a zip.")],
    out: Annotated[Path, Argument(help="The zip to write, or a folder for it.")],
    export: Export = None,
    release: Annotated[
        Literal["2019", "2022"] | None,
        Option(help="JRDB's leaderboard, if the download does not show its release."),
    ] = None,
    partial: Annotated[
        bool, Option("--partial", help="Pack less than the whole test split, as a rehearsal.")
    ] = False,
    result_sizes: Annotated[Sizes | None, Option(help=_SIZES.format("results'"))] = None,
    server_sizes: Annotated[Sizes | None, Option(help=_SIZES.format("packed"))] = None,
    split: Splits = None,
    sequence: Sequences = None,
) -> None:
    """Check results and pack them for the leaderboard."""
    options = {
        "release": release,
        "partial": partial,
        "result_sizes": result_sizes,
        "server_sizes": server_sizes,
    }
    given: dict[str, Any] = {name: value for name, value in options.items() if value}
    dataset = selected(root, split, sequence)
    print(devkit.submit(benchmark, dataset, results, out, export=export, **given))
