"""MOTChallenge's text files. Frames and ids count from 1, and a box on the seam stays whole."""

import numpy as np

from devkit.formats.rows import scores
from devkit.geometry.arrays import Ints, map_distinct
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.table import refuse_rows
from devkit.geometry.tracks import track_numbers
from devkit.io.lines import format_file
from devkit.io.rows import Layout, Rows

ROW = Layout((6, 10), None, "6 to 10: frame, id, left, top, width, height, score, and three more")

_CLASSES = {"pedestrian": 1, "target": 1, "vehicle": 3, "bicycle": 4, "motorcycle": 5}
_OTHER, _DISTRACTOR = 6, 8
_VISIBILITY = np.array([1, 0.75, 0.25, 0, 1])  # By occlusion level; −1 is unknown.


def truth_file(boxes: Boxes2D, frames: Ints) -> bytes:
    """A gt.txt for these frames. People to ignore are distractors, which excuse a result."""
    kind = map_distinct(lambda name: _CLASSES.get(name, _OTHER), boxes.require("category"), int)
    columns = [
        np.searchsorted(frames, boxes.require("frame")) + 1,
        track_numbers(boxes) + 1,
        *boxes.xywh.T,
        kind if boxes.ignore is None else np.where(boxes.ignore, _DISTRACTOR, kind),
        _VISIBILITY[boxes.attributes.get("occlusion", np.full(len(boxes), -1))],
    ]
    return format_file("{},{},{3},{3},{3},{3},1,{},{2}\n", columns)


def sequence_info(name: str, rate: float, frames: int, size: tuple[int, int], suffix: str) -> bytes:
    """A seqinfo.ini."""
    entries = {"name": name, "imDir": "img1", "frameRate": round(rate), "seqLength": frames}
    entries |= {"imWidth": size[0], "imHeight": size[1], "imExt": suffix}
    return "".join(
        ["[Sequence]\n", *(f"{key}={value}\n" for key, value in entries.items())]
    ).encode()


def read(rows: Rows, frames: Ints) -> Boxes2D:
    """The rows of a sequence that was exported with these frames."""
    position = rows.integers(0, "frame") - 1
    refuse_rows((position < 0) | (position >= len(frames)), f"frames run from 1 to {len(frames)}")
    track_id, score = rows.integers(1, "id"), scores(rows, 6)
    return Boxes2D.from_xywh(
        rows.values[:, 2:6], frame=frames[position], track_id=track_id, score=score
    )
