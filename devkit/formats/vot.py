"""A tracker's results for one sequence, as the VOT toolkit and its imitators store them."""

import re
import struct
from typing import NamedTuple

import numpy as np

from devkit.datasets.cdtb.lines import (
    Lines,
    Regions,
    enclose_mask,
    enclose_polygon,
    read_regions,
    read_values,
)
from devkit.errors import InputError
from devkit.geometry.arrays import Floats
from devkit.io.documents import Document
from devkit.io.text import count_of
from devkit.io.tree import Folder

EXPERIMENT = "rgbd-unsupervised"

_REGION_ENDINGS = "_001.txt", "_001.bin", ".txt", ".bin"  # The first that is there is read.
_CONFIDENCE_ENDINGS = "_confidence.value", "_confidence.txt", "_scores.txt"

_HEADER, _POLYGON, _MASK = struct.Struct("<hI"), struct.Struct("<BH"), struct.Struct("<BhhHHH")
_CODE_RECORD = np.dtype([("type", "u1"), ("code", "<u4")])
_BOX_RECORD = np.dtype([("type", "u1"), ("xywh", "<f4", 4)])
_CODES_OR_BOXES = re.compile(rb"(?:\x00.{4})+|(?:\x01.{16})+", re.DOTALL)


class Trajectory(NamedTuple):
    """A tracker's answers for the N frames of a sequence.

    Attributes:
        regions: Its boxes.
        confidence: (N,) on any scale; NaN never reaches a threshold.
    """

    regions: Regions
    confidence: Floats


class ResultFile(NamedTuple):
    """The file of a trajectory's regions. The confidences are beside it."""

    folder: Folder
    name: str

    @classmethod
    def find(cls, run: Folder, sequence: str) -> "ResultFile | None":
        """A sequence's file in a run's folder, or in the sequence's own folder there."""
        own = run.spelling(sequence)
        for folder in [run / own, run] if own in run.folders else [run]:
            for ending in _REGION_ENDINGS:
                if (name := folder.spelling(sequence + ending)) in folder.files:
                    return cls(folder, name)
        return None

    def read(self, length: int, missing_confidence: float | None = None) -> Trajectory:
        """The trajectory, which must have `length` frames.

        A box without a confidence gets `missing_confidence`, and is an error without that. The
        first frame needs none: the tracker is given its box.
        """
        document = self._document(self.name)
        regions = (read_binary if self.name.lower().endswith(".bin") else read_regions)(document)
        _check_length(document, len(regions.xywh), length)
        remedy = "--missing-confidence 0 assumes 0, as the VOT toolkit does"
        names = [self.folder.spelling(self.name[:-4] + ending) for ending in _CONFIDENCE_ENDINGS]
        if not (found := [name for name in names if name in self.folder.files]):
            if missing_confidence is None:
                raise InputError(f"{self.folder.path / names[0]} is missing; {remedy}")
            return Trajectory(regions, np.full(length, float(missing_confidence)))

        document = self._document(found[0])
        values, is_blank = read_values(lines := Lines.of(document))
        if is_blank[length:].all():
            values, is_blank = values[:length], is_blank[:length]
        _check_length(document, len(values), length)
        if missing_confidence is not None:
            values[is_blank] = missing_confidence
        elif len(lacking := np.flatnonzero((is_blank & regions.present)[1:])):
            raise InputError(f"{lines.place(lacking[0] + 1)}: the box has no confidence; {remedy}")
        return Trajectory(regions, values)

    def _document(self, name: str) -> Document:
        return Document(self.folder.path / name, self.folder.read(name))


def _check_length(document: Document, count: int, length: int) -> None:
    if count != length:
        raise InputError(
            f"{document.path} covers {count_of(count, 'frame')}, but the sequence has {length:,}; "
            "it needs one entry for each frame, the first included"
        )


def read_binary(document: Document) -> Regions:
    """The toolkit's binary form: a header, then a typed record for each frame."""
    data, at, enclosed = document.text, _HEADER.size, 0
    blocks: list[Floats] = [np.empty((0, 4))]
    try:
        version, count = _HEADER.unpack_from(data)
        while version == 1 and at < len(data):
            xywh, end = _read_records(data, at)
            blocks.append(xywh)
            at, enclosed = end, enclosed + (data[at] > 1)
        if version != 1 or count != sum(map(len, blocks)):
            raise ValueError(f"its header gives version {version} and {count:,} frames")
    except (struct.error, ValueError) as error:
        raise InputError(
            f"{document.path}, frame {sum(map(len, blocks)) + 1}: not a whole VOT trajectory of "
            f"boxes ({error}); run the tracker on this sequence again"
        ) from None
    return Regions.checked(np.concatenate(blocks), f"{document.path}, frame", enclosed)


def _read_records(data: bytes, at: int) -> tuple[Floats, int]:
    """(M, 4) boxes of a stretch of codes or of boxes, or of one other shape, and where it ends."""
    if stretch := _CODES_OR_BOXES.match(data, at):
        if data[at] == 1:
            return np.frombuffer(stretch[0], _BOX_RECORD)["xywh"], stretch.end()
        return np.full((len(stretch[0]) // _CODE_RECORD.itemsize, 4), np.nan), stretch.end()
    match data[at]:
        case 2:
            _, count = _POLYGON.unpack_from(data, at)
            corners = np.frombuffer(data, "<f4", 2 * count, at + _POLYGON.size)
            return enclose_polygon(corners)[np.newaxis], at + _POLYGON.size + corners.nbytes
        case 3:
            _, *patch, count = _MASK.unpack_from(data, at)
            runs = np.frombuffer(data, "<u2", count, at + _MASK.size)
            mask = np.append(patch, runs).astype(np.float64)
            return enclose_mask(mask)[np.newaxis], at + _MASK.size + runs.nbytes
        case 4:
            raise ValueError("a point has no area to score")
    raise ValueError(f"a record of type {data[at]} is cut short or unknown")


def encode_results(
    sequence: str, trajectory: Trajectory, seconds: Floats | None = None
) -> dict[str, bytes]:
    """Text files that every version of the toolkit reads, by path below a tracker's folder.

    The first frame is written as the toolkit does: code 1, and no confidence.

    Args:
        sequence: Its name.
        trajectory: The results.
        seconds: (N,) time taken for each frame.
    """
    regions, confidence = trajectory
    boxes = _lines("%r,%r,%r,%r\n", regions.xywh[1:]).replace(b"nan,nan,nan,nan", b"0")
    stem = f"{EXPERIMENT}/{sequence}/{sequence}_001"
    files = {
        f"{stem}.txt": b"1\n" + boxes,
        f"{stem}_confidence.value": b"\n" + _lines("%r\n", confidence[1:]),
    }
    return files if seconds is None else files | {f"{stem}_time.value": _lines("%.6f\n", seconds)}


def _lines(row: str, values: Floats) -> bytes:
    return (row * len(values) % tuple(values.ravel().tolist())).encode()
