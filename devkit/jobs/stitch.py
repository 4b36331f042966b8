"""Regenerating a dataset's panoramas."""

import functools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from devkit._arguments import one_of
from devkit.datasets.dataset import Dataset
from devkit.datasets.frame import Frame
from devkit.datasets.parts import Part
from devkit.datasets.sequence import Sequence
from devkit.errors import NotAvailableError
from devkit.geometry.rig import PANORAMA
from devkit.io.documents import blame
from devkit.io.images import ImageFormat, encode_image
from devkit.io.journal import Files, Outcome, Output, Step
from devkit.io.runner import Runner
from devkit.jobs.report import Report
from devkit.jobs.selection import blocks, complete_frames
from devkit.panorama.stitcher import Stitcher

_FOLDER = "images/image_stitched"


def stitch(
    dataset: Dataset,
    out: str | os.PathLike[str],
    *,
    image_format: ImageFormat = "jpg",
    radius: float | None = None,
    size: tuple[int, int] | None = None,
    seamless: bool = False,
    runner: Runner | None = None,
) -> Report:
    """Write `out/images/image_stitched/<sequence>/<frame>.<image_format>` for every frame.

    `radius`, `size` and `seamless` are as for `Stitcher`.
    """
    one_of(image_format, get_args(ImageFormat), "image_format")
    output, report = Output.at(out, "stitch", dataset.folders), Report(Path(out) / _FOLDER)
    frames = {one.name: complete_frames(one, _needs(one), report.left_out) for one in dataset}
    if not (total := sum(map(len, frames.values()))):
        raise report.nothing_to_do("stitching needs the images of every camera")

    def steps(sequence: Sequence) -> Iterator[Step]:
        stitcher = Stitcher(sequence.rig, radius=radius, size=size, seamless=seamless, threads=1)
        if sequence.rig.views.get(PANORAMA) not in (None, stitcher.camera):
            report.notes = ["The dataset's panorama labels fit only its own radius and size."]
        for block, numbers in blocks(frames[sequence.name], 32):
            batch = [Frame(sequence, number) for number in numbers.tolist()]
            yield Step(
                f"{sequence.name}/{block}",
                functools.partial(_stitch_frames, stitcher, image_format, batch),
                inputs=[
                    p for part in _needs(sequence) for p in sequence.files_behind(part, numbers)
                ],
                options=(image_format, stitcher),
                size=len(batch),
            )

    every = (step for one in dataset if len(frames[one.name]) for step in steps(one))
    report.add(output.run(every, runner, title="Stitching", total=total))
    return report


def _needs(sequence: Sequence) -> list[Part]:
    if not sequence.rig.cameras:
        raise NotAvailableError(f"{sequence.name} has no ring of calibrated cameras to stitch")
    return [Part("image", name) for name in sequence.rig.cameras]


def _stitch_frames(
    stitcher: Stitcher, image_format: ImageFormat, frames: list[Frame], files: Files
) -> Outcome:
    for frame in frames:
        with blame(frame):
            panorama = stitcher(frame.images())
        stem = f"{_FOLDER}/{frame.sequence.name}/{frame.number:06d}"
        files.write(f"{stem}.{image_format}", encode_image(panorama, image_format))
        files.discard(f"{stem}.{'png' if image_format == 'jpg' else 'jpg'}")
    return Outcome({"panoramas": len(frames)})
