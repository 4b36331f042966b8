"""Tiny JRDB downloads for worked cases, written without the code under test."""

import json
import math
from pathlib import Path

import cv2
import numpy as np

import devkit

TRAIN, VAL, TEST = "bytes-cafe-2019-02-07_0", "huang-2-2019-01-25_0", "food-trucks-2019-02-12_0"
CAMERAS = "image_0", "image_2", "image_4", "image_6", "image_8"


def person2d(track=1, box=(100, 100, 50, 120), **attributes):
    usual = {"occlusion": "Fully_visible", "truncated": "false", "no_eval": False}
    return {"label_id": f"pedestrian:{track}", "box": list(box), "attributes": usual | attributes}


def person3d(track=1, center=(4, 1, 0.15), heading=0.3, **attributes):
    box = dict(zip(("cx", "cy", "cz"), center, strict=True))
    box |= {"l": 0.8, "w": 0.5, "h": 1.7, "rot_z": math.pi - heading}
    usual = {"num_points": 50, "no_eval": False}
    return {"label_id": f"pedestrian:{track}", "box": box, "attributes": usual | attributes}


def pcd_text(points):
    header = "VERSION 0.7\nFIELDS x y z intensity ring\nSIZE 4 4 4 4 2\nTYPE F F F F U\n"
    header += f"COUNT 1 1 1 1 1\nWIDTH {len(points)}\nHEIGHT 1\nPOINTS {len(points)}\nDATA ascii\n"
    return header + "".join(f"{x} {y} {z} 51 7\n" for x, y, z in points)


class Download:
    def __init__(self, root):
        self.root = Path(root)

    def open(self):
        return devkit.open_dataset(self.root)

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    def labels2d(self, frames, sequence=TRAIN, folder="labels_2d_stitched"):
        by_name = {f"{number:06d}.jpg": people for number, people in frames.items()}
        return self.write(f"labels/{folder}/{sequence}.json", {"labels": by_name})

    def labels3d(self, frames, sequence=TRAIN):
        by_name = {f"{number:06d}.pcd": people for number, people in frames.items()}
        return self.write(f"labels/labels_3d/{sequence}.json", {"labels": by_name})

    def image(self, number, folder="image_stitched", sequence=TRAIN, rgb=(200, 100, 20), size=None):
        width, height = size or (3760 if folder == "image_stitched" else 752, 480)
        data = cv2.imencode(".jpg", np.full((height, width, 3), rgb[::-1], np.uint8))[1].tobytes()
        return self.write(f"images/{folder}/{sequence}/{number:06d}.jpg", data)

    def scan(self, number, lidar, points=((10, 0, 0),), sequence=TRAIN):
        name = f"pointclouds/{lidar}_velodyne/{sequence}/{number:06d}.pcd"
        return self.write(name, pcd_text(points))

    def sensors(self, numbers, sequence=TRAIN):
        for number in numbers:
            for folder in (*CAMERAS, "image_stitched"):
                self.image(number, folder, sequence)
            for lidar in ("upper", "lower"):
                self.scan(number, lidar, sequence=sequence)


def files_below(folder):
    """Contents by relative path."""
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
