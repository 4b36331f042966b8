"""Exporting a dataset as strict KITTI, one sample for each camera of each frame."""

import copy
import functools
import hashlib
import itertools
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from devkit.datasets.dataset import Dataset
from devkit.datasets.frame import Frame
from devkit.datasets.parts import Annotated, Part
from devkit.datasets.sequence import Sequence
from devkit.errors import InputError
from devkit.formats.kitti import NOBODY, KittiView
from devkit.geometry.arrays import Ints
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.rig import PANORAMA
from devkit.geometry.tracks import same_object
from devkit.geometry.warp import rectify
from devkit.io.documents import blame
from devkit.io.images import encode_image
from devkit.io.output import OutputFolder, write_atomic
from devkit.io.runner import Runner
from devkit.io.text import format_csv
from devkit.jobs.report import Report
from devkit.jobs.selection import batches, complete_frames, is_labelled, usable_labels

_ENTRIES = "ImageSets", "training", "testing", "samples.csv"
_MOST_SAMPLES = 1_000_000  # MMDetection3D needs ids of six digits.
_UNKNOWN_OCCLUSION = 3


class _Sample(NamedTuple):
    id: str
    sequence: str
    frame: int
    camera: str
    split: str


@dataclass(frozen=True)
class _Chunk:
    """Some frames of a sequence. Sample ids count from `first_id`, by frame and then camera."""

    sequence: Sequence
    frames: Ints
    first_id: int
    boxes: Boxes3D | None

    def __len__(self) -> int:
        return len(self.frames)


def export_kitti(
    dataset: Dataset,
    out: str | os.PathLike[str],
    *,
    labels_only: bool = False,
    runner: Runner | None = None,
) -> Report:
    """Write `training/`, `testing/`, `ImageSets/` and `samples.csv` below `out`.

    Args:
        dataset: What to export.
        out: The folder to write to.
        labels_only: Write labels and calibration for every labelled frame, but no image or cloud.
        runner: How to run the job.
    """
    report = Report(Path(out))
    frames = _choose_frames(dataset, labels_only, report)
    samples = _number_samples(dataset, frames)
    if not samples:
        raise report.nothing_to_do("without images and scans, use --labels-only; see `devkit info`")
    table = format_csv([_Sample._fields, *samples])
    plan = hashlib.sha256(table).hexdigest()[:16]
    output = OutputFolder.claim(out, "kitti", _ENTRIES, protected=dataset.folders, plan=plan)

    empty = set[int]()
    results = (runner or Runner()).map(
        functools.partial(_write_chunk, output, labels_only),
        _chunks(dataset, frames, 128 if labels_only else 4, report),
        title="KITTI",
        total=sum(map(len, frames.values())),
    )
    for empty_ids, rows, unseen in results:
        empty.update(empty_ids)
        report.written["label rows (a person between two cameras has two)"] += rows
        report.left_out["3D boxes that no camera sees"] += unseen

    # The lists come last, so that they never name a sample that is not there.
    for split in ("train", "val", "test"):
        ids = [sample.id for sample in samples if sample.split == split]
        listed = [id_ for id_ in ids if split != "train" or int(id_) not in empty]
        text = "".join(f"{id_}\n" for id_ in listed)
        write_atomic(output.folder("ImageSets") / f"{split}.txt", text.encode())
        report.written[f"samples in ImageSets/{split}.txt"] = len(listed)
        report.left_out[f"samples with nobody in view, from {split}.txt only"] = len(ids) - len(
            listed
        )
    write_atomic(output.path / "samples.csv", table)
    report.notes.append(
        "KITTI has no place for track ids, and each 2D box is the outline of the 3D box.\n"
        "samples.csv leads from an id back to its sequence, frame and camera."
    )
    return report


def _choose_frames(dataset: Dataset, labels_only: bool, report: Report) -> dict[str, Ints]:
    frames = {}
    labelled = {
        split: is_labelled(dataset.split(split), [Part("boxes3d")]) for split in dataset.splits
    }
    for sequence in map(copy.copy, dataset):  # A copy forgets what it read: memory stays flat.
        needs = [Part("boxes3d")] if labelled[sequence.split] else []
        if not (labels_only and needs):
            needs += [*(Part("image", camera) for camera in sequence.rig.cameras), Part("points")]
        frames[sequence.name] = complete_frames(sequence, needs, report.left_out)
    return frames


def _number_samples(dataset: Dataset, frames: dict[str, Ints]) -> list[_Sample]:
    views = [
        (sequence.name, frame, camera, sequence.split)
        for sequence in dataset
        for frame in frames[sequence.name].tolist()
        for camera in sequence.rig.cameras
    ]
    if len(views) > _MOST_SAMPLES:
        raise InputError(f"KITTI ids end at 999999, but there are {len(views):,}; select fewer")
    return [_Sample(f"{number:06d}", *view) for number, view in enumerate(views)]


def _chunks(
    dataset: Dataset, frames: dict[str, Ints], size: int, report: Report
) -> Iterator[_Chunk]:
    first_id = 0
    for sequence in map(copy.copy, dataset):
        numbers, labels = frames[sequence.name], None
        if len(numbers) and Part("boxes3d") in sequence.parts:
            boxes = usable_labels(sequence.boxes3d(), numbers, dataset.categories, report.left_out)
            labels = Annotated(_with_occlusion(boxes, sequence, numbers, report), numbers)
        for batch in batches(numbers, size):
            yield _Chunk(sequence, batch, first_id, labels and labels.between(batch[0], batch[-1]))
            first_id += len(batch) * len(sequence.rig.cameras)


def _with_occlusion(boxes: Boxes3D, sequence: Sequence, frames: Ints, report: Report) -> Boxes3D:
    """Give each box the occlusion of the same person in the panorama; without labels there, 0."""
    occlusion = np.zeros(len(boxes), np.int8)
    if Part("boxes2d", PANORAMA) in sequence.parts:
        seen = sequence.boxes2d(PANORAMA)
        seen = seen[np.isin(seen.require("frame"), frames)]
        levels = np.append(seen.attributes["occlusion"], -1)[same_object(boxes, seen)]
        occlusion = np.where(levels < 0, _UNKNOWN_OCCLUSION, levels)
        report.left_out["2D boxes of people with no 3D box"] += int(
            np.sum(same_object(seen, boxes) < 0)
        )
    return boxes.replace(attributes={"occlusion": occlusion})


def _write_chunk(
    output: OutputFolder, labels_only: bool, chunk: _Chunk
) -> tuple[list[int], int, int]:
    """Returns the ids of the empty samples, the rows written, and the boxes in no view."""
    rig = chunk.sequence.rig
    views = {name: KittiView(camera) for name, camera in rig.cameras.items()}
    ids = chunk.first_id + np.arange(len(chunk) * len(views)).reshape(-1, len(views))
    half = "testing" if chunk.sequence.split == "test" else "training"
    folder = functools.cache(functools.partial(output.folder, half))

    def write(kind: str, id_: int, suffix: str, data: bytes) -> None:
        write_atomic(folder(kind) / f"{id_:06d}.{suffix}", data)

    if not labels_only:
        for number, frame_ids in zip(chunk.frames.tolist(), ids.tolist(), strict=True):
            frame = Frame(chunk.sequence, number)
            points, images = frame.points(), frame.images()
            for id_, (name, view) in zip(frame_ids, views.items(), strict=True):
                with blame(frame):
                    image = rectify(images[name], view.source)
                write("image_2", id_, "png", encode_image(image, "png"))
                write("velodyne", id_, "bin", view.cloud(points))

    empty, in_view = [], []
    for view, view_ids in zip(views.values(), ids.T.tolist(), strict=True):
        constants = {"calib": view.calibration()}
        if rig.floor is not None and not labels_only:
            constants["planes"] = view.plane(rig.floor)
        for id_, (kind, data) in itertools.product(view_ids, constants.items()):
            write(kind, id_, "txt", data)
        if chunk.boxes is not None:
            texts, shown = view.labels(
                chunk.boxes, chunk.boxes.attributes["occlusion"], chunk.frames
            )
            in_view.append(shown)
            for id_, text in zip(view_ids, texts, strict=True):
                write("label_2", id_, "txt", text or NOBODY)
                empty += [] if text else [id_]
    return empty, int(np.sum(in_view)), int(np.sum(~np.any(in_view, axis=0))) if in_view else 0
