"""Small Argoverse downloads, written without the code under test."""

import json
import math
import struct
from pathlib import Path

START = 315_970_000_000_000_000
MILLISECOND = 1_000_000
HEADER = "TIMESTAMP,TRACK_ID,OBJECT_TYPE,X,Y,CITY_NAME"


def write_json(path: Path, content) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))
    return path


def cuboid(x, y=0.0, z=0.0, *, uuid="a", yaw=0.0, size=(4, 2, 1.5), kind="VEHICLE", **others):
    return {
        "center": {"x": x, "y": y, "z": z},
        "rotation": {"x": 0, "y": 0, "z": math.sin(yaw / 2), "w": math.cos(yaw / 2)},
        **dict(zip(("length", "width", "height"), size, strict=True)),
        "track_label_uuid": uuid,
        "label_class": kind,
        **others,
    }


def write_cuboids(folder: Path, logs) -> Path:
    """From records by log and timestamp."""
    folder.mkdir(parents=True, exist_ok=True)
    for log, files in logs.items():
        for time, records in files.items():
            name = f"{log}/per_sweep_annotations_amodal/tracked_object_labels_{time}.json"
            write_json(folder / name, records)
    return folder


def write_pose(log: Path, time, x, y=0.0, yaw=0.0) -> Path:
    pose = {"rotation": [math.cos(yaw / 2), 0, 0, math.sin(yaw / 2)], "translation": [x, y, 0]}
    return write_json(log / f"poses/city_SE3_egovehicle_{time}.json", pose)


def write_log(log: Path, sweeps=(), point=(20, 0, 0), **images) -> Path:
    """Sweeps of one point, and empty images by camera. Every camera is at the origin, facing +x."""
    lens = {
        **dict.fromkeys(["focal_length_x_px_", "focal_length_y_px_"], 1000),
        "focal_center_x_px_": 960,
        "focal_center_y_px_": 600,
        "skew_": 0,
        "distortion_coefficients_": [-0.17, 0.12, -0.03],
        "vehicle_SE3_camera_": {
            "rotation": {"coefficients": [0.5, -0.5, 0.5, -0.5]},
            "translation": [0, 0, 0],
        },
    }
    names = "ring_front_center", "stereo_front_left"
    cameras = [{"key": f"image_raw_{name}", "value": lens} for name in names]
    write_json(log / "vehicle_calibration_info.json", {"camera_data_": cameras})
    write_json(log / "city_info.json", {"city_name": "PIT"})
    properties = "".join(f"property float {axis}\n" for axis in "xyz")
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex 1\n{properties}end_header\n"
    files = {
        f"lidar/PC_{time}.ply": header.encode() + struct.pack("<3f", *point) for time in sweeps
    }
    files |= {f"{name}/{name}_{time}.jpg": b"" for name, times in images.items() for time in times}
    for name, content in files.items():
        (log / name).parent.mkdir(exist_ok=True)
        (log / name).write_bytes(content)
    return log


def write_scenario(path: Path, tracks, city="PIT") -> Path:
    """From points at 10 Hz by id: "AGENT", "AV" or any other. None is a step without a row."""
    rows = sorted(
        (step, name, point)
        for name, points in tracks.items()
        for step, point in enumerate(points)
        if point is not None
    )
    lines = [
        f"{315970000 + step / 10},{name},{name if name in ('AGENT', 'AV') else 'OTHERS'},"
        f"{x},{y},{city}"
        for step, name, (x, y) in rows
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([HEADER, *lines, ""]))
    return path


def write_maps(folder: Path) -> Path:
    """The synthetic town, whose streets cross at (1200, 800), 15 m up."""
    from devkit.synthetic.argoverse_map import map_files

    (folder / "map_files").mkdir(parents=True)
    for name, content in map_files().items():
        (folder / name).write_bytes(content)
    return folder / "map_files"
