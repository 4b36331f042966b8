"""The main jobs, run on generated data."""

import functools
import os
from pathlib import Path

import numpy as np

from devkit.datasets.discovery import open_dataset
from devkit.datasets.frame import Frame
from devkit.io.images import encode_image
from devkit.io.journal import Files, Outcome, Output, Step
from devkit.io.runner import Runner
from devkit.jobs.exports.run import export
from devkit.jobs.stitch import stitch
from devkit.synthetic.argoverse import write_argoverse
from devkit.synthetic.cdtb import write_cdtb
from devkit.synthetic.jrdb import write_jrdb
from devkit.viz.draw import draw_boxes2d, draw_boxes3d, draw_points


def demo(out: str | os.PathLike[str], *, runner: Runner | None = None) -> dict[Path, str]:
    """Generate a small dataset, then stitch, export and draw it. Returns what is where."""
    folder = Path(out)
    dataset = open_dataset(write_jrdb(folder / "jrdb", runner=runner))
    stitch(dataset, folder / "stitched", runner=runner)
    export("coco", dataset, folder / "coco", runner=runner)
    export("kitti", dataset, folder / "kitti", runner=runner)
    Output.at(folder, "demo").do(Step("overview", functools.partial(_overview, dataset[0][0])))
    write_argoverse(folder / "argoverse", runner=runner)
    write_cdtb(folder / "cdtb", runner=runner)
    return {
        folder / "overview.png": "2D boxes on the panorama; below, LiDAR points and 3D boxes",
        folder / "jrdb": f"a generated dataset in JRDB's layout, {len(dataset[0])} frames",
        folder / "stitched": "its panoramas, made again from the five cameras",
        folder / "coco": "its panoramas and 2D labels as COCO",
        folder / "kitti": "its cameras, scans and 3D labels as KITTI",
        folder / "argoverse": "a generated log, map, scenarios and results in Argoverse's layout",
        folder / "cdtb": "a generated RGB-D sequence and two trackers' results in CDTB's layout",
    }


def _overview(frame: Frame, files: Files) -> Outcome:
    panorama, camera = frame.image(), frame.camera()
    scanned = draw_points(panorama, camera, frame.points())
    rows = draw_boxes2d(panorama, frame.boxes2d()), draw_boxes3d(scanned, camera, frame.boxes3d())
    files.write("overview.png", encode_image(np.vstack(rows), "png"))
    return Outcome()
