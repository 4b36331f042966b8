"""VOT's text files, in which line n describes frame n: regions, single values and tags.

`io.rows` skips blank lines and refuses NaN, both of which mean something here.
"""

import codecs
import re
from typing import NamedTuple

import msgspec
import numpy as np

from devkit.errors import InputError
from devkit.geometry.arrays import Floats, Ints, Mask
from devkit.io.documents import Document

_LARGEST = 1e9  # Pixels. Anything larger is a tracker that has diverged.
_TO_SPACES = bytes.maketrans(b',;\t"', b"    ")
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
    def checked(cls, xywh: Floats, place: str, enclosed: int = 0) -> "Regions":
        """One NaN voids a box. `place` and a number from 1 name a row that cannot be a box."""
        xywh = np.where(np.isnan(xywh).any(axis=1, keepdims=True), np.nan, xywh)
        if len(bad := np.argwhere(np.abs(xywh) > _LARGEST)):
            raise InputError(
                f"{place} {bad[0, 0] + 1}: the box {xywh[bad[0, 0]].tolist()} is beyond "
                f"±{_LARGEST:g} pixels; give NaN where there is no box"
            )
        return cls(xywh, enclosed)


def read_regions(document: Document) -> Regions:
    """Ground truth or results. A line of one number is a code, and all codes mean "no box"."""
    text = _plain(document).rstrip() + b"\n"
    is_mask = np.frombuffer(text, np.uint8)[_line_edges(text)[:-1]] == ord("m")
    numbers = re.sub(rb"(?m)^m", b"", text) if is_mask.any() else text
    values, widths = _numbers(document, numbers, _REGION)
    is_shape = is_mask | ((widths >= 6) & (widths % 2 == 0))
    is_box = (widths == 4) & ~is_mask
    _refuse(document, ~(is_box | (widths == 1) | is_shape) | (is_mask & (widths < 4)), _REGION)

    xywh, firsts = np.full((len(widths), 4), np.nan), widths.cumsum() - widths
    xywh[is_box] = values[firsts[is_box, np.newaxis] + np.arange(4)]
    for line in np.flatnonzero(is_shape):
        shape = values[firsts[line] :][: widths[line]]
        xywh[line] = enclose_mask(shape) if is_mask[line] else enclose_polygon(shape)
    return Regions.checked(xywh, f"{document.path}, line", int(is_shape.sum()))


def read_values(document: Document) -> tuple[Floats, Mask]:
    """(N,) the number on each line, and (N,) True where the line is blank and that number is 0."""
    expected = "a line holds one number, with a point for decimals"
    numbers, widths = _numbers(document, _plain(document), expected)
    _refuse(document, widths > 1, expected)
    values = np.zeros(len(widths))
    values[widths == 1] = numbers
    return values, widths == 0


def read_tag(document: Document) -> Mask:
    """(N,) True on the lines that hold 1."""
    text = _plain(document).translate(None, b' \t"')
    edges = _line_edges(text)
    first = np.frombuffer(text, np.uint8)[edges[:-1]]
    is_set, lengths = first == ord("1"), np.diff(edges) - 1
    _refuse(document, lengths != (is_set | (first == ord("0"))), "a line is 0 or 1")
    return np.asarray(is_set)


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


def _plain(document: Document) -> bytes:
    """The text with every line ending in one line feed, and no comma before it."""
    text = document.text.removeprefix(codecs.BOM_UTF8)
    text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text
    text += b"" if text.endswith(b"\n") or not text else b"\n"
    return re.sub(rb",+\n", b"\n", text) if b",\n" in text else text


def _line_edges(text: bytes) -> Ints:
    """(N + 1,) where each line starts, and where the last one ends."""
    return np.flatnonzero(np.frombuffer(b"\n" + text, np.uint8) == ord("\n"))


def _numbers(document: Document, text: bytes, expected: str) -> tuple[Floats, Ints]:
    """All numbers in turn, and (N,) how many each line has."""
    spaced, edges = text.translate(_TO_SPACES), _line_edges(text)

    def per_line(marks: Mask) -> Ints:
        return np.diff(np.searchsorted(np.flatnonzero(marks), edges))

    is_gap = np.frombuffer(b" " + spaced, np.uint8) <= ord(" ")
    widths = per_line(is_gap[:-1] & ~is_gap[1:])
    values = _floats(document, spaced.decode("ascii", "replace"), expected)
    commas = per_line(np.frombuffer(text, np.uint8) == ord(","))
    remedy = "use one kind of separator, a point for decimals, and leave no field empty"
    _refuse(document, (commas > 0) & (commas != widths - 1), remedy)
    return values, widths


def _floats(document: Document, text: str, expected: str) -> Floats:
    try:
        values = msgspec.convert(text.split(), list[float], strict=False)
    except msgspec.ValidationError:  # Either a fault, or a spelling that JSON lacks, such as .5
        values = []
        for number, line in enumerate(text.split("\n")):
            try:
                values += map(float, line.split())
            except ValueError:
                raise _complaint(document, number, expected) from None
    return np.fromiter(values, np.float64, len(values))


def _refuse(document: Document, bad: Mask, expected: str) -> None:
    if bad.any():
        raise _complaint(document, int(bad.argmax()), expected)


def _complaint(document: Document, line: int, expected: str) -> InputError:
    found = _plain(document).split(b"\n")[line].decode(errors="replace")
    if "\0" in found or "\ufffd" in found:
        return InputError(f"{document.path}, line {line + 1}: this is not UTF-8; save it as such")
    shown = repr(found[:60]) if found.strip() else "an empty line, but every frame needs one entry"
    return InputError(f"{document.path}, line {line + 1}: found {shown}; {expected}")
