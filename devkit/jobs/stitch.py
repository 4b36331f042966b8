"""Regenerating a dataset's panoramas."""

import functools
import os
from pathlib import Path
from typing import get_args

from devkit.datasets.dataset import Dataset
from devkit.datasets.frame import Frame
from devkit.datasets.parts import Part
from devkit.errors import InputError
from devkit.io.documents import blame
from devkit.io.images import ImageFormat, encode_image
from devkit.io.output import OutputFolder, write_atomic
from devkit.io.runner import Runner
from devkit.jobs.report import Report
from devkit.jobs.selection import batches, complete_frames
from devkit.panorama.stitcher import Stitcher

_FOLDER = "images/image_stitched"


def stitch(
    dataset: Dataset,
    out: str | os.PathLike[str],
    *,
    image_format: ImageFormat = "jpg",
    radius: float | None = None,
    size: tuple[int, int] | None = None,
    runner: Runner | None = None,
) -> Report:
    """Write `out/images/image_stitched/<sequence>/<frame>.<image_format>` for every frame.

    `radius` and `size` are as for `Stitcher`.
    """
    if image_format not in get_args(ImageFormat):
        raise InputError(f"image_format must be 'jpg' or 'png', not {image_format!r}")
    report, chunks = Report(Path(out) / _FOLDER), []
    for sequence in dataset:
        needs = [Part("image", camera) for camera in sequence.rig.cameras]
        frames = complete_frames(sequence, needs, report.left_out)
        chunks += [[Frame(sequence, n) for n in batch.tolist()] for batch in batches(frames, 8)]
    if not chunks:
        raise report.nothing_to_do("stitching needs the images of every camera")
    rigs = {id(chunk[0].rig): chunk[0].rig for chunk in chunks}
    stitchers = {
        key: Stitcher(rig, radius=radius, size=size, threads=1) for key, rig in rigs.items()
    }

    plan = f"{image_format}-{radius}-{size and 'x'.join(map(str, size))}"
    output = OutputFolder.claim(out, "stitch", [_FOLDER], protected=dataset.folders, plan=plan)
    tasks = [(frames, stitchers[id(frames[0].rig)]) for frames in chunks]
    counts = (runner or Runner()).map(
        functools.partial(_stitch_frames, output, image_format),
        tasks,
        title="Stitching",
        total=sum(map(len, chunks)),
        size=lambda task: len(task[0]),
    )
    report.written["panoramas"] = sum(counts)
    if any(stitchers[key].camera != rig.panorama for key, rig in rigs.items() if rig.panorama):
        report.notes.append("The dataset's panorama labels fit only its own radius and size.")
    return report


def _stitch_frames(
    output: OutputFolder, image_format: ImageFormat, task: tuple[list[Frame], Stitcher]
) -> int:
    frames, stitcher = task
    folder = output.folder(_FOLDER, frames[0].sequence.name)
    for frame in frames:
        with blame(frame):
            panorama = stitcher(frame.images())
        write_atomic(
            folder / f"{frame.number:06d}.{image_format}", encode_image(panorama, image_format)
        )
    return len(frames)
