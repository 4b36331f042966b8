"""RGB-D inputs that several tests share: cameras, VOT folders, and the real pairs."""

import json

import cv2
import numpy as np

import devkit
from devkit.io.depth import encode_depth, read_depth
from devkit.io.images import encode_image, read_image


def pinhole(width=40, height=30, f=50.0, at=(0, 0, 0), turn=(0, 0, 0), **figures):
    """A camera `at` a place in an ego frame with optical axes, turned by a rotation vector."""
    rotation = cv2.Rodrigues(np.array(turn, float))[0]
    pose = devkit.Transform(rotation, at, target="ego", source="camera")
    figures = {"fx": f, "fy": f, "cx": (width - 1) / 2, "cy": (height - 1) / 2} | figures
    return devkit.PinholeCamera(
        width=width, height=height, camera_from_ego=pose.inverse(), **figures
    )


def plane_depth(camera, normal, distance):
    """The depth image of the plane normal · x = distance."""
    origin = camera.camera_from_ego.inverse().translation
    rays = camera.unproject(camera.pixel_grid())[0] - origin
    return (distance - origin @ normal) / (rays @ normal)


def write_files(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def write_sequence(folder, truth, depths=(), **files):
    """A 40×30 sequence, with frames if there are `depths`: one figure in metres for each."""
    frames = {}
    for number, metres in enumerate(depths, 1):
        frames[f"color/{number:08d}.jpg"] = encode_image(np.full((30, 40, 3), 99, np.uint8), "jpg")
        frames[f"depth/{number:08d}.png"] = encode_depth(np.full((30, 40), metres))
    return write_files(folder, {"groundtruth.txt": "\n".join(truth) + "\n", **frames, **files})


def kinect(shared):
    """The depth camera, the colour camera, raw depth, and libfreenect2's registration of it."""
    folder = shared / "samples/cdtb/kinect2_unaligned"
    fitted = json.loads((folder / "calibration_fitted.json").read_text())
    turn = -np.array(fitted["om"])
    at = -cv2.Rodrigues(turn)[0] @ fitted["T"] / 1000

    def camera(lens, **pose):
        figures = dict(zip(("fx", "fy", "cx", "cy"), lens["fc"] + lens["cc"], strict=True))
        return pinhole(lens["nx"], lens["ny"], distortion=lens["kc"], **figures, **pose)

    cameras = camera(fitted["depth"]), camera(fitted["color"], at=at, turn=turn)
    return *cameras, read_depth(folder / "dep.png"), read_depth(folder / "dep_registered.png")[1:-1]


def flying_pixels(aligner, depth, aligned):
    """How many aligned pixels, seen from the depth camera, are near no sample's depth there."""
    v, u = np.nonzero(np.isfinite(aligned))
    points, _ = aligner.color_camera.unproject(np.column_stack([u, v]), aligned[v, u])
    uv, _ = aligner.depth_camera.project(points)
    (left, top), bordered = np.floor(uv).astype(int).T + 1, np.pad(depth, 1, constant_values=np.nan)
    around = np.array([bordered[top + down, left + right] for down in (0, 1) for right in (0, 1)])
    misses = np.fmin.reduce(np.abs(aligner.depth_camera.depth(points) / around - 1))
    return int(np.sum(~(misses <= aligner.max_jump)))


def middlebury_figures(shared, matcher_type):
    """Share of known pixels found, share of those off by over 2 pixels, and the median error."""
    folder = shared / "samples/cdtb/middlebury_motorcycle"
    f, cx, cy, offset, baseline = json.loads((folder / "calibration.json").read_text()).values()
    left = pinhole(741, 500, f, cx=cx, cy=cy)
    right = pinhole(741, 500, f, at=(baseline / 1000, 0, 0), cx=cx + offset, cy=cy)
    images = (read_image(folder / f"motorcycle_{side}.png") for side in ("left", "right"))
    disparity = f * baseline / 1000 / matcher_type(left, right, nearest=2)(*images) - offset
    truth = np.load(folder / "motorcycle_disp.npz")["arr_0"]
    errors = np.abs(disparity - truth)[np.isfinite(truth)]
    found = errors[~np.isnan(errors)]
    return len(found) / len(errors), np.mean(found > 2), np.median(found)
