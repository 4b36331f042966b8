"""YOLO's text files: a class, then a box's centre and size as fractions of the image."""

from collections.abc import Sequence

import numpy as np
import yaml

from devkit.formats.rows import class_numbers, numbered_classes, scores
from devkit.geometry.arrays import Ints
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.table import refuse_rows
from devkit.io.lines import format_lines
from devkit.io.rows import Layout, Rows

ROW = Layout((5, 7), None, "5 to 7: class, centre x, centre y, width, height, score, track id")


def label_files(
    boxes: Boxes2D, frames: Ints, size: tuple[int, int], categories: Sequence[str]
) -> list[bytes]:
    """The text for each of `frames`, from boxes that lie in the image and are sorted by frame."""
    corner, extent = boxes.xyxy[:, :2] / size, boxes.xywh[:, 2:] / size
    columns = [class_numbers(boxes, categories), *(corner + extent / 2).T, *extent.T]
    return format_lines("{} {7} {7} {7} {7}\n", columns, boxes.require("frame"), frames)


def dataset_file(splits: Sequence[str], categories: Sequence[str]) -> bytes:
    """A data.yaml, whose paths are seen from its own folder. Train and val must both be named."""
    folders = dict.fromkeys(["train", "val"], splits[0]) | {split: split for split in splits}
    document = {split: f"images/{folder}" for split, folder in folders.items()}
    return yaml.safe_dump(
        {**document, "names": dict(enumerate(categories))}, sort_keys=False
    ).encode()


def read(rows: Rows, frames: Ints, size: tuple[int, int], categories: Sequence[str]) -> Boxes2D:
    """Rows of (N,) frames, in pixels."""
    centre, extent, score = rows.values[:, 1:3], rows.values[:, 3:5], scores(rows, 5)
    refuse_rows(rows.values[:, 1:5] > 2, "the box must be in fractions of the image, not pixels")
    refuse_rows(score > 1, "the sixth column must be a score up to 1; save with save_conf=True")
    refuse_rows(extent < 0, "the box has a negative width or height")
    track_id = None
    if np.any(has_id := rows.widths == 7):
        rows.values[~has_id, 6] = -1
        track_id = rows.integers(6, "track id")
    return Boxes2D(
        np.hstack([centre - extent / 2, centre + extent / 2]).clip(0, 1) * (size * 2),
        frame=frames,
        track_id=track_id,
        category=numbered_classes(rows.integers(0, "class"), categories, first=0),
        score=score,
    )
