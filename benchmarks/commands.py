"""Each command on a small, a usual and a tenfold input, and its Python call on the first two.

A command is timed as a whole process. A call is timed in a process that has made it once before.
"""

import contextlib
import functools
import itertools
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import devkit
from benchmarks import downloads
from benchmarks.measure import DEVKIT, process, show


class Job(NamedTuple):
    """It runs in the folder that `write` filled. `call` is given the folder `root`."""

    command: str
    call: Callable[[str], object]
    write: Callable[[Path, int], None]
    small: int
    usual: int


def on_dataset(function: Callable[..., object], *given: object, **options: object) -> Callable:
    return lambda root: function(devkit.open_dataset(root), *given, **options)


def export(name: str, flag: str, *inputs) -> Job:
    options = {flag.replace("-", "_"): True} if flag else {}
    call = on_dataset(functools.partial(devkit.export, name), "out", **options)
    return Job(f"export {name} root out {'--' * bool(flag)}{flag}", call, *inputs)


def evaluate(name: str, root: str, results: str, *inputs) -> Job:
    def call(_: str) -> object:
        return devkit.evaluate(name, root, results, protocol=["corrected", "official"])

    return Job(f"eval {name} {root} {results}", call, *inputs)


def submit(name: str, root: str, results: str, *inputs) -> Job:
    options = {"partial": True, "release": "2022"} if name.startswith("jrdb") else {}
    return Job(
        f"submit {name} {root} {results} out {'--partial --release 2022' * bool(options)}",
        lambda _: devkit.submit(name, root, results, "out", **options),
        *inputs,
    )


def align_depth(root: str) -> object:
    cameras = devkit.read_rig("rig.yaml").cameras
    return devkit.align_depth(devkit.DepthAligner(cameras["depth"], cameras["color"]), root, "out")


FRAMES = downloads.frames, 2, 50
PEOPLE = downloads.people, 277, 2766  # Tenfold is the size of JRDB's test split.
SWEEPS = downloads.sweeps, 60, 180
SCENARIOS = downloads.scenarios, 40, 4000  # Tenfold is the size of Argoverse's val split.
LABELS = "coco", "yolo", "mot", "kitti", "kitti-tracking", "openpcdet", "jrdb-det", "jrdb-track"

JOBS = [
    Job("info root", on_dataset(devkit.describe), *FRAMES),
    Job("check root", on_dataset(devkit.check), *FRAMES),
    Job("stitch root out", on_dataset(devkit.stitch, "out"), *FRAMES),
    Job("stitch root out --seamless", on_dataset(devkit.stitch, "out", seamless=True), *FRAMES),
    Job("render root out", on_dataset(devkit.render, "out"), *FRAMES),
    Job(
        "view root --save out.rrd",
        lambda root: devkit.view(devkit.open_dataset(root)[0], "out.rrd"),
        *FRAMES,
    ),
    export("kitti", "", *FRAMES),
    export("yolo", "tiles", *FRAMES),
    export("openpcdet", "", *FRAMES),
    Job("stats root", on_dataset(devkit.stats), *PEOPLE),
    *(export(name, "labels-only", *PEOPLE) for name in LABELS),
    *(evaluate(f"jrdb-det{n}d", "root", "det/results", *PEOPLE) for n in "23"),
    *(evaluate(f"jrdb-track{n}d", "root", f"track{n}d/results", *PEOPLE) for n in "23"),
    submit("jrdb-det3d", "root", "det/results", *PEOPLE),
    submit("jrdb-track3d", "root", "track3d/results", *PEOPLE),
    Job(
        "track root out --detections det/results",
        on_dataset(devkit.track, "out", detections="det/results"),
        *PEOPLE,
    ),
    Job(
        "reidentify root track3d/results out",
        on_dataset(devkit.reidentify, "track3d/results", "out"),
        downloads.people,  # It decodes each frame's panorama.
        100,
        277,
    ),
    Job("check root", on_dataset(devkit.check), *SWEEPS),
    Job("track root out", on_dataset(devkit.track_lidar, "out"), *SWEEPS),
    Job("mine root out", on_dataset(devkit.mine, "out"), *SWEEPS),
    *(evaluate(f"argoverse-{name}", "root", "results", *SWEEPS) for name in ("det", "track")),
    submit("argoverse-track", "root", "results", *SWEEPS),
    Job("forecast root/val out", lambda _: devkit.forecast("root/val", "out"), *SCENARIOS),
    Job(
        "forecast root/val out --train root/train",
        lambda _: devkit.forecast("root/val", "out", train="root/train"),
        *SCENARIOS,
    ),
    evaluate("argoverse-forecast", "root/val", "results", *SCENARIOS),
    submit("argoverse-forecast", "root/val", "results", *SCENARIOS),
    evaluate("cdtb", "root", "root/results", downloads.workspace, 1000, 101_956),
    Job("align-depth root rig.yaml out", align_depth, downloads.depths, 1, 100),
]


def clear() -> None:
    shutil.rmtree("out", ignore_errors=True)
    Path("out.rrd").unlink(missing_ok=True)


def measure(job: Job, scratch: Path) -> None:
    commands, calls = [], []
    for count in (job.small, job.small, job.usual, 10 * job.usual):  # The first may compile.
        if not (folder := scratch / f"{job.write.__name__}-{count}").exists():
            job.write(folder, count)
        with contextlib.chdir(folder):
            commands.append(process(*DEVKIT, *job.command.split(), rounds=1))
            clear()
            if count <= job.usual:
                start = time.perf_counter()
                job.call("root")
                calls.append(time.perf_counter() - start)
                clear()
    _, small, usual, tenfold = commands
    times = *calls[1:], small.seconds, usual.seconds, tenfold.seconds
    memory = f"{usual.megabytes:7.0f}{tenfold.megabytes:7.0f}"
    show(job.command, "".join(f"{seconds:7.2f}" for seconds in times) + memory)


def run(scratch: Path) -> None:
    show("", f"{'Python, s':>14}{'Command, s':>21}{'Peak MB':>14}")
    show("devkit", "  small  usual  small  usual    ×10  usual    ×10")
    for (write, small, usual), jobs in itertools.groupby(JOBS, lambda job: job[2:]):
        print(f"\n  {write.__name__}: {small:,}, {usual:,} and {10 * usual:,}")
        for job in jobs:
            measure(job, scratch)
