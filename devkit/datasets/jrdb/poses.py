"""JRDB-Pose labels, which look like COCO's but have their own joints and keys."""

from pathlib import Path

import numpy as np

from devkit.datasets.jrdb.boxes import PEDESTRIAN
from devkit.datasets.jrdb.layout import frame_number
from devkit.datasets.parts import Annotated
from devkit.errors import InputError
from devkit.geometry.poses import Poses2D
from devkit.io.documents import Document, Record, blame


class _Category(Record, frozen=True):
    keypoints: tuple[str, ...]
    skeleton: tuple[tuple[int, int], ...] = ()


class _Image(Record, frozen=True):
    id: int
    file_name: str  # Its `width` is that of a camera even for a panorama, so it is not read.


class _Pose(Record, frozen=True):
    image_id: int
    track_id: int
    keypoints: list[float]


class _File(Record, frozen=True):
    categories: tuple[_Category]
    images: list[_Image]
    annotations: list[_Pose]


def read_poses(path: Path, wrap_width: int | None) -> Annotated[Poses2D]:
    """A camera's or the panorama's poses."""
    file = Document.read(path).json(_File)
    (person,) = file.categories
    with blame(path, "mend or remove that entry"):
        frames = {image.id: frame_number(image.file_name) for image in file.images}
        for place, pose in enumerate(file.annotations):
            if pose.image_id not in frames or len(pose.keypoints) != 3 * len(person.keypoints):
                raise InputError(
                    f"annotations[{place}] needs an image_id that is among the images, "
                    f"and x, y and visibility for each of {len(person.keypoints)} joints"
                )
        poses = sorted(file.annotations, key=lambda pose: frames[pose.image_id])
        shape = len(poses), len(person.keypoints), 3
        keypoints = np.array([pose.keypoints for pose in poses]).reshape(shape)
        table = Poses2D(
            keypoints[..., :2],
            keypoints[..., 2],
            frame=np.array([frames[pose.image_id] for pose in poses]),
            track_id=np.array([pose.track_id for pose in poses]),
            category=np.array(PEDESTRIAN),
            joints=person.keypoints,
            skeleton=person.skeleton,
            wrap_width=wrap_width,
        )
    return Annotated(table, np.unique(np.fromiter(frames.values(), np.int64)))
