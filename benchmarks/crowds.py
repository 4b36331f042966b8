"""Seeded crowds with a detector's and a tracker's errors, in the official text layouts."""

import shutil
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

import devkit
from devkit.datasets.jrdb.catalogue import CATALOGUE
from devkit.evaluation.jrdb.benchmarks import BENCHMARKS
from devkit.evaluation.jrdb.reading import Reader
from devkit.io.lines import format_lines
from devkit.io.tree import Folder

TEST = {name: entry.frames for name, entry in CATALOGUE.items() if entry.split == "test"}
# People in view in each sequence: 1.0 million labels in all, with one crowd of 200.
CROWDS = [
    *(18, 25, 22, 200, 10, 12, 14, 20, 45, 40, 12, 22, 30, 18),
    *(20, 30, 50, 55, 28, 10, 20, 25, 20, 30, 35, 45, 35),
]


class People(NamedTuple):
    frame: np.ndarray
    track: np.ndarray
    solid: np.ndarray  # x, y, z of the bottom in camera axes, l, h, w and ry
    score: np.ndarray

    def rectangles(self) -> np.ndarray:
        """Left, top, width and height on the panorama."""
        x, y, z, _, height, *_ = self.solid.T
        scale = 480 / np.hypot(x, z).clip(1)
        left = (1880 + 598.4 * np.arctan2(x, z) - 0.35 * scale) % 3760
        return np.column_stack([left, 200 + (y - height) * scale, 0.7 * scale, height * scale])

    def take(self, rows: np.ndarray) -> "People":
        return People(*(column[rows] for column in self))


def walk(rng: np.random.Generator, frames: int, crowd: int) -> People:
    """Each place in the crowd is taken by someone new every few hundred frames."""
    frame, place = (grid.ravel() for grid in np.indices((frames, crowd)))
    age = frame + rng.integers(0, 600, crowd)[place]
    stay = rng.integers(100, 600, crowd)[place]
    _, track = np.unique(age // stay * crowd + place, return_inverse=True)
    draw = rng.random((track.max() + 1, 7))[track].T
    distance, bearing, heading = 1.5 + 24 * draw[0] ** 1.3, 2 * np.pi * draw[1], 2 * np.pi * draw[2]
    way = (age % stay - stay / 2) * 0.04 * draw[3] ** 2
    x, z = (
        distance * np.sin(bearing) + way * np.sin(heading),
        distance * np.cos(bearing) + way * np.cos(heading),
    )
    sizes = 0.45 + 0.15 * draw[4], 1.5 + 0.4 * draw[5], 0.7 + 0.4 * draw[6]
    return People(
        frame,
        track,
        np.column_stack([x, np.full(len(x), 0.93), z, *sizes, heading]),
        np.ones(len(x)),
    )


def observe(rng: np.random.Generator, truth: People, extra: float) -> People:
    """Nine in ten people, with noise and changes of id, and `extra` times as many false boxes."""
    found = truth.take(rng.random(len(truth.frame)) < 0.9)
    false = truth.take(rng.random(len(truth.frame)) < extra)
    parts = []
    for people, noise, lowest, first_id in ((found, 0.05, 0.3, 0), (false, 0.5, 0.01, 1)):
        spread = [noise, 0.04, noise, 0.02, 0.05, 0.04, 0.2]
        solid = people.solid + rng.normal(size=people.solid.shape).clip(-4, 4) * spread
        track = (people.track * 1000 + (people.frame + 37 * people.track) // 150) * 2 + first_id
        parts.append(People(people.frame, track, solid, lowest + 0.7 * rng.random(len(track))))
    joined = People(*map(np.concatenate, zip(*parts, strict=True)))
    return joined.take(np.argsort(joined.frame, kind="stable"))


def write(
    root: Path, sequences: dict[str, int], crowds: list[int], tasks: str = "det track"
) -> None:
    """`root/{det,track2d,track3d}/{truth,results}` for sequences of the given lengths."""
    for number, ((name, frames), crowd) in enumerate(zip(sequences.items(), crowds, strict=True)):
        rng = np.random.default_rng(number)
        truth = walk(rng, frames, crowd)
        occlusion = rng.choice(4, len(truth.frame), p=[0.45, 0.27, 0.2, 0.08])
        if "det" in tasks:
            _write_detections(
                root / "det", name, frames, truth, occlusion, observe(rng, truth, 0.9)
            )
        if "track" in tasks:
            _write_tracks(root, f"{number:04d}", frames, truth, occlusion, observe(rng, truth, 0.1))


def _write_detections(
    root: Path, name: str, frames: int, truth: People, occlusion: np.ndarray, found: People
) -> None:
    def halves(people: People) -> tuple[list, list]:
        (left, top, width, height), (x, y, z, along, up, across, ry) = (
            people.rectangles().T,
            people.solid.T,
        )
        return [left, top, left + width, top + height], [up, across, along, x, y, z, ry]

    points = (8000 / np.hypot(truth.solid[:, 0], truth.solid[:, 2]).clip(1) ** 2).astype(int)
    labelled, (flat, solid) = halves(truth), halves(found)
    for folder, people, row, columns in (
        (
            f"truth/{name}",
            truth,
            f"0 {{}} {{}} 0{' {0}' * 4}{' {5}' * 7}",
            [occlusion, points, *labelled[0], *labelled[1]],
        ),
        (f"results/{name}", found, f"0 0 0 -1{' -1' * 4}{' {4}' * 7}", solid),
        (f"results/{name}/image_stitched", found, f"0 0 0 -1{' {2}' * 4}{' -1' * 7}", flat),
    ):
        (root / folder).mkdir(parents=True)
        texts = format_lines(
            f"Pedestrian {row} {{6}}\n", [*columns, people.score], people.frame, np.arange(frames)
        )
        for frame, text in enumerate(texts):
            (root / folder / f"{frame:06d}.txt").write_bytes(text)


def _write_tracks(
    root: Path, name: str, frames: int, truth: People, occlusion: np.ndarray, found: People
) -> None:
    for folder, people, hidden in (
        ("truth/label_02", truth, occlusion),
        ("results/tracker/data", found, 0 * found.frame),
    ):
        for task, row, columns in (
            ("track2d", f"{{}} -1{' {2}' * 4}{' -1' * 7}", [hidden, *people.rectangles().T]),
            ("track3d", f"0 -1{' -1' * 4}{' {4}' * 7}", people.solid.T),
        ):
            (root / task / folder).mkdir(parents=True, exist_ok=True)
            columns = [people.frame, people.track, *columns, people.score]
            texts = format_lines(
                f"{{}} {{}} Pedestrian 0 {row} {{2}}\n", columns, people.frame, np.arange(frames)
            )
            (root / task / folder / f"{name}.txt").write_bytes(b"".join(texts))
    for task in ("track2d", "track3d"):
        with (root / task / "truth/evaluate_tracking.seqmap.test").open("a") as file:
            file.write(f"{name} empty 000000 {frames:06d}\n")


def write_download(root: Path, texts: Path, sequences: dict[str, int], panorama: Path) -> None:
    """The truth that `write` put in `texts` as JRDB's label files, with one panorama throughout."""
    for number, (name, frames) in enumerate(sequences.items()):
        for task, folder, suffix in (("2d", "2d_stitched", "jpg"), ("3d", "3d", "pcd")):
            reader = Reader(BENCHMARKS[f"jrdb-track{task}"], are_labels=True)
            source = Folder.open(texts / f"track{task}/truth/label_02")
            boxes = reader.track_file(source, f"{number:04d}.txt")
            labels = {f"{frame:06d}.{suffix}": [] for frame in range(frames)}
            for frame, track, record in zip(
                boxes.frame, boxes.track_id, _records(boxes), strict=True
            ):
                labels[f"{frame:06d}.{suffix}"].append(
                    {"label_id": f"pedestrian:{track}", **record}
                )
            (root / f"labels/labels_{folder}").mkdir(parents=True, exist_ok=True)
            text = msgspec.json.encode({"labels": labels})
            (root / f"labels/labels_{folder}/{name}.json").write_bytes(text)
        (images := root / "images/image_stitched" / name).mkdir(parents=True)
        first = shutil.copyfile(panorama, images / "000000.jpg")
        for frame in range(1, frames):
            (images / f"{frame:06d}.jpg").hardlink_to(first)


def _records(boxes: devkit.Boxes2D | devkit.Boxes3D) -> list[dict]:
    if isinstance(boxes, devkit.Boxes2D):
        rows = zip(
            boxes.xywh.round(2).tolist(), boxes.attributes["occlusion"].tolist(), strict=True
        )
        return [{"box": box, "attributes": {"occlusion": int(level)}} for box, level in rows]
    keys = "cx", "cy", "cz", "l", "w", "h", "rot_z"
    rows = np.column_stack([boxes.center, boxes.size, np.pi - boxes.yaw]).round(5).tolist()
    return [{"box": dict(zip(keys, row, strict=True))} for row in rows]
