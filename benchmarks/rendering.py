"""Rendering, in memory and through the command."""

from pathlib import Path

import devkit
from benchmarks.inputs import one_frame, repeat_frame
from benchmarks.measure import DEVKIT, duration, process, show, side_by_side

FRAMES = 600


def run(scratch: Path) -> None:
    # The people leap to new places in each frame, so trails and encoding cost more than real ones.
    root, out = repeat_frame(one_frame(scratch), scratch / "in", FRAMES), scratch / "out"
    frame = devkit.open_dataset(root)[0][-1]
    (seconds,) = side_by_side(lambda: devkit.render_frame(frame))
    show("One picture of 30 people, from its files", duration(seconds))
    command = process(*DEVKIT, "render", root, out, out=out)
    what = f"devkit render, {FRAMES} frames, peak {command.megabytes:.0f} MB"
    show(what, f"{FRAMES / command.seconds:.0f} frames a second")
