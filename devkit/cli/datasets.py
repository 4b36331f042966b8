"""The commands demo, info, check and stitch."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

import devkit
from devkit.cli.options import (
    Cluster,
    Out,
    Root,
    Sequences,
    Splits,
    Workers,
    parse_size,
    pool,
    runner,
    selected,
)


def demo(
    out: Annotated[Path, Argument(help="Folder to write to.")] = Path("devkit-demo"),
    workers: Workers = None,
) -> None:
    """Generate a small dataset and run the main jobs on it."""
    from devkit.io.text import format_table
    from devkit.jobs.demo import demo

    print(format_table(list(demo(out, runner=runner(workers)).items())))


def info(root: Root, split: Splits = None, sequence: Sequences = None) -> None:
    """Say what a download holds."""
    print(devkit.describe(selected(root, split, sequence)))


def check(
    root: Root,
    everything: Annotated[bool, Option("--all", help="List every finding.")] = False,
    split: Splits = None,
    sequence: Sequences = None,
    workers: Workers = None,
    cluster: Cluster = None,
) -> None:
    """Read every sequence, and say what is damaged and what still works."""
    dataset = selected(root, split, sequence)
    with pool(workers, cluster) as chosen:
        findings = devkit.check(dataset, runner=chosen)
    print(findings.table() if everything else findings)
    raise Exit(0 if findings.ok else 1)


def stitch(
    root: Root,
    out: Out,
    image_format: Annotated[Literal["jpg", "png"], Option(help="Type of image file.")] = "jpg",
    radius: Annotated[
        float | None, Option(metavar="METRES", help="Distance at which the cameras agree.")
    ] = None,
    size: Annotated[str | None, Option(metavar="WxH", help="Panorama size, as 1880x240.")] = None,
    seamless: Annotated[
        bool, Option("--seamless", help="Even the exposure, and remove ghosts and the seam's step.")
    ] = False,
    split: Splits = None,
    sequence: Sequences = None,
    workers: Workers = None,
    cluster: Cluster = None,
) -> None:
    """Make the panoramas from the cameras.

    Writes OUT/images/image_stitched/<sequence>/<frame>.jpg. By default they match the official
    panoramas, so that the official labels fit.
    """
    dataset, pixels = selected(root, split, sequence), None if size is None else parse_size(size)
    with pool(workers, cluster, processes=False) as chosen:
        report = devkit.stitch(
            dataset,
            out,
            image_format=image_format,
            radius=radius,
            size=pixels,
            seamless=seamless,
            runner=chosen,
        )
    print(report)
