"""VOT's text files, in which line n describes frame n: regions, single values and tags.

`io.rows` skips blank lines and refuses NaN, both of which mean something here.
"""

import codecs
import os
import re
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from devkit.errors import InputError
from devkit.geometry.arrays import Floats, Ints, Mask
from devkit.io.documents import Document

_LARGEST = 1e9  # Pixels. Anything larger is a tracker that has diverged.
_SEPARATORS = b',;"\t\v\f\x1c\x1d\x1e\x1f'  # With all at which `str.split` cuts.
_TO_SPACES = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))
# Only these make a header. Any other word may stand for a frame, and skipping it would shift all.
_HEADER = re.compile(rb"(x y|left top) (w h|width height)|confidence|score|value|tag")
_REGION = "a line is x,y,width,height, or nan,nan,nan,nan where there is no box"


class Regions(NamedTuple):
    """One box, or none, for each of N frames.

    Attributes:
        xywh: (N, 4) left, top, width and height in pixels as written; NaN where there is no box.
        enclosed: How many were polygons or masks, and are given as their enclosing boxes.
    """

    xywh: Floats
    enclosed: int = 0

    @property
    def present(self) -> Mask:
        """(N,) True where there is a box."""
        return ~np.isnan(self.xywh[:, 0])

    @classmethod
    def checked(cls, xywh: Floats, place: str, enclosed: int = 0, first: int = 1) -> "Regions":
        """One NaN voids a box. `place` and a number from `first` name an impossible one."""
        xywh = np.where(np.isnan(xywh).any(axis=1, keepdims=True), np.nan, xywh)
        if len(bad := np.argwhere(np.abs(xywh) > _LARGEST)):
            raise InputError(
                f"{place} {bad[0, 0] + first}: the box {xywh[bad[0, 0]].tolist()} is beyond "
                f"±{_LARGEST:g} pixels; give NaN where there is no box"
            )
        return cls(xywh, enclosed)


class Lines(NamedTuple):
    """A file's lines below any header. Each ends in one line feed, with no comma before it.

    Attributes:
        path: For messages.
        text: The lines.
        first: The number of the first one in the file.
    """

    path: Path
    text: bytes
    first: int

    @classmethod
    def of(cls, document: Document) -> "Lines":
        """However the file was saved."""
        text = document.text.removeprefix(codecs.BOM_UTF8)
        text = re.sub(rb"\r{0,2}\n|\r", b"\n", text) if b"\r" in text else text
        text += b"" if text.endswith(b"\n") or not text else b"\n"
        if any(end in text for end in (b",\n", b", \n")):
            text = re.sub(rb"(?<![, ])[, ]+\n", b"\n", text)
        first, _, rest = text.partition(b"\n")
        words = b" ".join(first.translate(_TO_SPACES).lower().lstrip(b"#").split())
        is_header = _HEADER.fullmatch(words) or words == os.fsencode(document.path.stem.lower())
        return cls(document.path, rest, 2) if is_header else cls(document.path, text, 1)

    def place(self, row: int) -> str:
        """The file and line of a row."""
        return f"{self.path}, line {self.first + row}"

    def refuse(self, bad: Mask, expected: str) -> None:
        """Complain about the first of (N,) rows that is bad."""
        if bad.any():
            raise self.complaint(int(bad.argmax()), expected)

    def complaint(self, row: int, expected: str) -> InputError:
        """What a row holds, and what it should."""
        found = self.text.split(b"\n")[row].decode(errors="replace")
        if "\0" in found or "\ufffd" in found:
            return InputError(f"{self.place(row)}: this is not UTF-8; save it as such")
        shown = repr(found[:60]) if found.strip() else "no number, but every frame needs an entry"
        return InputError(f"{self.place(row)}: found {shown}; {expected}")


def read_regions(document: Document) -> Regions:
    """Ground truth or results. A line of one number is a code, and all codes mean "no box"."""
    lines = Lines.of(document)
    text = lines.text.rstrip() + b"\n"
    is_mask = np.frombuffer(text, np.uint8)[_line_edges(text)[:-1]] == ord("m")
    numbers = re.sub(rb"(?m)^m", b"", text) if is_mask.any() else text
    values, widths = _numbers(lines, numbers, _REGION)
    is_shape = is_mask | ((widths >= 6) & (widths % 2 == 0))
    is_box = (widths == 4) & ~is_mask
    lines.refuse(~(is_box | (widths == 1) | is_shape) | (is_mask & (widths < 4)), _REGION)
    xywh, firsts = np.full((len(widths), 4), np.nan), widths.cumsum() - widths
    xywh[is_box] = values[firsts[is_box, np.newaxis] + np.arange(4)]
    for line in np.flatnonzero(is_shape):
        shape = values[firsts[line] :][: widths[line]]
        xywh[line] = enclose_mask(shape) if is_mask[line] else enclose_polygon(shape)
    return Regions.checked(xywh, f"{document.path}, line", int(is_shape.sum()), lines.first)


def read_values(
    lines: Lines, expected: str = "a line holds one number, with a point for decimals"
) -> tuple[Floats, Mask]:
    """(N,) the number on each line, and (N,) True where the line is blank and that number is 0."""
    numbers, widths = _numbers(lines, lines.text, expected)
    lines.refuse(widths > 1, expected)
    values = np.zeros(len(widths))
    values[widths == 1] = numbers
    return values, widths == 0


def read_tag(document: Document, frames: int) -> Mask:
    """(frames,) True on the lines that hold 1. As in the VOT toolkit, any length will do."""
    lines, expected = Lines.of(document), "a line is 0 or 1"
    values, is_blank = read_values(lines, expected)
    lines.refuse((values != 0) & (values != 1), expected)
    if not is_blank[frames:].all():
        lines.refuse(is_blank[:frames], "remove it, since there are more lines than frames")
    return np.pad(values[:frames] == 1, (0, max(0, frames - len(values))))


def enclose_polygon(corners: Floats) -> Floats:
    """(4,) x, y, width and height round x1, y1, x2, y2 and so on."""
    low, high = corners.reshape(-1, 2).min(axis=0), corners.reshape(-1, 2).max(axis=0)
    return np.append(low, high - low)


def enclose_mask(mask: Floats) -> Floats:
    """(4,) the same round a patch's x, y, width and height, and its runs of 0 and 1 row by row."""
    (x, y, width, _), runs = mask[:4], mask[4:]
    ends, lengths = runs.cumsum()[1::2], runs[1::2]
    if not (width > 0 and lengths.any()):
        return np.full(4, np.nan)
    top, left = np.divmod((ends - lengths)[lengths > 0], width)
    bottom, right = np.divmod(ends[lengths > 0] - 1, width)
    first, last = (0, width - 1) if (bottom > top).any() else (left.min(), right.max())
    return np.array([x + first, y + top[0], last - first + 1, bottom[-1] - top[0] + 1])


def _line_edges(text: bytes) -> Ints:
    """(N + 1,) where each line starts, and where the last one ends."""
    return np.flatnonzero(np.frombuffer(b"\n" + text, np.uint8) == ord("\n"))


def _numbers(lines: Lines, text: bytes, expected: str) -> tuple[Floats, Ints]:
    """All numbers in the text of some lines, and (N,) how many each line has."""
    spaced, edges = text.translate(_TO_SPACES), _line_edges(text)

    def per_line(marks: Mask) -> Ints:
        return np.diff(np.searchsorted(np.flatnonzero(marks), edges))

    codes = np.frombuffer(b" " + spaced, np.uint8)
    is_gap = (codes == ord(" ")) | (codes == ord("\n"))
    widths = per_line(is_gap[:-1] & ~is_gap[1:])
    values = _floats(lines, spaced.decode("ascii", "replace"), expected)
    commas = per_line(np.frombuffer(text, np.uint8) == ord(","))
    remedy = "use one kind of separator, a point for decimals, and leave no field empty"
    lines.refuse((commas > 0) & (commas != widths - 1), remedy)
    if b'"' in text and (quoted := re.search(rb'"-?\d+,\d+"', text)):
        raise lines.complaint(text.count(b"\n", 0, quoted.start()), remedy)
    return values, widths


def _floats(lines: Lines, text: str, expected: str) -> Floats:
    try:
        values = msgspec.convert(text.split(), list[float], strict=False)
    except msgspec.ValidationError:  # Either a fault, or a spelling that JSON lacks, such as .5
        values = []
        for number, line in enumerate(text.split("\n")):
            try:
                values += map(float, line.split())
            except ValueError:
                raise lines.complaint(number, expected) from None
    return np.fromiter(values, np.float64, len(values))
