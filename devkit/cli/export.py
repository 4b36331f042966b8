"""The command export."""

from typing import Annotated, Literal

from typer import Argument, Option

import devkit
from devkit.cli.options import Cluster, Out, Root, Sequences, Splits, Workers, given, pool, selected

_FORMATS = "coco, yolo, mot, kitti, kitti-tracking, openpcdet, jrdb-det or jrdb-track."


def export(
    export_format: Annotated[str, Argument(metavar="FORMAT", help=_FORMATS)],
    root: Root,
    out: Out,
    labels_only: Annotated[
        bool, Option("--labels-only", help="Write annotations alone; open no image or scan.")
    ] = False,
    camera: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="coco, yolo, mot: a camera, or all; by default the panorama. May be repeated.",
        ),
    ] = None,
    copy_images: Annotated[
        bool, Option("--copy-images", help="coco, yolo, mot: copy, not link, the images.")
    ] = False,
    tiles: Annotated[
        bool, Option("--tiles", help="coco, yolo: cut the panorama into overlapping squares.")
    ] = False,
    seam: Annotated[
        Literal["clip", "split"] | None,
        Option(help="coco: keep the larger piece of a box on the seam (the default), or both."),
    ] = None,
    whole_sweep: Annotated[
        bool, Option("--whole-sweep", help="kitti, kitti-tracking: one sample for all 360°.")
    ] = False,
    split: Splits = None,
    sequence: Sequences = None,
    workers: Workers = None,
    cluster: Cluster = None,
) -> None:
    """Convert to a training format. A second run resumes.

    For example: devkit export yolo train_dataset yolo --tiles
    """
    options = given(
        labels_only=labels_only or None,
        cameras=camera,
        copy_images=copy_images or None,
        tiles=tiles or None,
        seam=seam,
        whole_sweep=whole_sweep or None,
    )
    dataset = selected(root, split, sequence)
    with pool(workers, cluster) as runner:
        print(devkit.export(export_format, dataset, out, runner=runner, **options))
