"""Projection, enclosure, interpolation and the other steps of the annotation pipeline."""

from pathlib import Path

import cv2
import numpy as np
import open3d

import devkit
from benchmarks.inputs import one_frame
from benchmarks.measure import duration, faster, show, side_by_side


def people(count: int, furthest: float = 25) -> devkit.Boxes3D:
    """Fifty tracks at 7.5 Hz, most of them near the robot."""
    rng, row = np.random.default_rng(0), np.arange(count)
    distance, bearing = 1 + (furthest - 1) * rng.random(count) ** 1.5, rng.uniform(0, 7, count)
    center = np.column_stack([distance * np.cos(bearing), distance * np.sin(bearing), 0 * row])
    columns = {"frame": row // 50 * 2, "track_id": row % 50, "category": "pedestrian"}
    return devkit.Boxes3D(center, [0.9, 0.5, 1.7], rng.uniform(-3, 3, count), **columns)


def run(scratch: Path) -> None:
    frame = one_frame(scratch)
    camera, panorama, cloud = frame.camera("image_0"), frame.camera(), frame.points()
    pose, lens = camera.camera_from_ego, (camera.intrinsics, np.array(camera.distortion))
    turn = cv2.Rodrigues(pose.rotation)[0]
    times = side_by_side(
        lambda: camera.project(cloud),
        lambda: cv2.projectPoints(cloud.xyz, turn, pose.translation, *lens),
    )
    faster("A scan into a camera, beside cv2.projectPoints", *times)

    crowd = people(200, furthest=10)
    points = open3d.utility.Vector3dVector(cloud.xyz.astype(float))
    solids = list(
        map(open3d.geometry.OrientedBoundingBox, crowd.center, crowd.rotation, crowd.size)
    )
    times = side_by_side(
        lambda: devkit.points_in_boxes(cloud, crowd),
        lambda: [solid.get_point_indices_within_bounding_box(points) for solid in solids],
    )
    faster("Points in 200 boxes, beside Open3D", *times)

    million, tiling, images = people(1_000_000), devkit.Tiling(3760, 480), frame.images()
    flat = panorama.enclose(million)
    by_camera = {name: one.enclose(million[:600_000]) for name, one in frame.rig.cameras.items()}
    tiles = tiling.crop(flat[:700_000])
    for what, call in {
        "A million boxes enclosed on the panorama": lambda: panorama.enclose(million),
        "  in a camera": lambda: camera.enclose(million),
        "A million 3D key frames interpolated to two million": lambda: devkit.interpolate(million),
        "  in 2D": lambda: devkit.interpolate(flat),
        "A million camera boxes merged": lambda: devkit.merge_cameras(panorama, by_camera),
        "A million tile boxes merged": lambda: tiling.merge(tiles),
        "A frame's points coloured": lambda: devkit.color_points(cloud, frame.rig, images),
    }.items():
        show(what, duration(*side_by_side(call, rounds=3)))
