"""OpenPCDet's custom dataset: boxes in the LiDAR frame, and a config that fits them."""

import io
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import yaml

from devkit.formats.kitti import cloud_rows
from devkit.formats.rows import class_column, class_name, lower_classes, scores
from devkit.geometry.arrays import Ints, wrap_angle
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.points import PointCloud
from devkit.io.lines import format_lines
from devkit.io.rows import Layout, Rows

NOBODY = b"0 0 -1000 1 1 1 0 DontCare\n"
"""The label file of an empty frame. OpenPCDet cannot read a file with no rows."""

ROW = Layout((8, 9), 7, "9: x, y, z, length, width, height, heading, class, score (optional)")

_KITTI_CLASSES = {"pedestrian": "Pedestrian", "bicyclist": "Cyclist", "motorcyclist": "Cyclist"}
_MOST_VOXELS = 2048  # Along x and along y.
_HEIGHT_VOXELS = 40


class Extent(NamedTuple):
    """Sums over some boxes of one class, and the space that they take up."""

    boxes: int
    length: float
    width: float
    height: float
    bottom: float
    reach: float
    lowest: float
    highest: float


def label_files(boxes: Boxes3D, frames: Ints) -> list[bytes]:
    """The text for each of `frames`, from boxes that are sorted by frame."""
    columns = [*boxes.center.T, *boxes.size.T, boxes.yaw, class_column(boxes)]
    return format_lines("{4} " * 7 + "{word}\n", columns, boxes.require("frame"), frames)


def read(rows: Rows, frames: Ints) -> Boxes3D:
    """Rows of (N,) frames, without DontCare's."""
    center, size, yaw = rows.values[:, :3], rows.values[:, 3:6], wrap_angle(rows.values[:, 6])
    category = lower_classes(rows)
    boxes = Boxes3D(center, size, yaw, frame=frames, category=category, score=scores(rows, 8))
    return boxes[category != "dontcare"]


def points_file(points: PointCloud) -> bytes:
    """A .npy file."""
    rows, header = cloud_rows(points), io.BytesIO()  # np.save would copy the rows three times.
    np.lib.format.write_array_header_1_0(header, np.lib.format.header_data_from_array_1_0(rows))
    return header.getvalue() + rows.data


def extents(boxes: Boxes3D) -> dict[str, Extent]:
    """By class, over the boxes that are not ignored, unless all of them are."""
    found, category = {}, boxes.require("category")
    for name in sorted(set(category.tolist())):
        some = boxes[category == name]
        some = some if some.ignore is None or some.ignore.all() else some[~some.ignore]
        bottom, top = (some.center[:, 2] + side * some.size[:, 2] for side in (-0.5, 0.5))
        reach = (some.distance + some.size[:, :2].max(axis=1)).max()
        figures = *some.size.sum(axis=0), bottom.sum(), reach, bottom.min(), top.max()
        found[name] = Extent(len(some), *(round(float(figure), 6) for figure in figures))
    return found


def config(parts: Iterable[Mapping[str, Iterable[Any]]], *, kitti: bool) -> bytes:
    """A dataset config, for the custom or the KITTI reader, from the `extents` of some sequences.

    Its range goes all round and is a whole number of 16 voxels across and 40 high.
    """
    by_class = defaultdict(list)
    for part in parts:
        for name, extent in part.items():
            by_class[name].append(Extent(*extent))
    everything = [extent for listed in by_class.values() for extent in listed]
    reach = max((extent.reach for extent in everything), default=25) + 1
    low = math.floor(10 * min((extent.lowest for extent in everything), default=-2) - 5) / 10
    high = max((extent.highest for extent in everything), default=2) + 0.5
    across = 0.05 * math.ceil(2 * reach / _MOST_VOXELS / 0.05)
    up = math.ceil((high - low) / _HEIGHT_VOXELS * 200) / 200
    reach = math.ceil(reach / (16 * across)) * 16 * across
    names, prefix = [class_name(name) for name in sorted(by_class)], "kitti" if kitti else "custom"
    features = ["x", "y", "z", "intensity"]
    document = {
        "DATASET": f"{prefix.capitalize()}Dataset",
        "DATA_PATH": f"../data/{prefix}",
        "CLASS_NAMES": names,
        "POINT_CLOUD_RANGE": _rounded(-reach, -reach, low, reach, reach, low + _HEIGHT_VOXELS * up),
        "FOV_POINTS_ONLY": False,
        "MAP_CLASS_TO_KITTI": {
            **{name: _KITTI_CLASSES.get(name.lower(), "Car") for name in names},
            "DontCare": "DontCare",
        },
        "DATA_SPLIT": {"train": "train", "test": "val"},
        "INFO_PATH": {"train": [f"{prefix}_infos_train.pkl"], "test": [f"{prefix}_infos_val.pkl"]},
        "POINT_FEATURE_ENCODING": {
            "encoding_type": "absolute_coordinates_encoding",
            "used_feature_list": features,
            "src_feature_list": [*features],
        },
        "DATA_AUGMENTOR": {
            "DISABLE_AUG_LIST": ["placeholder"],
            "AUG_CONFIG_LIST": [
                {"NAME": "random_world_flip", "ALONG_AXIS_LIST": ["x", "y"]},
                {"NAME": "random_world_rotation", "WORLD_ROT_ANGLE": [-3.14159, 3.14159]},
                {"NAME": "random_world_scaling", "WORLD_SCALE_RANGE": [0.95, 1.05]},
            ],
        },
        "DATA_PROCESSOR": [
            {"NAME": "mask_points_and_boxes_outside_range", "REMOVE_OUTSIDE_BOXES": True},
            {"NAME": "shuffle_points", "SHUFFLE_ENABLED": {"train": True, "test": False}},
            {
                "NAME": "transform_points_to_voxels",
                "VOXEL_SIZE": _rounded(across, across, up),
                "MAX_POINTS_PER_VOXEL": 5,
                "MAX_NUMBER_OF_VOXELS": {"train": 150_000, "test": 150_000},
            },
        ],
        "ANCHOR_GENERATOR_CONFIG": [_anchor(name, by_class[name]) for name in sorted(by_class)],
    }
    heading = (
        "# Name this as a model's DATA_CONFIG._BASE_CONFIG_, and remove the model's own range\n"
    )
    heading += "# and augmentor. Copy CLASS_NAMES to its top, and the anchors to its DENSE_HEAD.\n"
    return (heading + yaml.safe_dump(document, sort_keys=False, default_flow_style=None)).encode()


def _anchor(name: str, parts: list[Extent]) -> dict[str, Any]:
    count, *sums = np.sum([extent[:5] for extent in parts], axis=0)
    *size, bottom = _rounded(*(total / count for total in sums))
    return {
        "class_name": class_name(name),
        "anchor_sizes": [size],
        "anchor_rotations": [0, 1.57],
        "anchor_bottom_heights": [bottom],
        "align_center": False,
        "feature_map_stride": 8,
        "matched_threshold": 0.5,
        "unmatched_threshold": 0.35,
    }


def _rounded(*figures: float) -> list[float]:
    return [round(float(figure), 3) for figure in figures]
