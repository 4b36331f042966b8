"""The command stats."""

from pathlib import Path
from typing import Annotated

from typer import Option

import devkit
from devkit.cli.options import Cluster, Root, Sequences, Splits, Workers, pool, selected


def stats(
    root: Root,
    plots: Annotated[
        Path | None, Option(metavar="OUT", help="Also write plots to this folder, as PNG.")
    ] = None,
    split: Splits = None,
    sequence: Sequences = None,
    workers: Workers = None,
    cluster: Cluster = None,
) -> None:
    """Count the frames, boxes and tracks, and plot how they are distributed."""
    dataset = selected(root, split, sequence)
    with pool(workers, cluster) as chosen:
        found = devkit.stats(dataset, runner=chosen)
    print(found)
    if plots:
        print(f"\n{found.write_plots(plots)}")
