"""How exports name their samples. The writers and the way back both go by this."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from devkit.errors import InputError
from devkit.formats.kitti import moved
from devkit.formats.manifest import Clip, Manifest
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.rig import PANORAMA, Rig
from devkit.panorama.tiles import Tiling

TRACKING = "kitti-tracking", "mot"
"""Formats with one label file for each video, not for each sample."""

FORMATS = *TRACKING, "kitti", "openpcdet", "coco", "yolo"
"""Those that predictions can come back from."""


@dataclass(frozen=True)
class Video:
    """A clip as one camera shows it, or one tile of that camera, or the LiDAR.

    Attributes:
        clip: The frames.
        camera: Empty for the LiDAR.
        tile: Its place in the `tiling`, if there is one.
        tiling: Of the camera's images.
        numbered: Whether samples go by KITTI's six digits.
    """

    clip: Clip
    camera: str = ""
    tile: int = 0
    tiling: Tiling | None = None
    numbered: bool = False

    @property
    def name(self) -> str:
        """Of its file or folder."""
        return self.clip.name(self.camera) + (f"_tile{self.tile:02d}" if self.tiling else "")

    @property
    def id(self) -> int:
        """The same in every export."""
        return self.clip.id * 100 + self.tile if self.tiling else self.clip.id

    @property
    def size(self) -> tuple[int, int]:
        """Width and height of its images."""
        return (self.tiling.tile_width, self.tiling.height) if self.tiling else self.clip.size

    @property
    def samples(self) -> list[str]:
        """For each frame, the name of its sample."""
        name, clip = self.name, self.clip
        if not self.numbered:
            return [f"{name}_{frame:06d}" for frame in clip.frames.tolist()]
        first, step = self.sample_number(0), len(clip.cameras)
        return [f"{first + step * position:06d}" for position in range(len(clip.frames))]

    def sample_number(self, position: int) -> int:
        """KITTI's number for one of its frames."""
        cameras = self.clip.cameras
        return self.clip.first_sample + position * len(cameras) + cameras.index(self.camera)


def videos(export_format: str, options: Mapping[str, Any], clip: Clip) -> list[Video]:
    """Those of a clip, in an export with these options."""
    if options.get("tiles"):
        tiling = Tiling(*clip.size)
        return [Video(clip, clip.cameras[0], tile, tiling) for tile in range(len(tiling))]
    return [Video(clip, name, numbered=export_format == "kitti") for name in clip.cameras or [""]]


def unlisted(video: Video) -> set[int]:
    """The frames that a training list leaves out, since nobody is in them."""
    empty = video.clip.summary.get("empty", {}).get(video.camera, [])
    return set(empty) if video.clip.split == "train" else set()


def rig_of(manifest: Manifest, clip: Clip) -> Rig:
    """The calibration that a clip was exported with."""
    if clip.rig is None or {*clip.cameras} - {PANORAMA, *manifest.rigs[clip.rig].cameras}:
        raise InputError(f"the export has no calibration for {clip.sequence}, to place its boxes")
    return manifest.rigs[clip.rig].as_rig("the manifest")


def with_motion(boxes: Boxes3D, video: Video, *, undo: bool = False) -> Boxes3D:
    """Boxes carried from their frame's ego frame to the one at its image's time, or back."""
    if video.camera not in video.clip.motion:
        return boxes
    matrices = np.zeros((len(video.clip.frames), 4, 4)) + np.eye(4)
    matrices[:, :3] = np.reshape(video.clip.motion[video.camera], (-1, 3, 4))
    rows = np.searchsorted(video.clip.frames, boxes.require("frame"))
    return moved(boxes, (np.linalg.inv(matrices) if undo else matrices)[rows, :3])
