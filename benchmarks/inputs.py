"""Inputs of any size, made from one frame and from seeded random labels."""

import os
import shutil
from pathlib import Path

import msgspec
import numpy as np

import devkit
from devkit.synthetic.jrdb import write_jrdb

SHARED = Path(os.environ.get("DEVKIT_TEST_DATA") or Path(__file__).parents[2] / "shared")
_OCCLUSIONS = "Fully_visible", "Mostly_visible", "Severely_occluded", "Fully_occluded"


def one_frame(scratch: Path) -> devkit.Frame:
    """The real frame where the test data is at hand, or else a generated one."""
    root = SHARED / "samples/jrdb/rebuilt"
    if not root.exists():
        print("  (on a generated frame, which decodes faster than a real one)")
        root = write_jrdb(scratch / "generated", frames=1)
    return devkit.open_dataset(root)[0][0]


def repeat_frame(frame: devkit.Frame, root: Path, count: int, people: int = 30) -> Path:
    """A download whose frames all have this frame's sensor files."""
    sensors = [part for part in frame.sequence.parts if part.kind in ("image", "points")]
    for source in (frame.path(*part) for part in sensors):
        folder = root.joinpath(*source.parts[-4:-2], "repeated")
        folder.mkdir(parents=True)
        first = Path(shutil.copyfile(source, folder / f"000000{source.suffix}"))
        for number in range(1, count):
            first.with_stem(f"{number:06d}").hardlink_to(first)
    write_labels(root, "repeated", count, people)
    return root


def write_labels(root: Path, sequence: str, frames: int, people: int) -> dict[str, Path]:
    """Panorama and 3D label files with every key of the 2022 release."""
    rng, paths = np.random.default_rng(list(sequence.encode())), {}
    for folder, suffix, record in (
        ("labels_2d_activity_social_stitched", "jpg", _record_2d),
        ("labels_3d", "pcd", _record_3d),
    ):
        labels = {}
        for frame in range(frames):
            name, draws = f"{frame:06d}.{suffix}", rng.random((people, 7)).tolist()
            labels[name] = [
                {"label_id": f"pedestrian:{frame // 300 * 10 + person}", "file_id": name}
                | record(*draw)
                for person, draw in enumerate(draws)
            ]
        paths[suffix] = root / "labels" / folder / f"{sequence}.json"
        paths[suffix].parent.mkdir(parents=True, exist_ok=True)
        text = msgspec.json.encode({"labels": labels})
        paths[suffix].write_bytes(msgspec.json.format(text, indent=0))
    return paths


def _record_2d(x: float, y: float, width: float, height: float, seen: float, *_: float) -> dict:
    return {
        "box": [int(3760 * x), int(200 * y), int(10 + 150 * width), int(20 + 250 * height)],
        "attributes": {
            "area": 40_000 * width * height,
            "interpolated": seen < 0.5,
            "no_eval": False,
            "occlusion": _OCCLUSIONS[int(4 * seen**2)],
            "truncated": "false",
        },
        "action_label": {"walking": 1, "talking to someone": 1},
        "social_activity": {"walking": 1.0},
        "social_group": {"cluster_ID": int(9 * x), "cluster_stat": 1},
    }


def _record_3d(*draws: float) -> dict:
    low, high = (-20, -20, -0.2, 0.7, 0.4, 1.4, -6), (20, 20, 0.2, 1.1, 0.6, 2, 6)
    box = [round(a + (b - a) * draw, 5) for a, b, draw in zip(low, high, draws, strict=True)]
    return {
        "box": dict(zip(("cx", "cy", "cz", "l", "w", "h", "rot_z"), box, strict=True)),
        "observation_angle": 6 * draws[0] - 3,
        "attributes": {
            "distance": abs(complex(*box[:2])),
            "num_points": int(200 * draws[2]),
            "interpolated": True,
            "no_eval": False,
        },
    }
