"""Exporting a dataset's 2D labels as COCO."""

import copy
import itertools
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from devkit.datasets.dataset import Dataset
from devkit.datasets.frame import Frame
from devkit.datasets.parts import Part
from devkit.datasets.sequence import Sequence
from devkit.errors import InputError
from devkit.formats.coco import CocoWriter, Seam, Video
from devkit.geometry.rig import PANORAMA
from devkit.io.documents import read_bytes
from devkit.io.output import OutputFolder, link_atomic, open_atomic, write_atomic
from devkit.io.runner import Runner
from devkit.jobs.report import Report
from devkit.jobs.selection import complete_frames, is_labelled, usable_labels

_CAMERAS_PER_SEQUENCE = 10


def export_coco(
    dataset: Dataset,
    out: str | os.PathLike[str],
    *,
    cameras: str | Iterable[str] = PANORAMA,
    seam: Seam = "clip",
    labels_only: bool = False,
    copy_images: bool = False,
    runner: Runner | None = None,
) -> Report:
    """Write `out/annotations/<split>.json`, and links to the images below `out/images`.

    Args:
        dataset: What to export.
        out: The folder to write to.
        cameras: "panorama", cameras' names, or "all" for every physical camera.
        seam: For a box on the seam, "clip" keeps its larger piece and "split" both.
        labels_only: Write annotations for every labelled frame, and nothing else. Their file
            names hold below the dataset's own image folder too.
        copy_images: Copy the images, so that the export can move to another machine.
        runner: How to run the job.
    """
    if seam not in get_args(Seam):
        raise InputError(f"seam must be 'clip' or 'split', not {seam!r}")
    names = _camera_names(dataset, [cameras] if isinstance(cameras, str) else list(cameras))
    entries = ["annotations"] if labels_only else ["annotations", "images"]
    output = OutputFolder.claim(out, "coco", entries, protected=dataset.folders)
    report = Report(Path(out))
    for split in dataset.splits:
        sequences = dataset.split(split)
        labelled = is_labelled(sequences, [Part("boxes2d", name) for name in names])
        gather = _Gather(output, dataset.categories, labelled, labels_only, copy_images)
        # A copy forgets its labels once it is done with, which keeps memory flat.
        tasks = ((copy.copy(sequence), name) for sequence in sequences for name in names)
        videos = (runner or Runner()).map(
            gather,
            tasks,
            title=f"COCO {split}",
            total=len(sequences) * len(names),
            unit="video",
            size=lambda _: 1,
        )
        _write_split(output, split, dataset, seam, _with_frames(videos, report), report)
    if not +report.written:
        raise report.nothing_to_do("without images and scans, use --labels-only; see `devkit info`")
    return report


def _camera_names(dataset: Dataset, asked: list[str]) -> list[str]:
    rig = dataset[0].rig
    names = {name for item in asked for name in (rig.cameras if item == "all" else [item])}
    for name in names:
        rig.camera(name)
    return [name for name in rig.views if name in names]


@dataclass(frozen=True)
class _Gather:
    """The task for one camera of one sequence: read its labels and link its images."""

    output: OutputFolder
    categories: tuple[str, ...]
    labelled: bool
    labels_only: bool
    copy_images: bool

    def __call__(self, task: tuple[Sequence, str]) -> tuple[Video, Counter[str]]:
        sequence, name = task
        camera, left_out = sequence.rig.camera(name), Counter[str]()
        needs = [Part("boxes2d", name)] if self.labelled else []
        if not (self.labels_only and self.labelled):
            needs.append(Part("image", name))
        frames = complete_frames(sequence, needs, left_out)
        file_names = [sequence.image_name(name, number) for number in frames.tolist()]
        boxes = None
        if len(frames) and self.labelled:
            boxes = usable_labels(sequence.boxes2d(name), frames, self.categories, left_out)
        if len(frames) and not self.labels_only:
            self._place_images([Frame(sequence, n) for n in frames.tolist()], name, file_names)
        video_id = sequence.id * _CAMERAS_PER_SEQUENCE + list(sequence.rig.views).index(name) + 1
        size = camera.width, camera.height
        return Video(video_id, sequence.name, name, size, frames, file_names, boxes), left_out

    def _place_images(self, frames: list[Frame], camera: str, file_names: list[str]) -> None:
        first = frames[0].image(camera)
        frames[0].camera(camera).check_image(first, str(frames[0].path("image", camera)))
        folder = self.output.folder("images", str(Path(file_names[0]).parent))
        for frame in frames:
            source = frame.path("image", camera)
            if self.copy_images:
                write_atomic(folder / source.name, read_bytes(source))
            else:
                link_atomic(folder / source.name, source)


def _with_frames(results: Iterable[tuple[Video, Counter[str]]], report: Report) -> Iterator[Video]:
    for video, left_out in results:
        report.left_out.update(left_out)
        if len(video.frames):
            yield video


def _write_split(
    output: OutputFolder,
    split: str,
    dataset: Dataset,
    seam: Seam,
    videos: Iterator[Video],
    report: Report,
) -> None:
    if (first := next(videos, None)) is None:
        return
    name = f"annotations/{split}.json"
    with open_atomic(output.folder("annotations") / f"{split}.json") as file:
        writer = CocoWriter(file, f"{dataset.name} {split}", dataset.categories, seam)
        for video in itertools.chain([first], videos):
            tally = writer.add(video)
            report.written[f"images in {name}"] += len(video.frames)
            report.written[f"boxes in {name}"] += tally.boxes
            report.written[f"of those, people to ignore (iscrowd) in {split}"] += tally.crowd
            report.left_out["boxes with no area inside their image"] += tally.outside
            report.left_out["smaller pieces of seam boxes (--seam split keeps them)"] += tally.cut
        writer.finish()
    if first.boxes is None:
        report.notes.append(f"{name} lists images alone: the download has no labels for them.")
