"""Finding the labels to score against: in a download, in the official text layouts or in memory."""

import copy
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeAlias, cast

import numpy as np

from devkit.datasets.dataset import Dataset
from devkit.datasets.jrdb.boxes import PEDESTRIAN
from devkit.datasets.jrdb.catalogue import CATALOGUE, benchmark_number
from devkit.datasets.jrdb.download import open_jrdb
from devkit.datasets.jrdb.layout import frame_files
from devkit.datasets.parts import Annotated, Part
from devkit.datasets.sequence import Sequence
from devkit.errors import InputError, MixedReleasesError, NotAvailableError
from devkit.evaluation.jrdb.reading import InMemory, Reader, as_labels
from devkit.evaluation.options import by_sequence
from devkit.formats.predictions import Predictions
from devkit.geometry.arrays import Ints
from devkit.geometry.boxes import AnyBoxes
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.rig import PANORAMA
from devkit.geometry.table import MOST_FRAMES, Annotations
from devkit.geometry.tracks import same_object
from devkit.io.tree import Folder

Truth: TypeAlias = str | os.PathLike[str] | Dataset | Sequence | InMemory | Mapping[str, InMemory]

ONLY_SEQUENCE = "sequence"
"""The name of tables that were given without one."""

_LIST_PREFIX = "evaluate_tracking.seqmap."
_LIST_ROW = re.compile(r"([^\s,;]+)[\s,;]+[^\s,;]+[\s,;]+\d+[\s,;]+0*(\d{1,6})(?:\.0*)?[\s,;]*")


@dataclass(frozen=True)
class Labels:
    """One sequence of the truth.

    Attributes:
        name: As the truth calls it.
        load: Reads the labels, with the frames that are to be scored.
        recording: The name of the JRDB sequence, if that is known and another.
        split: Its split, if known.
        open_ended: Whether results may run past the last label, the length being unknown.
        exported: If the results are predictions for an export, its frames; no others are scored.
        release: Gives the release of the dataset, if that is known.
    """

    name: str
    load: Callable[[], Annotated[AnyBoxes]] = NotImplemented
    recording: str | None = None
    split: str | None = None
    open_ended: bool = False
    exported: Ints | None = None
    release: Callable[[], str | None] | None = None

    @property
    def tags(self) -> frozenset[str]:
        """What kind of scene it is, if known."""
        entry = CATALOGUE.get(self.recording or self.name)
        return entry.tags if entry else frozenset()


def find_truth(truth: Truth, reader: Reader, splits: Collection[str]) -> list[Labels]:
    """Every sequence that has this benchmark's labels. `splits` may pick a sequence list."""
    if isinstance(truth, str | os.PathLike):
        path = Path(truth).expanduser()
        if not (dataset := path.is_dir() and open_jrdb(path.resolve())):
            find = _find_track_files if reader.benchmark.tracking else _find_frame_files
            return find(Folder.open(path), reader, splits)
        # Each copy forgets its labels once it is scored, which keeps memory flat.
        return _labelled(dataset, reader, copy.copy)
    if isinstance(truth, Dataset | Sequence):
        return _labelled(
            [truth] if isinstance(truth, Sequence) else truth, reader, lambda kept: kept
        )
    return [
        Labels(
            name,
            partial(reader.in_memory, tables, f"the truth of {name}"),
            split=_split_of(name),
            open_ended=isinstance(tables, AnyBoxes),
        )
        for name, tables in by_sequence(truth, ONLY_SEQUENCE).items()
    ]


def _split_of(name: str | None) -> str | None:
    return CATALOGUE[name].split if name in CATALOGUE else None


def _labelled(
    sequences: Iterable[Sequence], reader: Reader, handle: Callable[[Sequence], Sequence]
) -> list[Labels]:
    part = reader.benchmark.labels
    found = [
        Labels(
            one.name,
            partial(_from_download, handle, one, reader),
            split=one.split,
            release=partial(getattr, one, "release"),
        )
        for one in sequences
        if part in one.parts
    ]
    if not found:
        raise NotAvailableError(f"the download has no {part}, which {reader.benchmark.name} needs")
    return found


def _from_download(
    handle: Callable[[Sequence], Sequence], sequence: Sequence, reader: Reader
) -> Annotated[AnyBoxes]:
    sequence, part = handle(sequence), reader.benchmark.labels
    boxes, frames = sequence.annotated(part)
    boxes = cast(AnyBoxes, boxes[boxes.require("category") == PEDESTRIAN])
    other = Part("boxes2d", PANORAMA) if reader.benchmark.in_3d else Part("boxes3d")
    if other in sequence.parts and not reader.benchmark.tracking:
        boxes = _joined(boxes, sequence.annotated(other).table)
    return Annotated(reader.table(as_labels(boxes), sequence.source(part)), frames)


def _joined(boxes: AnyBoxes, other: Annotations) -> AnyBoxes:
    """As in the official files, give each person what their box in the other modality knows."""
    other = other[other.require("category") == PEDESTRIAN]
    rows = same_object(boxes, other)
    if not isinstance(boxes, Boxes2D):
        occlusion = np.append(other.attributes["occlusion"], -1)[rows]
        return boxes.replace(attributes={**boxes.attributes, "occlusion": occlusion})
    distance = np.append(np.hypot(*other.require("center").T[:2]), np.nan)[rows]
    frames = np.delete(other.require("frame"), rows[rows >= 0])
    unseen = Boxes2D(
        np.full((len(frames), 4), -1.0),
        frame=frames,
        attributes={
            "occlusion": np.full(len(frames), -1),
            "distance": np.full(len(frames), np.nan),
        },
        wrap_width=boxes.wrap_width,
    )
    attributes = {"occlusion": boxes.attributes["occlusion"], "distance": distance}
    return Boxes2D.concatenate([boxes.replace(attributes=attributes, ignore=None), unseen])


def _find_frame_files(top: Folder, reader: Reader, _splits: Collection[str]) -> list[Labels]:
    def sequences(folder: Folder) -> list[Labels]:
        below = ((name, folder / name) for name in folder.folders)
        found = ((name, one, frame_files(one.path, one.files, (".txt",))) for name, one in below)
        return [
            Labels(name, partial(_from_frame_files, reader, one, files), split=_split_of(name))
            for name, one, files in found
            if files
        ]

    return _only(top, sequences, "<sequence>/000000.txt")


def _from_frame_files(reader: Reader, folder: Folder, files: dict[int, str]) -> Annotated[AnyBoxes]:
    return Annotated(reader.frame_files(folder, files), np.fromiter(files, np.int64))


def _find_track_files(top: Folder, reader: Reader, splits: Collection[str]) -> list[Labels]:
    def sequences(folder: Folder) -> list[Labels]:
        if reader.benchmark.is_other_modality(folder.path.relative_to(top.path).parts):
            return []
        if "label_02" in folder.folders and (listed := _sequence_lists(folder, splits)):
            return [_listed(reader, folder / "label_02", name, *listed[name]) for name in listed]
        names = [name[:-4] for name in folder.files if name.endswith(".txt")]
        return [
            Labels(
                name,
                partial(_from_track_file, reader, folder, name, None),
                split=_split_of(name),
                open_ended=True,
            )
            for name in names
            if name.isdecimal() or name in CATALOGUE
        ]

    return _only(top, sequences, "label_02/0000.txt")


def _listed(reader: Reader, folder: Folder, name: str, frames: int, split: str | None) -> Labels:
    """A number with the length of the JRDB sequence that bears it is that sequence."""
    same = (
        known
        for known, entry in CATALOGUE.items()
        if name == known or (name == benchmark_number(known) and frames - entry.frames in (0, 2))
    )
    recording = next(same, None)
    load = partial(_from_track_file, reader, folder, name, frames)
    return Labels(name, load, recording, split or _split_of(recording))


def _from_track_file(
    reader: Reader, folder: Folder, name: str, frames: int | None
) -> Annotated[AnyBoxes]:
    if f"{name}.txt" not in folder.files:
        raise InputError(f"{folder.path / name}.txt is missing, but the sequence list names it")
    boxes = reader.track_file(folder, f"{name}.txt", frames or MOST_FRAMES)
    return Annotated(boxes, np.arange(frames or boxes.require("frame").max(initial=0) + 1))


def _sequence_lists(folder: Folder, splits: Collection[str]) -> dict[str, tuple[int, str | None]]:
    """The frames of each sequence in the lists that were asked for, and then the list's split.

    Without any, it is the official "test" list, or else all.
    """
    lists = [n.removeprefix(_LIST_PREFIX) for n in folder.files if n.startswith(_LIST_PREFIX)]
    asked = [split for split in lists if split in splits]
    found: dict[str, tuple[int, str | None]] = {}
    for split in asked or (["test"] if "test" in lists else lists):
        for name, frames in _read_list(folder, _LIST_PREFIX + split).items():
            if found.setdefault(name, (frames, split if asked else None))[0] != frames:
                raise InputError(
                    f"{folder.path}: its lists disagree on {name}; pick one with --split"
                )
    return found


def _read_list(folder: Folder, name: str) -> dict[str, int]:
    lengths, text = {}, folder.read(name).decode("utf-8-sig", errors="replace")
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if row := _LIST_ROW.fullmatch(line):
            lengths[row[1]] = max(1, int(row[2]))
        elif line.strip(",;"):
            place = f"{folder.path / name}, line {number}"
            raise InputError(f"{place}: expected a row like '0007 empty 000000 000425'")
    if not lengths:
        raise InputError(f"{folder.path / name} lists no sequence; fill it in, or remove it")
    return lengths


def _only(top: Folder, sequences: Callable[[Folder], list[Labels]], example: str) -> list[Labels]:
    """The one set of labels at or below a folder."""
    found = dict(top.search(sequences))
    if len(found) > 1:
        places = ", ".join(str(folder.path) for folder in found)
        raise InputError(f"{top.path} holds several sets of labels; name one of {places}")
    if not found:
        raise InputError(
            f"{top.path} holds no labels for this benchmark: expected a download with labels/, "
            f"or text files such as {example}"
        )
    return next(iter(found.values()))


def as_exported(labels: Labels, predictions: Predictions) -> Labels:
    """A sequence with only the frames that an export gave the model."""
    name = labels.recording or labels.name
    ours, theirs = labels.release and labels.release(), predictions.releases.get(name)
    if ours and theirs and ours != theirs:
        raise MixedReleasesError(
            f"the export was made from the {theirs} release, but the truth is of {ours}, which "
            f"numbers its frames differently; score against the {theirs} labels"
        )
    return replace(labels, exported=predictions.frames.get(name))
