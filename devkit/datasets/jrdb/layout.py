"""Where JRDB keeps its files, in the 2019 and 2022 releases."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from devkit.datasets.parts import Kind, Part
from devkit.errors import InputError
from devkit.geometry.rig import PANORAMA
from devkit.io.documents import is_litter

CAMERAS = "image_0", "image_2", "image_4", "image_6", "image_8"
PANORAMA_WIDTH, PANORAMA_HEIGHT = 3760, 480
LIDARS = "upper_velodyne", "lower_velodyne"
IMAGE_FOLDERS = {PANORAMA: "image_stitched", **{camera: camera for camera in CAMERAS}}
TIMESTAMP_FILES = {
    **dict.fromkeys(IMAGE_FOLDERS, "frames_img.json"),
    **dict.fromkeys(LIDARS, "frames_pc.json"),
}
SUFFIXES = {"image": (".jpg", ".jpeg", ".png"), "points": (".pcd",)}

# Folders of <sequence>.json, or for a camera <sequence>_image0.json. The first found is used.
_ANNOTATION_FOLDERS: list[tuple[Kind, str]] = [
    ("boxes3d", "labels/labels_3d"),
    ("boxes2d", "labels/labels_2d_stitched"),
    ("boxes2d", "labels/labels_2d_activity_social_stitched"),
    ("boxes2d", "labels/labels_2d"),
    ("boxes2d", "labels/labels_2d_activity_social"),
    ("social2d", "labels/labels_2d_activity_social_stitched"),
    ("social2d", "labels/labels_2d_activity_social"),
    ("poses", "labels/labels_2d_pose_stitched_coco"),
    ("poses", "labels/labels_2d_pose_coco"),
    ("detections3d", "detections/detections_3d"),
    ("detections2d", "detections/detections_2d_stitched"),
    ("detections2d", "detections/detections_2d"),
    ("odometry", "odometry"),
]
_FRAME_NAME = re.compile(r"0*(\d{1,6})(\.\w+)?", re.ASCII)
_CAMERA_FILE = re.compile(r"(.+)_image_?([02468])")


def frame_number(name: str) -> int:
    """12 from "000012.jpg", "000012.pcd" or a path that ends so."""
    if match := _FRAME_NAME.fullmatch(name.replace("\\", "/").rpartition("/")[2]):
        return int(match[1])
    raise InputError(f"{name!r} does not name a frame; expected up to six digits, as 000012.jpg")


def frame_files(folder: Path, names: Iterable[str], suffixes: tuple[str, ...]) -> dict[int, str]:
    """The names in a folder that are frames', by sorted frame number."""
    files: dict[int, str] = {}
    for name in names:
        match = _FRAME_NAME.fullmatch(name) if name.lower().endswith(suffixes) else None
        if match and (other := files.setdefault(int(match[1]), name)) != name:
            raise InputError(f"{folder} holds one frame as {other} and {name}; remove one")
    return dict(sorted(files.items()))


def find_parts(root: Path) -> dict[str, dict[Part, Path]]:
    """The parts of each sequence in a split's folder."""
    found: dict[str, dict[Part, Path]] = defaultdict(dict)
    for sequence, part, path in (*_sensor_parts(root), *_annotation_parts(root)):
        found[sequence].setdefault(part, path)
    return found


def entries(folder: Path) -> list[Path]:
    """What a folder holds, if it exists, without the litter of file managers and archivers."""
    try:
        return [path for path in sorted(folder.iterdir()) if not is_litter(path.name)]
    except (FileNotFoundError, NotADirectoryError):
        if link := next(
            (p for p in (folder, folder.parent) if p.is_symlink() and not p.exists()), None
        ):
            raise InputError(
                f"{link} is a link to {link.readlink()}, which does not exist; mend or remove it"
            ) from None
        return []
    except OSError as error:
        raise InputError(f"{folder}: cannot be read: {error.strerror}") from None


def _sensor_parts(root: Path) -> Iterator[tuple[str, Part, Path]]:
    folders = {
        **{Part("image", camera): f"images/{name}" for camera, name in IMAGE_FOLDERS.items()},
        **{Part("points", lidar): f"pointclouds/{lidar}" for lidar in LIDARS},
    }
    for part, folder in folders.items():
        yield from (
            (path.name, part, path) for path in entries(root / folder) if not path.is_file()
        )
    for path in entries(root / "timestamps"):
        for sensor, file in TIMESTAMP_FILES.items():
            if os.path.lexists(path / file):
                yield path.name, Part("timestamps", sensor), path / file


def _annotation_parts(root: Path) -> Iterator[tuple[str, Part, Path]]:
    for kind, folder in _ANNOTATION_FOLDERS:
        for path in entries(root / folder):
            if path.suffix.lower() != ".json":
                continue
            if "2d" not in folder or "stitched" in folder:
                yield path.stem, Part(kind, PANORAMA if "2d" in folder else None), path
            elif match := _CAMERA_FILE.fullmatch(path.stem):
                yield match[1], Part(kind, f"image_{match[2]}"), path
