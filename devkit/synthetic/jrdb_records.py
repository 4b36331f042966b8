"""A scene described in JRDB's words: labels, detections, timestamps and calibration."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from devkit.geometry import rotation
from devkit.geometry.arrays import Floats, wrap_angle
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.containment import count_points
from devkit.geometry.points import PointCloud
from devkit.geometry.rig import PANORAMA, Rig
from devkit.synthetic import truth
from devkit.synthetic.people import Pose
from devkit.synthetic.solids import Solids

Json: TypeAlias = dict[str, Any]

_POSE_CATEGORY: Json = {
    "id": 1,
    "name": "person",
    "keypoints": [
        "head", "right eye", "left eye", "right shoulder", "center shoulder", "left shoulder",
        "right elbow", "left elbow", "center hip", "right wrist", "right hip", "left hip",
        "left wrist", "right knee", "left knee", "right foot", "left foot",
    ],
    "skeleton": [
        [1, 2], [0, 4], [3, 4], [8, 10], [5, 7], [10, 13], [14, 16], [4, 5], [7, 12], [4, 8],
        [3, 6], [13, 15], [11, 14], [6, 9], [8, 11],
    ],
}  # fmt: skip

_LEAST_VISIBLE = {
    "Fully_visible": 0.95,
    "Mostly_visible": 0.5,
    "Severely_occluded": 0.05,
    "Fully_occluded": 0.0,
}
_MISS_RATES = dict(zip(_LEAST_VISIBLE, (0.03, 0.1, 0.5, 1.0), strict=True))
_FALSE_POSITIVES = 0.4  # A frame, on average.
_EASY = 1  # The numbers beside actions and groups are levels of difficulty.
_DROPPED_FRAMES = 2  # The 2022 release starts later, and its 2D `file_id`s still count from 2019.


def labels_3d(poses: Sequence[Pose], points: Floats, frame: int) -> list[Json]:
    """A frame's 3D labels. `points` are those of both LiDARs, in the ego frame."""
    size = np.array([pose.person.size for pose in poses])
    center = np.array([pose.position for pose in poses]) + size * (0, 0, 0.5)
    boxes = Boxes3D(center, size, np.array([pose.heading for pose in poses]))
    rot_z = wrap_angle(np.pi - boxes.yaw)
    figures = np.column_stack([center, size, rot_z]).tolist()
    angles = boxes.observation_angle.tolist()
    counts = count_points(PointCloud(points), boxes).tolist()
    return [
        {
            "label_id": f"pedestrian:{pose.person.track_id}",
            "file_id": f"{frame:06}.pcd",
            "box": dict(zip(("cx", "cy", "cz", "l", "w", "h", "rot_z"), box, strict=True)),
            "observation_angle": angle,
            "attributes": {
                "distance": float(np.hypot(*box[:2])),
                "num_points": count,
                "interpolated": False,
                "no_eval": False,
            },
        }
        for pose, box, angle, count in zip(poses, figures, angles, counts, strict=True)
    ]


def labels_2d(rig: Rig, view: str, scene: Solids, poses: Sequence[Pose], frame: int) -> list[Json]:
    """A frame's labels for a camera or the panorama. `area` is the box's times the share seen."""
    camera, records = rig.camera(view), []
    size, origin = (camera.width, camera.height), camera.camera_from_ego.inverse().translation
    limits = np.tile((np.inf if camera.wrap_width else camera.width, camera.height), 2)
    for pose in poses:
        uv = camera.project(truth.surface(pose.solids))[0]
        if not ((uv >= 0) & (uv < size)).all(axis=1).any():
            continue
        whole = truth.outline(camera, uv)
        left, top, right, bottom = box = whole.clip(0, limits).astype(int).tolist()
        share = truth.visible_share(scene, pose.solids, origin)
        actions = {"walking" if pose.person.turn_rate else "standing": _EASY}
        if sum(other.person.party == pose.person.party for other in poses) > 1:
            actions["talking to someone"] = _EASY
        attributes = {
            "area": share * (right - left) * (bottom - top),
            "interpolated": False,
            "no_eval": False,
            "occlusion": next(name for name, least in _LEAST_VISIBLE.items() if share >= least),
            "truncated": str(np.isnan(uv).any() or box != whole.tolist()).lower(),
        }
        record = {
            "label_id": f"pedestrian:{pose.person.track_id}",
            "file_id": f"{frame + _DROPPED_FRAMES:06}.jpg",
            "box": [left, top, right - left, bottom - top],
            "attributes": attributes,
            "action_label": actions,
            "social_activity": actions,
            "social_group": {"cluster_ID": pose.person.party, "cluster_stat": _EASY},
        }
        records.append(record)
    return records


def keypoints(rig: Rig, scene: Solids, pose: Pose, frame: int) -> Json:
    """One person's joints on the panorama, as an annotation without its `id`."""
    joints = np.array([pose.joints[name] for name in _POSE_CATEGORY["keypoints"]])
    uv = rig.camera(PANORAMA).project(joints)[0].round(1).tolist()
    origin = rig.camera(PANORAMA).camera_from_ego.inverse().translation
    levels = (1 + truth.in_sight(scene, joints, origin)).tolist()
    return {
        "image_id": frame + 1,
        "track_id": pose.person.track_id,
        "category_id": _POSE_CATEGORY["id"],
        "is_crowd": 0,
        "num_keypoints": len(joints),
        "keypoints": [
            value for at, level in zip(uv, levels, strict=True) for value in (*at, level)
        ],
    }


def pose_file(file_names: Sequence[str], by_frame: Sequence[list[Json]]) -> Json:
    """The COCO-like file of each frame's `keypoints`. As in JRDB, `width` is one camera's."""
    annotations = itertools.chain.from_iterable(by_frame)
    return {
        "licenses": [],
        "info": {"description": "Synthetic poses"},
        "categories": [_POSE_CATEGORY],
        "images": [
            {"id": number, "width": 752, "height": 480, "file_name": name}
            for number, name in enumerate(file_names, 1)
        ],
        "annotations": [{"id": number, **pose} for number, pose in enumerate(annotations, 1)],
    }


def detections_2d(labels: Sequence[Json], width: int, rng: np.random.Generator) -> list[Json]:
    """What a fair detector would find on a panorama: jitter, misses and false alarms."""
    misses = [_MISS_RATES[label["attributes"]["occlusion"]] for label in labels]
    detections = []
    for label, score, is_false in _detect(labels, misses, rng):
        box = label["box"] + rng.normal(0, 0.03, 4) * np.tile(label["box"][2:], 2)
        box[0] = (box[0] + is_false * rng.uniform(0, width)) % width
        identity = {"label_id": "person:-1", "file_id": label["file_id"]}
        detections.append(identity | {"box": box.tolist(), "score": score})
    return detections


def detections_3d(labels: Sequence[Json], rng: np.random.Generator) -> list[Json]:
    """The same in space, where people with few points are missed more often."""
    misses = [0.03 + math.exp(-label["attributes"]["num_points"] / 15) for label in labels]
    detections = []
    for label, score, is_false in _detect(labels, misses, rng):
        box = {key: rng.normal(value, 0.03) for key, value in label["box"].items()}
        box["rot_z"] += rng.normal(0, 0.1)
        if is_false:
            box["cx"], box["cy"] = rng.uniform(-12, 12, 2).tolist()
        identity = {"label_id": "pedestrian:-1", "file_id": label["file_id"]}
        detections.append(identity | {"box": box, "score": score})
    return detections


def _detect(
    labels: Sequence[Json], miss_rates: Sequence[float], rng: np.random.Generator
) -> list[tuple[Json, float, bool]]:
    """Each detection's label, its score, and whether it is false and only borrows that size."""
    found = np.flatnonzero(rng.random(len(labels)) > np.array(miss_rates)).tolist()
    borrowed = rng.integers(len(labels), size=rng.poisson(_FALSE_POSITIVES))
    return [
        *((labels[at], rng.beta(9, 1.5) * (1 - miss_rates[at] / 2), False) for at in found),
        *((labels[at], rng.beta(2, 4), True) for at in borrowed),
    ]


def timestamps(kind: str, urls: Sequence[Mapping[str, str]], times: Sequence[float]) -> Json:
    """A timestamp file of "cameras" or "pointclouds", from each frame's files by sensor name."""
    rows = [
        {
            "frame_id": frame,
            "timestamp": time,
            kind: [{"name": name, "url": url, "timestamp": time} for name, url in files.items()],
        }
        for frame, (files, time) in enumerate(zip(urls, times, strict=True))
    ]
    return {"data": rows}


def cameras_yaml(rig: Rig) -> Json:
    """The cameras, numbered in order and placed in millimetres from the panorama's centre."""

    def spaced(numbers: ArrayLike) -> str:
        return " ".join(f"{number:.9g}" for number in np.ravel(numbers))

    ego_from_ring, sensors = rig.camera(PANORAMA).camera_from_ego.inverse(), {}
    for number, camera in enumerate(rig.cameras.values()):
        camera_from_ring = camera.camera_from_ego @ ego_from_ring
        sensors[f"sensor_{number}"] = {
            "width": camera.width,
            "height": camera.height,
            "D": spaced(camera.distortion),
            "K": spaced(camera.intrinsics),
            "R": spaced(camera_from_ring.rotation),
            "T": spaced(1000 * camera_from_ring.translation),
        }
    # As in JRDB, this block does not describe the panoramas.
    stitching = {"radius": 3_360_000, "rotation": 0, "scalewidth": 1831, "crop": 1}
    return {"stitching": stitching, "cameras": sensors}


def defaults_yaml(rig: Rig) -> Json:
    """The LiDARs, whose translations a reader subtracts before it rotates."""
    mounts = {
        f"lidar_{name.removesuffix('_velodyne')}_to_rgb": {
            "translation": ego_from_lidar.inverse().translation.round(6).tolist(),
            "rotation": np.round(rotation.as_angles(ego_from_lidar.rotation)[::-1], 6).tolist(),
        }
        for name, ego_from_lidar in rig.lidars.items()
    }
    panorama = rig.camera(PANORAMA)
    size = {"width": panorama.width, "height": panorama.height}
    return {
        "calibrated": mounts,
        "image": size | {"stitched_image_offset": panorama.width // 2},
        "frames": {"global": "base_link", "rgb360": "occam"},
    }
