"""Stitching, in memory and through the command."""

import sys
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

import devkit
from benchmarks import plain
from benchmarks.inputs import one_frame, repeat_frame
from benchmarks.measure import DEVKIT, above_floor, duration, faster, process, show, side_by_side
from devkit.panorama.tables import build_tables


def plain_stitcher(rig: devkit.Rig) -> Callable[[dict], np.ndarray]:
    """Five full-size remaps and a float blend."""
    cylinder = rig.panorama
    pixels = np.dstack(np.meshgrid(range(cylinder.width), range(cylinder.height)))
    points = cylinder.unproject(pixels, cylinder.radius)[0].astype(np.float32)
    views = {name: camera.project(points) for name, camera in rig.cameras.items()}
    cover = np.maximum(1, sum(valid for _, valid in views.values()))
    tables = {
        name: (np.nan_to_num(uv, nan=-9), np.float32(valid / cover)[..., None])
        for name, (uv, valid) in views.items()
    }

    def stitch(images: dict) -> np.ndarray:
        total = np.zeros((*cover.shape, 3), np.float32)
        for name, (uv, weight) in tables.items():
            total += cv2.remap(images[name], uv, None, cv2.INTER_LINEAR) * weight
        return total.astype(np.uint8)

    return stitch


def run(scratch: Path) -> None:
    frame = one_frame(scratch)
    images, ours, theirs = frame.images(), devkit.Stitcher(frame.rig), plain_stitcher(frame.rig)
    show("PSNR against the dataset's panorama", f"{cv2.PSNR(ours(images), frame.image()):.2f} dB")
    cv2.setNumThreads(1)
    times = side_by_side(lambda: ours(images), lambda: theirs(images), rounds=40)
    faster("In memory, beside the plain stitcher: one frame in turn", *times)
    runs = [
        lambda stitch=stitch: all(len(stitch(images)) for _ in range(10))
        for stitch in (ours, theirs)
    ]
    faster("  ten frames in turn, each", *(total / 10 for total in side_by_side(*runs)))
    cv2.setNumThreads(-1)
    (tables,) = side_by_side(lambda: (build_tables.cache_clear(), devkit.Stitcher(frame.rig)))
    show("Building the tables", duration(tables))
    seamless = devkit.Stitcher(frame.rig, seamless=True)
    show("Seamless", f"{1 / side_by_side(lambda: seamless(images))[0]:.0f} frames a second")

    for count, rounds in ((1, 3), (1000, 3), (4000, 1)):
        root = repeat_frame(frame, scratch / f"in{count}", count)
        out = scratch / "out"
        np.save(root / "panorama.npy", ours(images))
        command = process(*DEVKIT, "stitch", root, out, out=out, rounds=rounds)
        floor = process(sys.executable, plain.__file__, "recode", root, out, out=out, rounds=rounds)
        what = f"devkit stitch, {count:,} frames, peak {command.megabytes:.0f} MB"
        above_floor(what, command.seconds, floor.seconds)
