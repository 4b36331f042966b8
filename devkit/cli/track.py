"""The commands track and reidentify."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option

import devkit
from devkit.cli.options import Cluster, Out, Root, Sequences, Splits, Workers, given, pool, selected

Embeddings = Annotated[
    Path | None,
    Option(
        metavar="PATH",
        help="In place of colours: a folder of <sequence>.npy, or an .npz by sequence.",
    ),
]


def track(
    root: Root,
    out: Out,
    mode: Annotated[Literal["2d", "3d", "fused"], Option(help="Which boxes to follow.")] = "3d",
    detections: Annotated[
        Path | None, Option(metavar="PATH", help="Your own, in any form that eval takes.")
    ] = None,
    embeddings: Embeddings = None,
    no_appearance: Annotated[
        bool, Option("--no-appearance", help="Use motion alone, and read no images.")
    ] = False,
    split: Splits = None,
    sequence: Sequences = None,
    workers: Workers = None,
    cluster: Cluster = None,
) -> None:
    """Track with the baseline. OUT is ready for eval and submit.

    Writes OUT/3d/<sequence>.txt or OUT/2d/<sequence>.txt; fused writes both, with the same ids.
    """
    if no_appearance and embeddings:
        raise BadParameter("it cannot go with --embeddings", param_hint="--no-appearance")
    looks = {"embeddings": None} if no_appearance else given(embeddings=embeddings)
    dataset = selected(root, split, sequence)
    with pool(workers, cluster, processes=len(dataset) > 1) as chosen:
        print(devkit.track(dataset, out, mode=mode, detections=detections, runner=chosen, **looks))


def reidentify(
    root: Root,
    results: Annotated[Path, Argument(help="Any tracker's results: a folder or a zip.")],
    out: Out,
    mode: Annotated[Literal["2d", "3d"], Option(help="Which boxes of the results.")] = "3d",
    embeddings: Embeddings = None,
    pool_time: Annotated[
        float | None, Option(min=0, metavar="SECONDS", help="How long an ended track waits.")
    ] = None,
    min_likeness: Annotated[
        float | None, Option(metavar="X", help="Of looks: 0 is usual for two people, 1 for one.")
    ] = None,
    min_giou: Annotated[
        float | None, Option(min=-1, max=1, metavar="X", help="Of the last and the first box.")
    ] = None,
    split: Splits = None,
    sequence: Sequences = None,
    workers: Workers = None,
    cluster: Cluster = None,
) -> None:
    """Give people their old ids back after long occlusions (RALO).

    Writes RESULTS to OUT/<mode>/<sequence>.txt, changing nothing but ids.
    """
    dataset = selected(root, split, sequence)
    rules = given(pool_time=pool_time, min_likeness=min_likeness, min_giou=min_giou)
    options = given(mode=mode, embeddings=embeddings, settings=devkit.RaloSettings(**rules))
    with pool(workers, cluster, processes=len(dataset) > 1) as chosen:
        print(devkit.reidentify(dataset, results, out, runner=chosen, **options))
