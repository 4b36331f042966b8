"""A forecasting scenario's CSV file: a row for each track at each moment."""

import codecs
import functools
import re
from typing import NamedTuple

import numpy as np

from devkit._compiled import compiled, inlined
from devkit.errors import InputError
from devkit.geometry.arrays import Array, Floats, Ints
from devkit.io.documents import Document
from devkit.io.rows import read_number

COLUMNS = "TIMESTAMP", "X", "Y", "TRACK_ID", "OBJECT_TYPE", "CITY_NAME"
"""Three numbers, then three words. A file may have them in any order, among others."""

MOST_STEPS = MOST_TRACKS = 2000

_TIMESTAMP, _X, _Y, _TRACK_ID, _, _, _UNUSED = range(7)
_SPACE, _QUOTE, _RETURN, _NEWLINE = b' "\r\n'
_HEADER = re.compile(rb"[^\r\n]*TRACK_ID[^\r\n]*", re.IGNORECASE)
_LINE = re.compile(rb"[^\r\n]*")

_WHOLE, _MALFORMED, _REPEATED, _TOO_MANY = range(4)
_PROBLEMS = {
    _MALFORMED: "it needs a field for each heading: a number with a decimal point for TIMESTAMP, "
    "X and Y, and one word for TRACK_ID, OBJECT_TYPE and CITY_NAME",
    _REPEATED: "its track has a row for that time already",
    _TOO_MANY: f"a scenario has at most {MOST_TRACKS:,} tracks and {MOST_STEPS:,} times",
}


class Tracks(NamedTuple):
    """M tracks in order of appearance, at T moments in order of time.

    Attributes:
        timestamps: (T,) nanoseconds.
        xy: (M, T, 2) metres; NaN where a track has no row.
        ids: As written.
        kinds: "AGENT", "AV" or "OTHERS", in any case.
        cities: "PIT" or "MIA", likewise.
    """

    timestamps: Ints
    xy: Floats
    ids: list[str]
    kinds: list[str]
    cities: list[str]


def read_tracks(document: Document) -> Tracks:
    """Every row below the header. Commas, semicolons or tabs may separate the fields."""
    text = document.text.removeprefix(codecs.BOM_UTF8)
    text += b"" if text.endswith(b"\n") else b"\n"
    header = _HEADER.search(text, 0, 1000)
    if not header or not (layout := _layout(header[0])):
        raise InputError(
            f"{document.path}, line 1: a scenario is UTF-8 text that starts with the header "
            "TIMESTAMP,TRACK_ID,OBJECT_TYPE,X,Y,CITY_NAME; is it the right kind of file?"
        )
    separator, roles, places = layout
    timestamps, xy, first_rows, outcome, stop = _scan(
        np.frombuffer(text, np.uint8), header.end(), ord(separator), roles
    )
    if outcome != _WHOLE:
        line = _LINE.findall(text, stop, stop + 200)[0].decode(errors="replace")
        raise InputError(
            f"{document.path}, line {len(text[:stop].splitlines()) + 1}: {line!r} is not a row: "
            f"{_PROBLEMS[outcome]}; mend that line or download the file again"
        )
    words = first_rows.tobytes().translate(None, b' "').decode(errors="replace").split(separator)
    return Tracks(timestamps, xy, *[words[place : -1 : len(roles)] for place in places])


@functools.lru_cache
def _layout(header: bytes) -> tuple[str, Ints, list[int]] | None:
    """The separator, each field's place in `COLUMNS`, and the fields that hold the words."""
    titles = header.decode(errors="replace").upper()
    separator = max(",;\t", key=titles.count)
    names = [title.strip(' "') for title in titles.split(separator)]
    if any(names.count(name) != 1 for name in COLUMNS):
        return None
    roles = np.array([COLUMNS.index(name) if name in COLUMNS else _UNUSED for name in names])
    return separator, roles, [names.index(name) for name in COLUMNS[_TRACK_ID:]]


@compiled
def _scan(
    text: Array, offset: int, separator: int, roles: Ints
) -> tuple[Ints, Floats, Array, int, int]:
    """Times, positions, the text of each track's first row, the outcome, and the last row read.

    The text ends with a line end.
    """
    most = len(text) // 8
    points, facts = np.empty((most, 2)), np.empty((most, 3), np.int64)
    keys, times = np.empty(MOST_TRACKS + 1, np.int64), np.empty(MOST_STEPS + 1, np.int64)
    first_rows, written = np.empty(len(text), np.uint8), 0
    rows, tracks, steps, track, step, outcome = 0, 0, 0, 0, 0, _WHOLE
    start = _next_row(text, offset, separator)
    while start < len(text) and outcome == _WHOLE:
        key, moment, points[rows, 0], points[rows, 1], end = _read_row(
            text, start, separator, roles
        )
        if end < 0 or tracks > MOST_TRACKS or steps > MOST_STEPS:
            outcome = _MALFORMED if end < 0 else _TOO_MANY
            break
        seconds = np.floor(moment)
        time = int(seconds) * 10**9 + int((moment - seconds) * 1e9 + 0.5)
        track, step = _place(keys, tracks, key, track), _place(times, steps, time, step)
        if track == tracks:
            for at in range(np.uint64(start), np.uint64(end)):
                first_rows[np.uint64(written)], written = text[at], written + 1
            first_rows[written], written = separator, written + 1
        tracks, steps = max(tracks, track + 1), max(steps, step + 1)
        facts[rows, 0], facts[rows, 1], facts[rows, 2] = track, step, start
        rows, start = rows + 1, _next_row(text, end, separator)

    order = np.argsort(times[:steps])
    xy, rank = np.full((tracks, steps, 2), np.nan), np.argsort(order)
    for row in range(rows):
        track, step = facts[row, 0], rank[facts[row, 1]]
        if outcome == _WHOLE and not np.isnan(xy[track, step, 0]):
            outcome, start = _REPEATED, facts[row, 2]
        xy[track, step, 0], xy[track, step, 1] = points[row, 0], points[row, 1]
    return times[order], xy, first_rows[:written], outcome, start


@inlined
def _read_row(
    text: Array, start: int, separator: int, roles: Ints
) -> tuple[int, float, float, float, int]:
    """A hash of a row's track id, its time, x and y, and where it ends or else −1."""
    at, one, key, moment, x, y = np.uint64(start), np.uint64(1), 0, 0.0, 0.0, 0.0
    for column in range(len(roles)):
        role, is_good = roles[column], True
        while text[at] == _SPACE or text[at] == _QUOTE:
            at += one
        if role < _TRACK_ID:
            number, at = read_number(text, at)
            is_good = abs(number) < 9e9  # Seconds must fit in 64 bits as nanoseconds.
            moment = number if role == _TIMESTAMP else moment
            x, y = number if role == _X else x, number if role == _Y else y
        elif role == _UNUSED:
            while text[at] != separator and text[at] > _RETURN:
                at += one
        else:
            word = 0
            while text[at] != separator and text[at] > _QUOTE:
                word, at = word * 257 + text[at], at + one
            key, is_good = word if role == _TRACK_ID else key, word != 0
        while text[at] == _SPACE or text[at] == _QUOTE:
            at += one
        is_end = text[at] == _NEWLINE or text[at] == _RETURN
        if not (is_good and (is_end if column == len(roles) - 1 else text[at] == separator)):
            return key, moment, x, y, -1
        at += one
    return key, moment, x, y, int(np.int64(at)) - 1


@inlined
def _next_row(text: Array, offset: int, separator: int) -> int:
    """From the end of a line, where the next one that holds anything starts."""
    for at in range(offset, len(text)):
        if text[at] == _NEWLINE or text[at] == _RETURN:
            offset = at + 1
        elif text[at] > _QUOTE and text[at] != separator:
            break
    return offset


@inlined
def _place(values: Ints, count: int, value: int, guess: int) -> int:
    """Where a value is among the first `count`, looking from `guess` on; it is added if new."""
    for _ in range(count):
        if values[guess] == value:
            return guess
        guess = guess + 1 if guess + 1 < count else 0
    values[count] = value
    return count
