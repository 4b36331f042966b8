"""The command export, with one subcommand for each format."""

from typing import Annotated, Literal

from typer import Option, Typer

import devkit
from devkit.cli.options import Out, Root, Sequences, Splits, Workers, runner, selected

app = Typer(help="Convert to a training format.", no_args_is_help=True, rich_markup_mode=None)

LabelsOnly = Annotated[
    bool, Option("--labels-only", help="Write annotations alone; open no image or scan.")
]


@app.command()
def coco(
    root: Root,
    out: Out,
    camera: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="panorama (the default), a camera such as image_0, or all for the five cameras. "
            "May be repeated.",
        ),
    ] = None,
    seam: Annotated[
        Literal["clip", "split"],
        Option(help="Keep the larger piece of a box on the seam, or both pieces."),
    ] = "clip",
    labels_only: LabelsOnly = False,
    copy_images: Annotated[bool, Option("--copy-images", help="Copy, not link, images.")] = False,
    split: Splits = None,
    sequence: Sequences = None,
    workers: Workers = None,
) -> None:
    """2D boxes and tracks as OUT/annotations/<split>.json."""
    report = devkit.export_coco(
        selected(root, split, sequence),
        out,
        cameras=camera or "panorama",
        seam=seam,
        labels_only=labels_only,
        copy_images=copy_images,
        runner=runner(workers),
    )
    print(report)


@app.command()
def kitti(
    root: Root,
    out: Out,
    labels_only: LabelsOnly = False,
    split: Splits = None,
    sequence: Sequences = None,
    workers: Workers = None,
) -> None:
    """Strict KITTI, with one sample for each camera."""
    dataset = selected(root, split, sequence)
    print(devkit.export_kitti(dataset, out, labels_only=labels_only, runner=runner(workers)))
