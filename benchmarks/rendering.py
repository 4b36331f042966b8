"""Rendering, in memory and through the command."""

import json
from pathlib import Path

import numpy as np

import devkit
from benchmarks.inputs import one_frame, repeat_frame
from benchmarks.measure import DEVKIT, duration, process, show, side_by_side
from devkit.io.images import encode_image

FRAMES = 600


def moving_scene(frame: devkit.Frame, root: Path, count: int) -> Path:
    """30 people walk and the panorama turns, so that the encoder has no still picture to skip."""
    sequence = devkit.open_dataset(repeat_frame(frame, root, count))[0]
    rng, panorama = np.random.default_rng(0), frame.image()
    for one in sequence:
        noise = rng.integers(-3, 4, panorama.shape, np.int16)
        image = (np.roll(panorama, 5 * one.number, axis=1) + noise).clip(0, 255).astype(np.uint8)
        one.path("image").unlink()
        one.path("image").write_bytes(encode_image(image, "jpg"))
    path = sequence[0].path("boxes3d")
    labels = json.loads(path.read_text())["labels"]
    starts = [dict(person["box"]) for person in labels["000000.pcd"]]
    for number, people in enumerate(labels.values()):
        for person, start in zip(people, starts, strict=True):
            angle = start["rot_z"] + number / 45  # A metre a second, round a circle.
            x, y = start["cx"] / 2 + 3 * np.sin(angle), start["cy"] / 2 - 3 * np.cos(angle)
            person["box"] = start | {"cx": x, "cy": y}
    path.write_text(json.dumps({"labels": labels}))
    return root


def run(scratch: Path) -> None:
    root, out = moving_scene(one_frame(scratch), scratch / "in", FRAMES), scratch / "out"
    frame = devkit.open_dataset(root)[0][-1]
    (seconds,) = side_by_side(lambda: devkit.render_frame(frame))
    show("One picture of 30 people, from its files", duration(seconds))
    command = process(*DEVKIT, "render", root, out, out=out)
    what = f"devkit render, {FRAMES} frames, peak {command.megabytes:.0f} MB"
    show(what, f"{FRAMES / command.seconds:.0f} frames a second")
