"""Opening a download and loading frames and labels."""

import itertools
import json
import sys
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import cv2
import pypcd4

import devkit
from benchmarks.inputs import one_frame, repeat_frame, write_labels
from benchmarks.measure import DEVKIT, above_floor, duration, faster, process, show, side_by_side
from devkit.datasets.jrdb.catalogue import CATALOGUE


def megabytes_kept(load: Callable[[], object]) -> float:
    tracemalloc.start()
    result = load()
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del result
    return kept / 1e6


def run(scratch: Path) -> None:
    sample = one_frame(scratch)
    root = repeat_frame(sample, scratch / "frames", 100)
    frames = itertools.cycle(devkit.open_dataset(root)[0])
    scans = [sample.path("points", lidar) for lidar in sample.rig.lidars]
    image = str(sample.path("image"))

    def load_frame() -> object:
        frame = next(frames)
        return frame.image(), frame.points(), frame.boxes2d(), frame.boxes3d()

    def decode() -> object:
        return cv2.imread(image), [pypcd4.PointCloud.from_path(scan) for scan in scans]

    above_floor(
        "A frame: panorama, scans and labels", *side_by_side(load_frame, decode, rounds=200)
    )

    for method, suffix, count in (("boxes2d", "jpg", 1460), ("boxes3d", "pcd", 1490)):
        path = write_labels(scratch / method, "crowd", count, people=100)[suffix]
        calls = (
            lambda method=method: getattr(devkit.open_dataset(scratch / method)[0], method)(),
            lambda path=path: json.loads(path.read_text()),
        )
        faster(
            f"{method} of {path.stat().st_size / 1e6:.0f} MB, beside json",
            *side_by_side(*calls, rounds=7),
        )
        ours, theirs = map(megabytes_kept, calls)
        show("  memory kept", f"{ours:.0f} MB against {theirs:.0f} MB: {ours / theirs:.0%}")

    for name, part in itertools.product(CATALOGUE, ("images/image_stitched", "images/image_0")):
        (scratch / "full" / part / name).mkdir(parents=True)
    (opening,) = side_by_side(lambda: devkit.open_dataset(scratch / "full"))
    show("Opening 54 sequences", duration(opening))
    imports = "import devkit", "import devkit; devkit.open_dataset", "import numpy"
    for code in imports:
        show(code, duration(process(sys.executable, "-c", code, rounds=9).seconds))
    show("devkit info", duration(process(*DEVKIT, "info", root).seconds))
    show("devkit --help", duration(process(*DEVKIT, "--help").seconds))
