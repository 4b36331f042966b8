"""The commands forecast and mine."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import devkit
from devkit.cli.options import (
    Cluster,
    Maps,
    Out,
    Root,
    Sequences,
    Splits,
    Workers,
    pool,
    runner,
    selected,
)


def forecast(
    scenarios: Annotated[Path, Argument(help="Folder of Argoverse scenarios, or one above it.")],
    out: Annotated[Path, Argument(help="An .h5 file, or the folder for forecasts.h5.")],
    method: Annotated[
        Literal["constant-velocity", "nearest", "nearest-lanes", "nearest-pruned"] | None,
        Option(help="By default nearest-lanes with --train, and else constant-velocity."),
    ] = None,
    train: Annotated[
        Path | None, Option(metavar="FOLDER", help="The scenarios to look neighbours up in.")
    ] = None,
    maps: Maps = None,
    guesses: Annotated[
        int, Option(min=1, metavar="K", help="The most guesses for one scenario.")
    ] = 6,
    split: Annotated[
        str | None, Option(metavar="NAME", help="Which to forecast, if there are several.")
    ] = None,
    workers: Workers = None,
) -> None:
    """Forecast Argoverse scenarios with a baseline.

    OUT is ready for eval and submit. For example: devkit forecast val out --train train
    """
    report = devkit.forecast(
        scenarios,
        out,
        method=method,
        train=train,
        maps=maps,
        guesses=guesses,
        split=split,
        runner=runner(workers),
    )
    print(report)


def mine(
    root: Root,
    out: Out,
    maps: Maps = None,
    stride: Annotated[
        int, Option(min=1, metavar="FRAMES", help="From one window to the next; each is 50 long.")
    ] = 50,
    split: Splits = None,
    sequence: Sequences = None,
    workers: Workers = None,
    cluster: Cluster = None,
) -> None:
    """Make forecasting scenarios of Argoverse's tracking logs.

    Writes OUT/<split>/data/<id>.csv for each five seconds in which a vehicle is at an
    intersection, turns, changes lane or is in dense traffic.
    """
    dataset = selected(root, split, sequence)
    with pool(workers, cluster) as chosen:
        print(devkit.mine(dataset, out, maps=maps, stride=stride, runner=chosen))
