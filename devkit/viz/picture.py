"""A frame as one picture: a heading, then rows of panels."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from devkit.datasets.argoverse.sequence import ArgoverseLog
from devkit.datasets.frame import Frame
from devkit.datasets.parts import Part
from devkit.datasets.sequence import Sequence
from devkit.errors import InputError, NotAvailableError
from devkit.geometry.arrays import Image
from devkit.geometry.points import PointCloud
from devkit.geometry.rig import PANORAMA
from devkit.io.images import encode_image
from devkit.viz.canvas import blank, lettering, paste
from devkit.viz.colours import BACKGROUND, ERRORS, VERDICTS
from devkit.viz.panels import depth_panel, flat_panel, overhead_panels, photograph, solid_panel
from devkit.viz.scene import Scene, choose_cameras, has_flat_labels, has_space

if TYPE_CHECKING:
    from devkit.evaluation.verdicts import Verdicts

WIDTH = 1880  # Half a JRDB panorama, which shrinks to it quickly and sharply.

_WIDTHS = range(640, 4097)
_GAP, _HEADING = 4, 32
_TALLEST_ROW = 0.3  # Of the width.
_MOST_IN_A_ROW = 5
_WALKING_REACH, _DRIVING_REACH = (7.0, 25.0), (20.0, 60.0)


def render_frame(
    frame: Frame,
    *,
    cameras: str | Iterable[str] = (),
    verdicts: "Verdicts | None" = None,
    maps: str | os.PathLike[str] | None = None,
    width: int = WIDTH,
) -> Image:
    """(height, width, 3) RGB of all that a frame has. A sequence's pictures are of one size.

    Args:
        frame: Of any dataset.
        cameras: Which to show; by default the panorama, or else those that look all round.
        verdicts: What `judge` gave for the frame's sequence.
        maps: The folder of Argoverse's maps; by default it is looked for beside the logs.
        width: Pixels; an even number.
    """
    if width not in _WIDTHS[::2]:
        raise InputError(f"width must be even and from {_WIDTHS[0]} to {_WIDTHS[-1]}, not {width}")
    scene, sequence = Scene(frame, verdicts, maps), frame.sequence
    cloud = scene.points()
    groups = _side_by_side(sequence, scene.cameras(cameras))
    rows = [row for group in groups for row in _camera_rows(scene, group, cloud, width)]
    if has_space(sequence):
        reaches = _DRIVING_REACH if isinstance(sequence, ArgoverseLog) else _WALKING_REACH
        size = (width - _GAP) // 2, round(_TALLEST_ROW * width)
        rows.append(overhead_panels(scene, cloud, size, reaches))
    if not rows:
        raise NotAvailableError(f"{frame} has no image, scan or 3D labels to show; download some")
    return _assembled([[_heading(scene, width)], *rows], width)


def frame_as_png(frame: Frame) -> bytes | None:
    """What a notebook shows for a frame; None, and so the frame's name, if there is no picture."""
    if not (choose_cameras(frame.sequence) or has_space(frame.sequence)):
        return None
    return encode_image(render_frame(frame), "png")


def _side_by_side(sequence: Sequence, cameras: list[str]) -> list[list[str]]:
    """Rows of cameras, each from left to right. Many are split into those ahead and the rest."""
    if len(cameras) < 2:
        return [cameras] if cameras else []
    bearing = {name: sequence.rig.camera(name).bearing for name in cameras if name != PANORAMA}
    ahead = sorted(bearing, key=lambda name: -bearing[name])
    behind = [name for name in ahead if len(ahead) > _MOST_IN_A_ROW and abs(bearing[name]) > 1]
    rows = [n for n in cameras if n == PANORAMA], [n for n in ahead if n not in behind], behind
    return [row for row in rows if row]


def _camera_rows(
    scene: Scene, cameras: list[str], cloud: PointCloud, width: int
) -> Iterator[list[Image]]:
    """The cameras with their own labels, and then with what the LiDAR saw."""
    frame, sequence = scene.frame, scene.frame.sequence
    has_depth = Part("depth") in sequence.parts
    sizes = _fitted([sequence.image_size(name) for name in cameras] * (1 + has_depth), width)
    images = {name: photograph(frame, name, sizes[at]) for at, name in enumerate(cameras)}
    if not has_space(sequence) or any(has_flat_labels(sequence, name) for name in cameras):
        shown = list(images.items())
        if has_depth:
            depth = (
                depth_panel(frame.depth(), sizes[-1]) if frame.has("depth") else blank(*sizes[-1])
            )
            shown.append((sequence.main_camera, depth))
        yield [flat_panel(image, scene, name) for name, image in shown]
    if has_space(sequence):
        boxes = scene.boxes3d()
        yield [
            solid_panel(image, frame.camera(name), cloud, boxes) for name, image in images.items()
        ]


def _fitted(sizes: list[tuple[int, int]], width: int) -> list[tuple[int, int]]:
    """Widths and heights at which images stand equally tall in a row."""
    shapes = [across / down for across, down in sizes]
    height = min((width - _GAP * (len(sizes) - 1)) / sum(shapes), _TALLEST_ROW * width)
    return [(int(shape * height + 1e-6), round(height)) for shape in shapes]


def _heading(scene: Scene, width: int) -> Image:
    """The frame's name, and a legend that counts its verdicts."""
    heading = blank(width, _HEADING, BACKGROUND)
    paste(
        heading, lettering(f"{scene.frame.sequence.name}    frame {scene.frame.number}", 18), 6, 7
    )
    if (judged := scene.judged()) is not None:
        counts = Counter(judged.attributes["verdict"].tolist())
        keys = [(f"{name} {counts[name]}", name) for name in ("hit", *ERRORS)]
        keys += [(name, name) for name in ("result", "unscored")]
        for place, (text, name) in enumerate(keys):
            key = blank(76, 22, VERDICTS[name])
            paste(key, lettering(text, 15, VERDICTS[name]), 2, 2)
            paste(heading, key, width - 80 * (len(keys) - place), 7)
    return heading


def _assembled(rows: list[list[Image]], width: int) -> Image:
    """Each row centred below the last. The height is even, as video needs it."""
    tops = np.cumsum([0, *(len(row[0]) + _GAP for row in rows)]).tolist()
    picture = blank(width, (tops[-1] - _GAP + 1) // 2 * 2, BACKGROUND)
    for row, top in zip(rows, tops, strict=False):
        lefts = np.cumsum([0, *(panel.shape[1] + _GAP for panel in row)]).tolist()
        for panel, left in zip(row, lefts, strict=False):
            paste(picture, panel, left + (width + _GAP - lefts[-1]) // 2, top)
    return picture
