"""Rows of numbers in text files, however people separate them, at the speed of the disk."""

import codecs
import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from devkit._compiled import compiled, inlined
from devkit.errors import InputError
from devkit.geometry.arrays import Array, Floats, Ints
from devkit.geometry.table import RowError, refuse_rows

_OTHER, _SPACE, _MARK, _END = range(4)
_KINDS = np.zeros(256, np.uint8)
_KINDS[list(b' \t"')], _KINDS[list(b",;")], _KINDS[list(b"\r\n")] = _SPACE, _MARK, _END
_POWERS = 10.0 ** np.arange(23)
_COMMA, _DOT, _HASH, _MINUS, _PLUS, _ZERO, _E = b",.#-+0e"

_LINE = re.compile(rb"[^\r\n]*")
_FIELD = re.compile(r'[^ \t",;]+')
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE | re.ASCII)


@dataclass(frozen=True)
class Layout:
    """A kind of row: numbers, and at most one word, such as a class.

    Attributes:
        widths: The fewest and the most columns.
        word_column: From 0, or None if all are numbers.
        description: The columns by name, for messages.
    """

    widths: tuple[int, int]
    word_column: int | None
    description: str


class Rows:
    """The rows of some files, read as one table.

    Fields may be separated by spaces, tabs, commas or semicolons. Blank lines, `#` comments and a
    header are skipped. Anything else that is not a row is an error.

    Attributes:
        layout: What a row is.
        values: (N, most columns) numbers; the word's column and missing ones hold no meaning.
        widths: (N,) columns that each row has.
        file: (N,) which file each row is from.
    """

    def __init__(self, names: Sequence[str], contents: Sequence[bytes], layout: Layout) -> None:
        texts = [text.removeprefix(codecs.BOM_UTF8) for text in contents]
        self._names, self.layout, self._text = names, layout, b"\n".join([*texts, b""])
        self._file_starts = np.cumsum([0, *(len(text) + 1 for text in texts)])
        self._word_column = -1 if layout.word_column is None else layout.word_column
        fewest, most = layout.widths
        capacity = len(self._text) // (2 * fewest) + 1  # Pages that stay unused take no memory.
        values, facts = np.empty((capacity, most)), np.empty((capacity, 3), np.int64)
        text, count, offset = np.frombuffer(self._text, np.uint8), 0, 0
        while offset < len(text):
            count, stop = _scan(text, offset, fewest, self._word_column, values, facts, count)
            offset = self._skip_or_refuse(int(stop)) if stop < len(text) else len(text)
        self.values = values[:count]
        self._offsets, self.widths, self._word_hashes = facts[:count].T.copy()
        self.file = np.searchsorted(self._file_starts, self._offsets, side="right") - 1

    def words(self) -> tuple[list[str], Ints]:
        """The distinct words in lower case, and (N,) the place of each row's among them."""
        hashes = self._word_hashes
        if np.all(hashes == hashes[:1]):
            firsts, places = np.arange(len(hashes[:1])), np.zeros(len(hashes), int)
        else:
            _, firsts, places = np.unique(hashes, return_index=True, return_inverse=True)
        return [self.fields(row)[self._word_column].lower() for row in firsts.tolist()], places

    def integers(self, column: int, name: str) -> Ints:
        """(N,) a column of whole numbers. Beyond 64 bits they wrap, which keeps ids apart."""
        values = self.values[:, column]
        refuse_rows(values != np.floor(values), f"the {name} is not a whole number")
        is_rounded = np.abs(values) >= 2**53
        numbers = np.where(is_rounded, 0, values).astype(np.int64)
        for row in np.flatnonzero(is_rounded).tolist():
            exact = int(Decimal(self.fields(row)[column]))
            numbers[row] = exact % 2**63 if exact > 0 else -1
        return numbers

    def fields(self, row: int) -> list[str]:
        """A row as it was written."""
        return _FIELD.findall(self._line(self._offsets[row]))

    def place(self, row: int) -> str:
        """The file and line of a row."""
        return self._place(self._offsets[row])

    @contextlib.contextmanager
    def blame(self) -> Iterator[None]:
        """Turn a complaint about a row of a table made from these rows into one about its line."""
        try:
            yield
        except RowError as error:
            raise InputError(f"{self.place(error.row)}: {error.problem}") from None

    def _line(self, offset: int) -> str:
        line = _LINE.match(self._text, offset, offset + 10_000)
        return line[0].decode(errors="replace") if line else ""

    def _place(self, offset: int) -> str:
        file = int(np.searchsorted(self._file_starts, offset, side="right")) - 1
        before = self._text[self._file_starts[file] : offset]
        return f"{self._names[file]}, line {len(before.splitlines()) + 1}"

    def _skip_or_refuse(self, offset: int) -> int:
        """Where the line after a comment or a header starts. Any other line is explained."""
        line, (fewest, most) = self._line(offset), self.layout.widths
        fields = _FIELD.findall(line)
        is_header = len(fields) >= fewest and all(map(_is_heading, fields))
        if is_header or line.lstrip().startswith("#"):
            rest = _LINE.match(self._text, offset)
            return rest.end() if rest else offset
        numbers = dict(enumerate(fields, 1))
        numbers.pop(self._word_column + 1, None)
        bad = [at for at, field in numbers.items() if not _is_finite_number(field)]
        if "\0" in line or "\ufffd" in line:
            problem = "this is not UTF-8 text; save it as such"
        elif re.search(r"[,;]\s*[,;].*[^\s,;]", line):
            problem = "a field is empty; write -1 in those that are unused"
        elif re.search(r"\d,\d", line) and re.search(r"[^\s,][\s;]+[^\s,]", line):
            problem = "commas are mixed with another separator; write decimals with a point"
        elif not fewest <= len(fields) <= most:
            problem = f"{len(fields)} columns, but a row has {self.layout.description}"
        elif bad:
            problem = (
                f"column {bad[0]} is {numbers[bad[0]][:40]!r}, not a finite number; a row has "
            )
            problem += self.layout.description
        else:
            problem = "separators are mixed; use one kind"
        raise InputError(f"{self._place(offset)}: {problem}")


def _is_finite_number(field: str) -> bool:
    return bool(_NUMBER.fullmatch(field)) and bool(np.isfinite(float(field)))


def _is_heading(field: str) -> bool:
    return field[0].isalpha() and field.lower() not in ("nan", "inf", "infinity", "none", "null")


@compiled
def _scan(
    text: Array, offset: int, fewest: int, word_column: int, values: Floats, facts: Ints, count: int
) -> tuple[int, int | np.int64]:
    """Add rows until a line is not one. Returns how many there are, and where that line starts.

    A row's facts are its offset, its width and its word's hash. The text ends with a line end.
    """
    at, one = np.uint64(offset), np.uint64(1)
    while at < len(text):
        start, column, commas, word = np.int64(at), 0, 0, 0
        while True:
            marks, comma = 0, False
            while _SPACE <= _KINDS[text[at]] <= _MARK:
                marks, comma = marks + (_KINDS[text[at]] == _MARK), comma | (text[at] == _COMMA)
                at += one
            if _KINDS[text[at]] == _END:
                break
            commas += comma
            if marks > min(column, 1) or column == values.shape[1]:
                return count, start
            value = 0.0
            if column == word_column:
                while _KINDS[text[at]] == _OTHER:
                    word, at = word * 1_000_003 + text[at], at + one
            else:
                value, at = read_number(text, at)
            if _KINDS[text[at]] != _OTHER and abs(value) < np.inf:
                values[count, column] = value
                column += 1
            else:
                return count, start
        at += one
        if column:
            if column < fewest or 0 < commas < column - 1 or text[start] == _HASH:
                return count, start
            facts[count, 0], facts[count, 1], facts[count, 2] = start, column, word
            count += 1
    return count, len(text)


@inlined
def read_number(text: Array, at: np.uint64) -> tuple[float, np.uint64]:
    """The decimal number at an offset, or NaN, and where it ends.

    Up to 15 digits it is rounded exactly; with more it may be off in the last bit.
    """
    one, sign = np.uint64(1), -1.0 if text[at] == _MINUS else 1.0
    at += np.uint64(text[at] == _MINUS or text[at] == _PLUS)
    start = at
    mantissa, exponent, at = _digits(text, at, 0)
    digits = np.int64(at - start)
    if text[at] == _DOT:
        start = at + one
        mantissa, dropped, at = _digits(text, start, mantissa)
        decimals = int(np.int64(at - start))
        digits, exponent = digits + decimals, exponent + dropped - decimals
    if text[at] | 32 == _E:
        direction, power = -1 if text[at + one] == _MINUS else 1, 0
        at += one + np.uint64(text[at + one] == _MINUS or text[at + one] == _PLUS)
        digits *= _ZERO <= text[at] <= _ZERO + 9
        while _ZERO <= text[at] <= _ZERO + 9:
            power, at = min(10 * power + (text[at] - _ZERO), 9999), at + one
        exponent += direction * power
    scale = _POWERS[abs(exponent)] if abs(exponent) < len(_POWERS) else 10.0 ** float(abs(exponent))
    value = mantissa / scale if exponent < 0 else mantissa * scale
    return sign * value if digits else np.nan, at


@inlined
def _digits(text: Array, at: np.uint64, mantissa: int) -> tuple[int, int, np.uint64]:
    """A mantissa with a run of digits added, how many of them did not fit, and where they end."""
    dropped = 0
    while _ZERO <= text[at] <= _ZERO + 9 and mantissa < 10**17:
        mantissa, at = 10 * mantissa + (text[at] - _ZERO), at + np.uint64(1)
    while _ZERO <= text[at] <= _ZERO + 9:
        dropped, at = dropped + 1, at + np.uint64(1)
    return mantissa, dropped, at
