"""The rows of a forecasting scenario's CSV file."""

import codecs
import re
from typing import NamedTuple

import numpy as np

from devkit._compiled import compiled
from devkit.errors import InputError
from devkit.geometry.arrays import Array, Floats, Ints
from devkit.io.documents import Document
from devkit.io.rows import _number

COLUMNS = "TIMESTAMP", "X", "Y", "TRACK_ID", "OBJECT_TYPE", "CITY_NAME"
"""Three numbers, then three words. A file may have them in any order, among others."""

_NUMBERS, _TRACK_ID, _UNUSED = 3, 3, len(COLUMNS)
_PADDING = ' "'
_SPACE, _QUOTE, _RETURN, _NEWLINE = b' "\r\n'
_HEADER = re.compile(rb"[^\r\n]*TRACK_ID[^\r\n]*", re.IGNORECASE)
_LINE = re.compile(rb"[^\r\n]*")


class ScenarioRows(NamedTuple):
    """N rows of M tracks, which are numbered in order of appearance.

    Attributes:
        numbers: (N, 3) seconds, x and y.
        track: (N,) the track of each row.
        words: The id, object type and city of each track.
    """

    numbers: Floats
    track: Ints
    words: list[list[str]]


def read_rows(document: Document) -> ScenarioRows:
    """Every row below the header. Commas, semicolons or tabs may separate the fields."""
    text = document.text.removeprefix(codecs.BOM_UTF8) + b"\n"
    header = _HEADER.search(text, 0, 10_000)
    titles = header[0].decode(errors="replace").upper() if header else ""
    separator = max(",;\t", key=titles.count)
    names = [title.strip(_PADDING) for title in titles.split(separator)]
    if not header or any(names.count(name) != 1 for name in COLUMNS):
        raise InputError(
            f"{document.path}, line 1: a scenario is UTF-8 text that starts with the header "
            "TIMESTAMP,TRACK_ID,OBJECT_TYPE,X,Y,CITY_NAME; is it the right kind of file?"
        )

    def fields(offset: int) -> list[str]:
        line = _LINE.match(text, offset)
        return line[0].decode(errors="replace").split(separator) if line else []

    roles = np.array([COLUMNS.index(name) if name in COLUMNS else _UNUSED for name in names])
    numbers, track, firsts, stop = _scan(
        np.frombuffer(text, np.uint8), header.end(), ord(separator), roles
    )
    if stop < len(text):
        raise InputError(
            f"{document.path}, line {len(text[:stop].splitlines()) + 1}: "
            f"{separator.join(fields(stop))[:200]!r} is not {len(names)} fields with finite "
            "numbers, written with a decimal point, for TIMESTAMP, X and Y; mend that line or "
            "download the file again"
        )
    places = [names.index(name) for name in COLUMNS[_NUMBERS:]]
    words = [[row[at].strip(_PADDING) for at in places] for row in map(fields, firsts.tolist())]
    return ScenarioRows(numbers, track, words)


@compiled
def _scan(text: Array, offset: int, separator: int, roles: Ints) -> tuple[Floats, Ints, Ints, int]:
    """The numbers and the track of each row, where each track's first row starts, and where the
    first line that is not a row starts. The text ends with a line end.
    """  # noqa: D205
    most = len(text) // 8
    numbers, tracks = np.empty((most, _NUMBERS)), np.empty(most, np.int64)
    keys, firsts = np.empty(most, np.int64), np.empty(most, np.int64)
    at, one, rows, known, track = np.uint64(offset), np.uint64(1), 0, 0, 0
    while True:
        start = at
        while at < len(text) and (text[at] <= _SPACE or text[at] == separator):  # Empty lines.
            start = at + one if text[at] == _NEWLINE or text[at] == _RETURN else start
            at += one
        if at == len(text):
            return numbers[:rows], tracks[:rows], firsts[:known], len(text)
        at, key = start, 0
        for column, role in enumerate(roles):
            is_good = True
            if role < _NUMBERS:
                numbers[rows, role], at = _number(text, _past_padding(text, at))
                is_good, at = abs(numbers[rows, role]) < 1e10, _past_padding(text, at)
            else:
                while text[at] != separator and text[at] > _RETURN:
                    if role == _TRACK_ID and text[at] > _QUOTE:
                        key = key * 1_000_003 + text[at]
                    at += one
            is_end = text[at] == _NEWLINE or text[at] == _RETURN
            if not is_good or not (is_end if column == len(roles) - 1 else text[at] == separator):
                return numbers[:rows], tracks[:rows], firsts[:known], np.int64(start)
            at += one
        for _ in range(known):  # Tracks come in much the same order at every step.
            track = track + 1 if track + 1 < known else 0
            if keys[track] == key:
                break
        else:
            track, keys[known], firsts[known], known = known, key, start, known + 1
        tracks[rows], rows = track, rows + 1


@compiled
def _past_padding(text: Array, at: np.uint64) -> np.uint64:
    while text[at] == _SPACE or text[at] == _QUOTE:
        at += np.uint64(1)
    return at
