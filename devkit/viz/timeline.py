"""A sequence as Rerun's entities. The 3D ones are below `world`, and the ego frame is `world/ego`.

Rerun has neither lens distortion nor panoramas, so what shows in an image is projected here.
"""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from devkit.datasets.frame import Frame
from devkit.datasets.parts import Part
from devkit.datasets.sequence import Sequence
from devkit.errors import needs
from devkit.geometry.arrays import Floats, Image
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.camera import Camera, PinholeCamera
from devkit.geometry.points import PointCloud
from devkit.geometry.transform import Transform
from devkit.io.documents import read_bytes
from devkit.viz.canvas import segments
from devkit.viz.colours import PANEL, captions_of, colours_of, distance_colours, height_colours
from devkit.viz.draw import limbs
from devkit.viz.scene import Scene, has_space

with needs("rerun"):
    import rerun as rr
    import rerun.blueprint as layout

TIMELINE = "frame"

Entities: TypeAlias = Iterator[tuple[str, Any]]
"""Paths, each with what to log there."""

_EGO = "world/ego"
_LANE_REACH, _LANE = 100.0, (110, 120, 145)
_THIN = -1.0  # A negative radius is in points on the screen.


def blueprint(sequence: Sequence, cameras: list[str]) -> layout.Blueprint:
    """The images above a 3D view that follows the robot, playing at the sequence's rate."""
    images = [
        layout.Spatial2DView(
            name=name,
            origin=_place(sequence, name),
            visual_bounds=layout.VisualBounds2D(x_range=[0, width], y_range=[0, height]),
        )
        for name in cameras
        for width, height in [sequence.image_size(name)]
    ]
    if Part("depth") in sequence.parts:
        images.append(layout.Spatial2DView(name="depth", origin="depth"))
    rows: list[Any] = [layout.Grid(*images, grid_columns=min(4, len(images)))] if images else []
    if has_space(sequence):
        overlays = [f"- /{_place(sequence, name)}/overlay/**" for name in cameras]
        eye = layout.EyeControls3D(position=(-9, 0, 7), look_target=(2, 0, 0), eye_up=(0, 0, 1))
        space = layout.Spatial3DView(
            name="3D",
            origin=_EGO,
            contents=["+ /world/**", *overlays],
            background=PANEL,
            line_grid=False,
            eye_controls=eye,
        )
        rows.append(space)
    return layout.Blueprint(
        layout.Vertical(*rows, row_shares=[1, 2 if len(images) == 1 else 1][: len(rows)]),
        layout.TimePanel(state="collapsed", timeline=TIMELINE, fps=sequence.frame_rate),
        collapse_panels=True,
    )


def fixed_entities(scene: Scene) -> Entities:
    """What holds for the whole of a scene's sequence: the axes, and the lanes along its way."""
    yield "world", rr.ViewCoordinates.FLU
    yield _EGO, rr.ViewCoordinates.FLU
    if city := scene.city():
        way = np.array([pose.translation for pose in scene.frame.sequence.odometry().values()])
        lanes = city.lanes.polygons.take(np.unique(city.lanes_near(way, _LANE_REACH).values))
        heights = np.nan_to_num(city.ground_height(lanes.values), nan=way[:, 2].mean())
        strips = np.split(np.column_stack([lanes.values, heights]), lanes.starts[1:-1])
        yield "world/lanes", rr.LineStrips3D(strips, colors=_LANE, radii=_THIN / 2)


def entities(scene: Scene, cameras: list[str]) -> Entities:
    """All of one frame. What it lacks is logged as empty, so that the last frame's goes away."""
    frame, cloud, boxes = scene.frame, scene.points(), scene.boxes3d()
    if frame.has("odometry"):
        yield _EGO, _transform(frame.world_from_ego())
    if has_space(frame.sequence):
        yield from _in_space(scene, cloud, boxes)
    for name in cameras:
        place = _place(frame.sequence, name)
        yield f"{place}/image", _image(frame, name)
        yield from _in_image(f"{place}/overlay", scene, name)
        if name in frame.rig.cameras and isinstance(camera := frame.camera(name), PinholeCamera):
            size = camera.width, camera.height
            yield place, _transform(camera.camera_from_ego.inverse())
            yield (
                place,
                rr.Pinhole(
                    image_from_camera=camera.intrinsics, resolution=size, image_plane_distance=0.5
                ),
            )
        if has_space(frame.sequence):
            yield from _projected(f"{place}/overlay", frame.camera(name), cloud, boxes)
    if frame.has("depth"):
        millimetres = np.nan_to_num(1000 * frame.depth()).round().astype(np.uint16)
        yield "depth/image", rr.DepthImage(millimetres, meter=1000, colormap="viridis")
        yield from _in_image("depth/overlay", scene, frame.sequence.main_camera)


def _place(sequence: Sequence, camera: str) -> str:
    return f"{_EGO}/{camera}" if camera in sequence.rig.cameras else camera


def _transform(parent_from_child: Transform) -> rr.Transform3D:
    return rr.Transform3D(
        translation=parent_from_child.translation, mat3x3=parent_from_child.rotation
    )


def _image(frame: Frame, camera: str) -> rr.EncodedImage | rr.Clear:
    if not frame.has("image", camera):
        return rr.Clear(recursive=False)
    path = frame.path("image", camera)
    kind = "png" if path.suffix.lower() == ".png" else "jpeg"
    return rr.EncodedImage(contents=read_bytes(path), media_type=f"image/{kind}")


def _in_space(scene: Scene, cloud: PointCloud, boxes: Boxes3D) -> Entities:
    from scipy.spatial.transform import Rotation

    yield f"{_EGO}/points", rr.Points3D(cloud.xyz, colors=height_colours(cloud), radii=_THIN)
    solids = rr.Boxes3D(
        centers=boxes.center,
        sizes=boxes.size,
        quaternions=Rotation.from_matrix(boxes.rotation).as_quat() if len(boxes) else [],
        colors=colours_of(boxes),
        labels=captions_of(boxes),
        fill_mode="majorwireframe",
        radii=_THIN,
    )
    yield f"{_EGO}/boxes", solids
    paths, colours = scene.trails()
    strips = [path[~np.isnan(path[:, 0])] for path in paths]
    yield f"{_EGO}/trails", rr.LineStrips3D(strips, colors=colours, radii=_THIN)


def _in_image(place: str, scene: Scene, camera: str) -> Entities:
    boxes, poses = scene.boxes2d(camera), scene.poses(camera)
    rows, xyxy = boxes.pieces(*scene.frame.sequence.image_size(camera))
    rectangles = rr.Boxes2D(
        mins=xyxy[:, :2],
        sizes=xyxy[:, 2:] - xyxy[:, :2],
        colors=colours_of(boxes[rows]),
        labels=captions_of(boxes[rows]),
        radii=_THIN,
    )
    yield f"{place}/boxes", rectangles
    yield f"{place}/poses", _lines(limbs(poses), colours_of(poses), poses.wrap_width)


def _projected(place: str, camera: Camera, cloud: PointCloud, boxes: Boxes3D) -> Entities:
    uv, valid = camera.project(cloud)
    colours = distance_colours(camera.depth(cloud)[valid])
    yield f"{place}/points", rr.Points2D(uv[valid], colors=colours, radii=_THIN / 2)
    edges = camera.wireframe(boxes)
    margin = camera.width if camera.wrap_width else 0
    is_inside = (edges >= (-margin, 0)) & (edges <= (camera.width + margin, camera.height))
    edges[~is_inside.all(axis=-1)] = np.nan
    yield f"{place}/wireframes", _lines(edges, colours_of(boxes), camera.wrap_width)


def _lines(lines: Floats, colours: Image, wrap_width: float | None) -> rr.LineStrips2D:
    owner, ends = segments(lines, wrap_width)
    return rr.LineStrips2D(ends, colors=colours[owner], radii=_THIN / 2)
