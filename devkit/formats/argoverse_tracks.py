"""Boxes in the layout that the Argoverse tracking and detection leaderboards take.

That is `<log>/per_sweep_annotations_amodal/tracked_object_labels_<nanoseconds>.json`, with a file
for every sweep. `LogFolder.cuboids` reads it.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import msgspec
import numpy as np

from devkit.datasets.argoverse.layout import LABELS
from devkit.datasets.argoverse.sequence import ArgoverseLog
from devkit.errors import InputError
from devkit.geometry.arrays import map_distinct
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.table import refuse_rows
from devkit.geometry.transform import EGO, require_reference
from devkit.io.documents import blame
from devkit.io.lines import format_lines

_RECORD = (
    '{"center": {"x": {12}, "y": {12}, "z": {12}}, '
    '"rotation": {"x": {12}, "y": {12}, "z": {12}, "w": {12}}, '
    '"length": {12}, "width": {12}, "height": {12}, "track_label_uuid": {word}, "timestamp": {}, '
    '"label_class": {word}'
)


def tracking_submission(
    logs: Iterable[ArgoverseLog], results: Mapping[str, Boxes3D]
) -> Iterator[tuple[str, bytes]]:
    """The name and content of each file of the zip, from a table of boxes for each log by name."""
    for log in logs:
        if log.name not in results:
            raise InputError(f"there are no results for {log.name}; every log needs a table")
        with blame(f"the results of {log.name}"):
            yield from cuboid_files(log.name, log.folder.frame_times, results[log.name])


def cuboid_files(
    log: str, frame_times: Sequence[int], boxes: Boxes3D
) -> Iterator[tuple[str, bytes]]:
    """One log's files. Ids start with the log's name, since the official scorer pools all logs.

    Args:
        log: Its name.
        frame_times: Nanoseconds of each frame.
        boxes: In the ego frame, with `frame` and `category`; `track_id` and `score` if known.
    """
    from scipy.spatial.transform import Rotation

    require_reference(boxes.reference, EGO, "the boxes")
    texts = [b""] * len(frame_times)
    if len(boxes):
        frame, last = boxes.require("frame"), len(frame_times) - 1
        refuse_rows((frame < 0) | (frame > last), f"frames run from 0 to {last}")
        boxes = boxes.sorted_by_frame()
        frame = boxes.require("frame")
        track_id = np.full(len(boxes), -1) if boxes.track_id is None else boxes.track_id
        columns = [
            *boxes.center.T,
            *Rotation.from_matrix(boxes.rotation).as_quat().T,
            *boxes.size.T,
            map_distinct(lambda n: _json(f"{log}-{n}" if n >= 0 else None), track_id, object),
            np.array(frame_times)[frame],
            map_distinct(lambda name: _json(name.upper()), boxes.require("category"), object),
            *([] if boxes.score is None else [boxes.score]),
        ]
        row = _RECORD + ("},\n" if boxes.score is None else ', "score": {12}},\n')
        texts = format_lines(row, columns, frame, np.arange(len(frame_times)))
    for time, text in zip(frame_times, texts, strict=True):
        yield f"{log}/{LABELS.path(time)}", b"[" + text.removesuffix(b",\n") + b"]\n"


def _json(text: str | None) -> str:
    return msgspec.json.encode(text).decode()
