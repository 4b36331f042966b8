"""JRDB's box labels and detections, converted to our conventions."""

import math
import re
import typing
from typing import Any

import msgspec
import numpy as np

from devkit.datasets.jrdb.attributes import OCCLUSION_LEVELS, is_scored
from devkit.datasets.jrdb.records import read_table
from devkit.datasets.parts import Annotated
from devkit.geometry.arrays import Array, factorize, map_distinct, wrap_angle
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.table import refuse_rows
from devkit.io.documents import Document, Record, Rectangle
from devkit.io.records import Records

PEDESTRIAN = "pedestrian"

_LABEL_ID = re.compile(r"([a-z][\w-]{0,63})(?: ?: ?(-?\d{1,18}))?", re.ASCII)

_Number = typing.Annotated[int, msgspec.Meta(ge=-(2**62), le=2**62)]


class _Cuboid(Record, frozen=True):
    cx: float
    cy: float
    cz: float
    l: float  # noqa: E741 (the file's own key)
    w: float
    h: float
    rot_z: float


class _Attributes(Record, frozen=True):
    interpolated: bool | None = None
    no_eval: bool | None = None


class _Attributes2D(_Attributes, frozen=True):
    area: float | None = None
    occlusion: str | int | None = None
    truncated: str | bool | int | None = None


class _Attributes3D(_Attributes, frozen=True):
    distance: float | None = None
    num_points: float | None = None


class _Label2D(Record, frozen=True):
    label_id: str
    box: Rectangle
    attributes: _Attributes2D = _Attributes2D()


class _Label3D(Record, frozen=True):
    label_id: str
    box: _Cuboid
    observation_angle: float | None = None
    attributes: _Attributes3D = _Attributes3D()


class _SocialLabel(_Label2D, frozen=True):
    action_label: dict[str, Any] | None = None
    social_activity: dict[str, Any] | None = None
    social_group: dict[str, _Number | None] | None = None
    interactions: Any = msgspec.field(default=None, name="H-interaction")
    group_info: Any = None
    demographics_info: Any = None


class _Detection2D(Record, frozen=True):
    box: Rectangle
    score: float = math.nan
    label_id: str = PEDESTRIAN


class _Detection3D(Record, frozen=True):
    box: _Cuboid
    score: float = math.nan
    label_id: str = PEDESTRIAN


def read_labels_2d(file: Document, wrap_width: int | None, *, social: bool) -> Annotated[Boxes2D]:
    """A camera's or the panorama's labels; with `social`, their actions and groups too."""

    def build(records: Records) -> Boxes2D:
        xywh = records.matrix("box", 4)
        occlusion = map_distinct(_occlusion_level, records.values("attributes.occlusion"), np.int8)
        refuse_rows(occlusion < -1, f"the occlusion is none of {', '.join(OCCLUSION_LEVELS)}")
        attributes = {
            "occlusion": occlusion,
            "truncated": map_distinct(_is_true, records.values("attributes.truncated"), bool),
            "area": records.column("attributes.area", float),
            **_flags(records),
            **(_social_columns(records) if social else {}),
        }
        boxes = Boxes2D.from_xywh(xywh, **_identity(records), attributes=attributes)
        return boxes.replace(
            ignore=~is_scored(boxes) | attributes["no_eval"], wrap_width=wrap_width
        )

    return read_table(file, _SocialLabel if social else _Label2D, build)


def read_labels_3d(file: Document) -> Annotated[Boxes3D]:
    """The 3D labels, in the ego frame."""

    def build(records: Records) -> Boxes3D:
        solids, points = _solids(records), records.column("attributes.num_points", float)
        attributes = {
            "num_points": np.nan_to_num(points, nan=-1).clip(-1, 1e9).astype(np.int32),
            "distance": records.column("attributes.distance", float),
            "observation_angle": records.column("observation_angle", float),
            **_flags(records),
        }
        boxes = Boxes3D(**solids, **_identity(records), attributes=attributes)
        return boxes.replace(ignore=~is_scored(boxes) | attributes["no_eval"])

    return read_table(file, _Label3D, build)


def read_detections_2d(
    file: Document, wrap_width: int | None, *, scored: bool = True
) -> Annotated[Boxes2D]:
    """A camera's or the panorama's detections; a tracker's need not be `scored`."""

    def build(records: Records) -> Boxes2D:
        xywh, score = records.matrix("box", 4), _scores(records) if scored else None
        return Boxes2D.from_xywh(xywh, **_identity(records), score=score, wrap_width=wrap_width)

    return read_table(file, _Detection2D, build)


def read_detections_3d(file: Document, *, scored: bool = True) -> Annotated[Boxes3D]:
    """The 3D detections, in the ego frame; a tracker's need not be `scored`."""

    def build(records: Records) -> Boxes3D:
        score = _scores(records) if scored else None
        return Boxes3D(**_solids(records), **_identity(records), score=score)

    return read_table(file, _Detection3D, build)


def class_name(name: object) -> str:
    """A class in lower case. Detection files say "person" for a pedestrian."""
    word = str(name).lower()
    return PEDESTRIAN if word in (PEDESTRIAN, "person") else word


def _scores(records: Records) -> Array:
    scores = records.column("score", float)
    refuse_rows(np.isnan(scores), "the record has no score")
    return scores


def _solids(records: Records) -> dict[str, Any]:
    box = records.matrix("box", 7)
    # rot_z runs clockwise from −x; taken for the heading, it would mirror every box.
    return {"center": box[:, :3], "size": box[:, 3:6], "yaw": wrap_angle(np.pi - box[:, 6])}


def _identity(records: Records) -> dict[str, Any]:
    label_ids, rows = factorize(records.values("label_id"))
    matches = [_LABEL_ID.fullmatch(label_id.strip().lower()) for label_id in label_ids]
    unparsed = np.array([match is None for match in matches], bool)
    refuse_rows(unparsed[rows], "the label_id is not like 'pedestrian:17'")
    pairs = [match.groups("-1") for match in matches if match]
    category = np.array([class_name(name) for name, _ in pairs], object)
    track_id = np.array([int(number) for _, number in pairs], np.int64)
    return {"frame": records.frame, "category": category[rows], "track_id": track_id[rows]}


def _flags(records: Records) -> dict[str, Array]:
    return {
        name: records.column(f"attributes.{name}", bool) for name in ("interpolated", "no_eval")
    }


def _social_columns(records: Records) -> dict[str, Array]:
    def filled(field: str, empty: type) -> Array:
        return np.fromiter((value or empty() for value in records.values(field)), object)

    def group(key: str) -> Array:
        numbers = [group.get(key) for group in filled("social_group", dict)]
        return np.array([-1 if number is None else number for number in numbers], np.int64)

    return {
        "actions": filled("action_label", dict),
        "group_id": group("cluster_ID"),
        "group_difficulty": group("cluster_stat"),
        "group_activity": filled("social_activity", dict),
        "group_info": filled("group_info", list),
        "interactions": filled("interactions", list),
        "demographics": filled("demographics_info", list),
    }


def _occlusion_level(value: str | int | None) -> int:
    """−1 if none is given, and −2 for a word that is not a level."""
    word = str(value).strip().lower().replace(" ", "_")
    levels = (level for level, name in enumerate(OCCLUSION_LEVELS) if word in (name, str(level)))
    return next(levels, -1 if word in ("none", "", "unknown", "-1") else -2)


def _is_true(value: object) -> bool:
    return str(value).strip().lower() in ("true", "1")
