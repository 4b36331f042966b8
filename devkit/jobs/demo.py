"""The main jobs, run on generated data."""

import functools
import importlib.util
import os
from pathlib import Path

import numpy as np

from devkit.datasets.dataset import Dataset
from devkit.datasets.discovery import open_dataset
from devkit.datasets.frame import Frame
from devkit.evaluation.evaluate import evaluate
from devkit.io.images import encode_image
from devkit.io.journal import Files, Outcome, Output, Step
from devkit.io.runner import Runner
from devkit.jobs.exports.run import export
from devkit.jobs.render import render
from devkit.jobs.score_report import write_report
from devkit.jobs.stitch import stitch
from devkit.jobs.track import track
from devkit.synthetic.argoverse import write_argoverse
from devkit.synthetic.cdtb import write_cdtb
from devkit.synthetic.jrdb import write_jrdb
from devkit.viz.draw import draw_boxes2d, draw_boxes3d, draw_points

_BENCHMARK = "jrdb-track3d"


def demo(out: str | os.PathLike[str], *, runner: Runner | None = None) -> dict[Path, str]:
    """Generate datasets; stitch, export, track, score and draw one. Returns what is where."""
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
        **_track_and_score(dataset, folder, runner),
    }


def _track_and_score(dataset: Dataset, folder: Path, runner: Runner | None) -> dict[Path, str]:
    tracks, page = folder / "tracks", folder / "report.html"
    track(dataset, tracks, runner=runner)
    scores = evaluate(_BENCHMARK, dataset, tracks, runner=runner)
    write_report(scores, page, truth=dataset, results=tracks)
    video = "not made, as videos need PyAV; run: pip install av"
    if importlib.util.find_spec("av"):
        render(dataset, folder / "video", results=tracks, benchmark=_BENCHMARK, runner=runner)
        video = "the tracker's hits and mistakes, frame by frame"
    return {
        tracks: f"the people tracked in 3D: MOTA {scores['MOTA']:.1%}, HOTA {scores['HOTA']:.1%}",
        folder / "video" / f"{dataset[0].name}.mp4": video,
        page: "its scores, curves and worst frames; open it in a browser",
    }


def _overview(frame: Frame, files: Files) -> Outcome:
    panorama, camera = frame.image(), frame.camera()
    scanned = draw_points(panorama, camera, frame.points())
    rows = draw_boxes2d(panorama, frame.boxes2d()), draw_boxes3d(scanned, camera, frame.boxes3d())
    files.write("overview.png", encode_image(np.vstack(rows), "png"))
    return Outcome()
