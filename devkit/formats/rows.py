"""Columns that several text formats have."""

from collections.abc import Sequence

import numpy as np

from devkit.geometry.arrays import Array, Floats, Ints, map_distinct
from devkit.geometry.table import Annotations, refuse_rows
from devkit.io.rows import Rows


def class_name(category: str) -> str:
    """As KITTI spells classes."""
    return category.capitalize()


def class_column(boxes: Annotations) -> Array:
    """(N,) the `class_name` of each box."""
    return map_distinct(class_name, boxes.require("category"), object)


def class_numbers(boxes: Annotations, categories: Sequence[str]) -> Ints:
    """(N,) the place of each box's class among the categories."""
    return map_distinct(categories.index, boxes.require("category"), np.int64)


def numbered_classes(numbers: Ints, categories: Sequence[str], first: int) -> Array:
    """(N,) the names of classes that a format numbers from `first`."""
    legend = ", ".join(f"{number} {name}" for number, name in enumerate(categories, first))
    unknown = (numbers < first) | (numbers >= first + len(categories))
    refuse_rows(unknown, f"the class is not one of the export's ({legend})")
    return np.array(categories, object)[numbers - first]


def lower_classes(rows: Rows) -> Array:
    """(N,) each row's word."""
    words, places = rows.words()
    return np.array(words, object)[places]


def scores(rows: Rows, column: int) -> Floats:
    """(N,) an optional last column. Rows without it, which are labels, score 1."""
    has_score = rows.widths > column
    first = has_score[np.searchsorted(rows.file, rows.file)]
    refuse_rows(has_score != first, "some rows of the file have a score and others have none")
    return np.where(has_score, rows.values[:, column], 1.0)
