"""One frame in Open3D's viewer."""

import os
import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from devkit.datasets.frame import Frame
from devkit.errors import DevkitError, NotAvailableError, needs
from devkit.geometry.camera import Camera
from devkit.geometry.points import PointCloud
from devkit.viz.colours import PANEL, colours_of, height_colours
from devkit.viz.scene import Scene, has_space

if TYPE_CHECKING:
    from devkit.evaluation.verdicts import Verdicts


def open3d_geometries(
    frame: Frame, *, verdicts: "Verdicts | None" = None, camera: Camera | None = None
) -> list[Any]:
    """A frame's cloud and then its boxes, in the ego frame and in colour.

    The cloud of an RGB-D frame is its depth image, as seen by `camera`.
    """
    if frame.has("depth") and camera:
        xyz, valid = camera.unproject(camera.pixel_grid(), frame.depth())
        return [PointCloud(xyz[valid]).to_open3d(frame.image()[valid])]
    if not has_space(frame.sequence):
        raise NotAvailableError(
            f"{frame} has no scan or 3D labels. For a depth image, give --focal-length, or in "
            "Python camera=sequence.pinhole(fx)"
        )
    scene = Scene(frame, verdicts)
    cloud, boxes = scene.points(), scene.boxes3d()
    return [cloud.to_open3d(height_colours(cloud)), *boxes.to_open3d(colours_of(boxes))]


def show_in_open3d(
    frame: Frame, *, verdicts: "Verdicts | None" = None, camera: Camera | None = None
) -> None:
    """Show `open3d_geometries` in a window, until it is closed."""
    with needs("open3d"):
        import open3d

    geometries = open3d_geometries(frame, verdicts=verdicts, camera=camera)
    window = open3d.visualization.Visualizer()
    # Without a screen, Open3D would draw into memory and wait for ever.
    has_screen = sys.platform != "linux" or os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")
    if not (has_screen and window.create_window(str(frame), 1280, 800)):
        raise DevkitError("Open3D cannot open a window; without a screen, use `devkit render`")
    for geometry in geometries:
        window.add_geometry(geometry)
    options, eye = window.get_render_option(), window.get_view_control()
    options.background_color, options.point_size = np.divide(PANEL, 255), 2
    options.light_on = False
    eye.set_lookat((2, 0, 0))
    eye.set_front((-1, 0, 0.8))
    eye.set_up((0, 0, 1))
    eye.set_zoom(0.1)
    window.run()
    window.destroy_window()
