"""Cuboids, in a JSON file for each sweep. Labels and a tracker's results have the same form."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from devkit.errors import InputError
from devkit.geometry import rotation
from devkit.geometry.arrays import factorize, map_distinct
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.table import RowError, refuse_rows
from devkit.io.documents import Document, Record, batches
from devkit.io.records import Records

CATEGORIES = (
    *("vehicle", "pedestrian", "on_road_obstacle", "large_vehicle", "bicycle", "bicyclist", "bus"),
    *("other_mover", "trailer", "motorcyclist", "moped", "motorcycle", "stroller"),
    *("emergency_vehicle", "animal", "wheelchair", "school_bus"),
)
"""In the order of the official class ids."""


class _Center(Record, frozen=True):
    x: float
    y: float
    z: float


class _Rotation(_Center, frozen=True):
    w: float


class _Class(Record, frozen=True):
    name: str


class _Cuboid(Record, frozen=True):
    center: _Center
    rotation: _Rotation
    length: float
    width: float
    height: float
    label_class: str | _Class
    track_label_uuid: str | int | None = None
    score: float | None = None


def read_cuboids(files: Iterable[tuple[int, Document]]) -> Boxes3D:
    """The records of some files, each given with its frame number, as they are written.

    `track_id` numbers the tracks in order of appearance, and the attribute `uuid` is the file's
    own id. A record without one has −1 and "". If only some records have a score, the rest have 1,
    and the attribute `is_scored` tells them apart.
    """
    parts = [_read_batch(batch) for batch in batches(files, lambda file: len(file[1].text))]
    boxes = Boxes3D.concatenate(parts or [_read_batch([])])
    uuid, is_scored = boxes.attributes["uuid"], boxes.attributes["is_scored"]
    track_id = np.full(len(boxes), -1)
    track_id[uuid != ""] = factorize(uuid[uuid != ""])[1]
    return boxes.replace(
        track_id=track_id,
        score=boxes.score if is_scored.any() else None,
        attributes=boxes.attributes if 0 < is_scored.sum() < len(boxes) else {"uuid": uuid},
    )


def _read_batch(files: list[tuple[int, Document]]) -> Boxes3D:
    by_file: list[Any] = [document.json(list[_Cuboid]) for _, document in files]
    counts = list(map(len, by_file))
    frame = np.repeat(np.array([number for number, _ in files], np.int64), counts)
    try:
        return _as_table(Records(list(itertools.chain.from_iterable(by_file)), frame))
    except RowError as error:
        file = int(np.searchsorted(np.cumsum(counts), error.row, side="right"))
        raise InputError(
            f"{files[file][1].path}: {error.problem} - at `$[{error.row - sum(counts[:file])}]`; "
            "mend or remove that record"
        ) from None


def _as_table(records: Records) -> Boxes3D:
    xyzw, score = records.matrix("rotation", 4), records.column("score", np.float64)
    length = np.linalg.norm(xyzw, axis=1)
    refuse_rows(~(np.isfinite(length) & (length > 1e-9)), "the rotation is not a quaternion")
    yaw, *tilt = rotation.as_angles(rotation.from_quaternion_xyzw(xyzw))
    return Boxes3D(
        records.matrix("center", 3),
        np.column_stack([records.column(side, float) for side in ("length", "width", "height")]),
        yaw,
        tilt=np.column_stack(tilt),
        frame=records.frame,
        category=map_distinct(_category, records.values("label_class"), object),
        score=np.where(np.isnan(score), 1, score),
        attributes={
            "uuid": map_distinct(_uuid, records.values("track_label_uuid"), object),
            "is_scored": ~np.isnan(score),
        },
    )


def _category(label_class: str | _Class) -> str:
    return (label_class.name if isinstance(label_class, _Class) else label_class).strip().lower()


def _uuid(written: str | int | None) -> str:
    return "" if written is None else str(written)
