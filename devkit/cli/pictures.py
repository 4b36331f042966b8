"""The commands render and view."""

import sys
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

import devkit
from devkit.cli.options import (
    Cluster,
    Export,
    Maps,
    Out,
    Root,
    Sequences,
    Splits,
    Workers,
    given,
    pool,
    runner,
    selected,
)

Cameras = Annotated[
    list[str] | None,
    Option("--camera", metavar="NAME", help="Show this camera. May be repeated."),
]
Results = Annotated[
    Path | None,
    Option(metavar="PATH", help="One run: show its hits, misses, false positives and switches."),
]
Benchmark = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="What the results are for, as in eval; by default tracking, for JRDB in 2D.",
    ),
]
MinScore = Annotated[
    float | None, Option(metavar="SCORE", help="Leave out results that are less sure.")
]


def render(
    root: Root,
    out: Out,
    frame: Annotated[
        int | None, Option(metavar="NUMBER", help="Write this frame as a PNG, not a video.")
    ] = None,
    camera: Cameras = None,
    results: Results = None,
    benchmark: Benchmark = None,
    export: Export = None,
    min_score: MinScore = None,
    maps: Maps = None,
    width: Annotated[int | None, Option(metavar="PIXELS", help="By default 1880.")] = None,
    split: Splits = None,
    sequence: Sequences = None,
    workers: Workers = None,
    cluster: Cluster = None,
) -> None:
    """Draw each sequence as a video, with its labels or a run's errors.

    Writes OUT/<sequence>.mp4, or with --frame, OUT/<sequence>/<frame>.png.
    """
    dataset = selected(root, split, sequence)
    with pool(workers, cluster, processes=False) as chosen:
        report = devkit.render(
            dataset,
            out,
            frame=frame,
            results=results,
            benchmark=benchmark,
            export=export,
            min_score=min_score,
            maps=maps,
            runner=chosen,
            **given(cameras=camera, width=width),
        )
    print(report)


def view(
    root: Root,
    save: Annotated[
        Path | None, Option(metavar="FILE", help="Write a .rrd file; no window opens.")
    ] = None,
    open3d: Annotated[
        int | None, Option("--open3d", metavar="FRAME", help="Show one frame in Open3D instead.")
    ] = None,
    focal_length: Annotated[
        float | None, Option(metavar="PIXELS", help="For --open3d on CDTB, which states none.")
    ] = None,
    camera: Cameras = None,
    results: Results = None,
    benchmark: Benchmark = None,
    export: Export = None,
    min_score: MinScore = None,
    maps: Maps = None,
    split: Splits = None,
    sequence: Sequences = None,
    workers: Workers = None,
) -> None:
    """Explore one sequence on Rerun's timeline, in 2D and 3D."""
    from devkit.datasets.cdtb.sequence import cdtb_sequences

    if save and open3d is not None:
        raise BadParameter("only Rerun saves a file; drop --open3d", param_hint="--save")
    if export and not results:
        raise BadParameter("it needs --results", param_hint="--export")
    dataset = selected(root, split, sequence)
    shown, verdicts = dataset[0], None
    if len(dataset) > 1:
        print(f"Showing {shown.name}; --sequence picks another.", file=sys.stderr)
    if results:
        alone = dataset.select(shown.name)
        judged = devkit.judge(
            alone, results, benchmark=benchmark, export=export, min_score=min_score
        )
        verdicts = judged[shown.name]
    if open3d is not None:
        lens = cdtb_sequences([shown])[0].pinhole(focal_length) if focal_length else None
        devkit.show_in_open3d(shown.frame(open3d), verdicts=verdicts, camera=lens)
        return
    devkit.view(
        shown, save, cameras=camera or (), verdicts=verdicts, maps=maps, runner=runner(workers)
    )
    if save:
        print(f"Wrote {save}; open it with: rerun {save}")
