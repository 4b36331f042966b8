"""Rows of numbers as text, at the speed of the disk."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from devkit._compiled import compiled, inlined
from devkit.errors import InputError
from devkit.geometry.arrays import Array, Ints, factorize

_FIELD = re.compile(r"\{(\d*|word)\}")
_WORD = -1
_DOT, _MINUS, _ZERO = b".-0"


def format_lines(row: str, columns: Sequence[ArrayLike], group: Ints, groups: Ints) -> list[bytes]:
    """The text of each of `groups`: one line for each row whose `group` it is.

    Args:
        row: A line, with a field for each column: `{}` for a whole number, `{3}` for one with up
            to three decimals, and `{word}` for text.
        columns: (N,) arrays.
        group: (N,) sorted; such as the frame of each row.
        groups: (G,) sorted; every value of `group` is among them.
    """
    pieces = _FIELD.split(row)
    texts, fields = pieces[::2], pieces[1::2]
    decimals = np.array([_WORD if field == "word" else int(field or 0) for field in fields])
    numbers, longest = np.empty((len(fields), len(group)), np.int64), len(row.encode())
    for place, (values, digits) in enumerate(zip(map(np.asarray, columns), decimals, strict=True)):
        if digits == _WORD:
            words, codes = factorize(values)
            numbers[place] = len(texts) + codes
            texts += words
            longest += max((len(word.encode()) for word in words), default=0)
            continue
        scaled = np.rint(values * 10.0**digits) if digits or values.dtype.kind == "f" else values
        if scaled.dtype.kind == "f" and not np.all(fits := np.abs(scaled) < 2**63):
            raise InputError(f"{values[~fits][0]} is too large to write as text")
        numbers[place], longest = scaled, longest + 22
    encoded = [text.encode() for text in texts]
    edges = np.cumsum([0, *map(len, encoded)])
    text, ends = np.empty(longest * len(group), np.uint8), np.zeros(len(group) + 1, np.int64)
    _print(numbers, decimals, np.frombuffer(b"".join(encoded), np.uint8), edges, text, ends)
    cuts = ends[np.searchsorted(group, groups, side="right")].tolist()
    return [text[start:stop].tobytes() for start, stop in zip([0, *cuts], cuts, strict=False)]


def format_file(row: str, columns: Sequence[ArrayLike]) -> bytes:
    """`format_lines` for one file."""
    return format_lines(row, columns, np.zeros(np.size(columns[0]), int), np.zeros(1, int))[0]


@compiled
def _print(
    numbers: Ints, decimals: Ints, texts: Array, edges: Ints, out: Array, ends: Ints
) -> None:
    """`texts` holds what stands between the fields, and then the words."""
    at = 0
    for row in range(numbers.shape[1]):
        for field in range(len(numbers)):
            at = _copy(texts, edges, field, out, at)
            if decimals[field] == _WORD:
                at = _copy(texts, edges, numbers[field, row], out, at)
            else:
                at = _number(numbers[field, row], decimals[field], out, at)
        ends[row + 1] = at = _copy(texts, edges, len(numbers), out, at)


@inlined
def _copy(texts: Array, edges: Ints, which: int, out: Array, at: int) -> int:
    for place in range(edges[which], edges[which + 1]):
        out[at], at = texts[place], at + 1
    return at


@inlined
def _number(scaled: int, decimals: int, out: Array, at: int) -> int:
    """Write `scaled` / 10 ** `decimals`, without trailing zeros."""
    rest, ten = np.uint64(abs(scaled)), np.uint64(10)
    while decimals and not rest % ten:
        rest, decimals = rest // ten, decimals - 1
    out[at] = _MINUS
    at = start = at + (scaled < 0)
    while rest or at - start <= decimals + (decimals > 0):  # Backwards, then turned round.
        if decimals and at - start == decimals:
            out[at] = _DOT
        else:
            out[at], rest = _ZERO + np.uint8(rest % ten), rest // ten
        at += 1
    for step in range((at - start) // 2):
        out[start + step], out[at - 1 - step] = out[at - 1 - step], out[start + step]
    return at
