"""The exports, through the command."""

import sys
from pathlib import Path

from benchmarks import plain
from benchmarks.inputs import one_frame, repeat_frame, write_labels
from benchmarks.measure import DEVKIT, duration, faster, process, show


def run(scratch: Path) -> None:
    root = scratch / "labels"
    for sequence in range(27):
        write_labels(root, f"sequence-{sequence}", frames=1029, people=36)
    ours = process(*DEVKIT, "export", "coco", root, scratch / "coco", "--labels-only")
    theirs = process(sys.executable, plain.__file__, "coco", root, scratch / "plain")
    faster("COCO, a million boxes, beside a json script", ours.seconds, theirs.seconds)
    show("  peak memory", f"{ours.megabytes:.0f} MB against {theirs.megabytes:.0f} MB")
    ours = process(*DEVKIT, "export", "kitti", root, scratch / "k", "--labels-only", rounds=1)
    show("KITTI, a million boxes", f"{duration(ours.seconds)}, peak {ours.megabytes:.0f} MB")

    root = repeat_frame(one_frame(scratch), scratch / "frames", 200)
    ours = process(*DEVKIT, "export", "kitti", root, scratch / "kitti", rounds=1)
    show(
        "KITTI, 200 frames with sensors", f"{duration(ours.seconds)}, peak {ours.megabytes:.0f} MB"
    )
    show("devkit demo", duration(process(*DEVKIT, "demo", scratch / "demo", rounds=1).seconds))
