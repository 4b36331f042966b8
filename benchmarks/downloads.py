"""Downloads of any size for the `commands` suite. Each function fills a folder of its own."""

import os
import shutil
from pathlib import Path

import numpy as np

import devkit
from benchmarks import crowds
from benchmarks.baselines import write_drive
from benchmarks.cdtb import write_workspace
from benchmarks.inputs import one_frame, repeat_frame
from devkit.datasets.argoverse.recognition import CALIBRATION_FILE
from devkit.formats.argoverse_tracks import cuboid_files
from devkit.synthetic.argoverse import write_argoverse
from devkit.synthetic.argoverse_map import map_files, scenario
from devkit.synthetic.cdtb import write_cdtb
from tests.rgbd import write_files


def frames(folder: Path, count: int) -> None:
    """`root`: JRDB frames with every sensor, and 30 people."""
    repeat_frame(one_frame(folder.parent), folder / "root", count)


def people(folder: Path, count: int) -> None:
    """`root`: JRDB labels and panoramas of 36 people a frame. `det` and `track?d` have results."""
    share = count / sum(crowds.TEST.values())
    lengths = {name: round(share * length) for name, length in crowds.TEST.items()}
    crowds.write(folder, lengths, crowds.CROWDS)
    crowds.write_download(folder / "root", folder, lengths, one_frame(folder.parent).path("image"))


def sweeps(folder: Path, count: int) -> None:
    """`root`: Argoverse logs of 60 sweeps each, with a map. `results` has noisy boxes."""
    if not (first := folder.parent / "drive").exists():
        write_drive(first, frames=60)
        shutil.copy(
            next(write_argoverse(folder.parent / "log").rglob(CALIBRATION_FILE)), first / "drive"
        )
    (root := folder / "root").mkdir(parents=True)
    (root / "map_files").symlink_to(first / "map_files")
    labels = devkit.open_dataset(first / "drive")[0].boxes3d()
    times = [int(path.stem.rpartition("_")[2]) for path in sorted(first.rglob("*.ply"))]
    rng = np.random.default_rng(0)
    for log in (f"log-{number}" for number in range(count // 60)):
        shutil.copytree(first / "drive", root / log, copy_function=os.link)
        found = labels.replace(center=rng.normal(labels.center, 0.3), score=rng.random(len(labels)))
        write_files(folder / "results", dict(cuboid_files(log, times, found)))


def scenarios(folder: Path, count: int) -> None:
    """`root/val` and `root/train`: Argoverse scenarios, with a map. `results` has forecasts."""
    texts = [scenario(number)[0] for number in range(min(count, 200))]
    files = {
        f"{split}/data/{number}.csv": texts[number % len(texts)]
        for split in ("train", "val")
        for number in range(count)
    }
    write_files(folder / "root", files | map_files())
    devkit.forecast(folder / "root/val", folder / "results")


def workspace(folder: Path, count: int) -> None:
    """`root`: the ground truth of 80 CDTB sequences with so many frames in all, and results."""
    write_workspace(folder / "root", frames=count)


def depths(folder: Path, count: int) -> None:
    """`root`: depth images, and `rig.yaml`."""
    source = write_cdtb(folder.parent / "cdtb") / "unaligned"
    (folder / "root").mkdir(parents=True)
    shutil.copy(source / "rig.yaml", folder)
    for number in range(count):
        (folder / f"root/{number}.png").hardlink_to(source / "depth/00000001.png")
