"""The commands eval and submit."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import devkit
from devkit.cli.options import Export, Maps, Root, Sequences, Splits, Workers, given, runner

Sizes = Literal["current", "legacy"]

_SIZES = "JRDB: the order of length and width in the {} files; since March 2022, or before."
_BENCHMARKS = (
    "jrdb-det2d, jrdb-det3d, jrdb-track2d, jrdb-track3d, argoverse-track, argoverse-det, "
    "argoverse-forecast or cdtb."
)


def evaluate(
    benchmark: Annotated[str, Argument(help=_BENCHMARKS)],
    truth: Annotated[Path, Argument(help="A download, or the benchmark's own label folder.")],
    results: Annotated[Path, Argument(help="One run, a folder of runs, or a zip.")],
    protocol: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="corrected, official, paper or vot-0.5; by default the first two. Repeatable.",
        ),
    ] = None,
    json: Annotated[
        Path | None, Option(metavar="FILE", help="Also write every figure here.")
    ] = None,
    report: Annotated[
        Path | None,
        Option(metavar="FILE", help="Also write an HTML page with curves and pictures."),
    ] = None,
    details: Annotated[
        bool, Option("--details", help="Also show each sequence, and the breakdowns.")
    ] = False,
    export: Export = None,
    missing: Annotated[
        Literal["error", "empty"] | None,
        Option(help="What a missing sequence or frame of results is; by default an error."),
    ] = None,
    iou: Annotated[
        float | None, Option(help="JRDB: the overlap of a match; by default 0.5 in 2D, 0.3 in 3D.")
    ] = None,
    truth_sizes: Annotated[Sizes | None, Option(help=_SIZES.format("truth's"))] = None,
    result_sizes: Annotated[Sizes | None, Option(help=_SIZES.format("results'"))] = None,
    maps: Maps = None,
    no_maps: Annotated[
        bool, Option("--no-maps", help="Argoverse: do without DAC and the region of interest.")
    ] = False,
    guesses: Annotated[int | None, Option(help="Forecasts: how many count; by default 6.")] = None,
    horizon: Annotated[int | None, Option(help="Forecasts: steps; by default 30.")] = None,
    miss_threshold: Annotated[float | None, Option(help="Forecasts: metres; by default 2.")] = None,
    missing_confidence: Annotated[
        float | None, Option(help="CDTB: the confidence of boxes that have none.")
    ] = None,
    split: Splits = None,
    sequence: Sequences = None,
    workers: Workers = None,
) -> None:
    """Score a detector, a tracker or a forecaster.

    For example: devkit eval jrdb-det3d train_dataset my-results --split val
    """
    from devkit.evaluation.scores import check_score_path

    if json:
        check_score_path(json)
    if report:
        from devkit.jobs.score_report import check_report_path

        check_report_path(report)
    options = given(
        split=split,
        export=export,
        missing=missing,
        iou=iou,
        truth_sizes=truth_sizes,
        result_sizes=result_sizes,
        maps=False if no_maps else maps,
        guesses=guesses,
        horizon=horizon,
        miss_threshold=miss_threshold,
        missing_confidence=missing_confidence,
    )
    evaluation = devkit.evaluate(
        benchmark,
        truth,
        results,
        protocol=protocol or ["corrected", "official"],
        sequences=sequence or (),
        runner=runner(workers),
        **options,
    )
    print(evaluation.table(details=details))
    if json:
        evaluation.save(json)
    if report:
        devkit.write_report(
            evaluation, report, truth=truth, results=results, **given(export=export)
        )


def submit(
    benchmark: Annotated[str, Argument(help="One of JRDB's or Argoverse's, as for eval.")],
    root: Root,
    results: Annotated[Path, Argument(help="One run.")],
    out: Annotated[Path, Argument(help="The file to write, or a folder for it.")],
    export: Export = None,
    release: Annotated[
        Literal["2019", "2022"] | None,
        Option(help="JRDB: the leaderboard, if the download does not show its release."),
    ] = None,
    partial: Annotated[
        bool, Option("--partial", help="JRDB: pack less than the whole test split, to rehearse.")
    ] = False,
    result_sizes: Annotated[Sizes | None, Option(help=_SIZES.format("results'"))] = None,
    server_sizes: Annotated[Sizes | None, Option(help=_SIZES.format("packed"))] = None,
    split: Splits = None,
    sequence: Sequences = None,
) -> None:
    """Check results and pack them for the leaderboard."""
    options = given(
        split=split,
        sequences=sequence,
        export=export,
        release=release,
        partial=partial or None,
        result_sizes=result_sizes,
        server_sizes=server_sizes,
    )
    print(devkit.submit(benchmark, root, results, out, **options))
