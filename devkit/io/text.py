"""Tables of text."""

import csv
import io
from collections.abc import Collection, Iterable, Sequence


def format_csv(rows: Iterable[Iterable[object]]) -> bytes:
    """CSV in which no name can be taken for a spreadsheet formula."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_as_text, row) for row in rows)
    return text.getvalue().encode(errors="surrogateescape")


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r", "'"))
    return f"'{cell}" if is_formula else cell


class Figure(str):
    """A number that is already formatted, and is to be aligned like one."""


def count_of(number: int, noun: str) -> str:
    """Such as "1 frame" or "2,000 frames"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some_of(names: Collection[object], most: int = 5) -> str:
    """The first few, for a message."""
    return ", ".join(map(str, list(names)[:most])) + ", ..." * (len(names) > most)


def format_table(rows: Sequence[Sequence[object]]) -> str:
    """Columns for a terminal. Those that hold a number are aligned to the right."""
    columns = []
    for values in zip(*rows, strict=True):
        cells = [_as_cell(value) for value in values]
        align = str.rjust if any(isinstance(value, int | Figure) for value in values) else str.ljust
        width = max(map(len, cells))
        columns.append([align(cell, width) for cell in cells])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def _as_cell(value: object) -> str:
    return f"{value:,}" if isinstance(value, int) else str(value)
