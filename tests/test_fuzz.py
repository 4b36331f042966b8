"""Damaged files give our own error or a result, and never a crash. FUZZ_ROUNDS sets how many."""

import contextlib
import os
import re
import shutil

import numpy as np
import pytest

import devkit

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 12))
ODD_NUMBERS = [
    b"nan",
    b"-1",
    b"0",
    b"1e999",
    b"9" * 30,
    b"1e29",
    b"4000000000",
    b"null",
    b"",
    b"[]",
]


def damaged(data, rng):
    at, numbers = rng.integers(len(data)), list(re.finditer(rb"\d[\d.]*", data[:4000]))
    match rng.integers(6):
        case 0:
            return data[:at]
        case 1:
            return data[:at] + data[at + rng.integers(1, 40) :]
        case 2:
            return data[:at] + data[rng.integers(at + 1) :]
        case 3 | 4 if numbers:
            start, stop = numbers[rng.integers(len(numbers))].span()
            return data[:start] + ODD_NUMBERS[rng.integers(len(ODD_NUMBERS))] + data[stop:]
    at = at % 300 if rng.random() < 0.5 else at
    return data[:at] + rng.bytes(2) + data[at + 2 :]


@pytest.fixture(scope="module")
def root(generated, town, walk, tmp_path_factory):
    root = tmp_path_factory.mktemp("fuzz")
    for name, source in {"jrdb": next(iter(generated.roots)), "town": town, "walk": walk}.items():
        shutil.copytree(source, root / name)
    for name in ("coco", "yolo", "mot", "kitti", "openpcdet", "jrdb-det", "jrdb-track"):
        devkit.export(name, generated, root / name, labels_only=True)
    shutil.make_archive(root / "packed", "zip", root / "jrdb-det")
    return root


def first(name):
    return devkit.open_dataset(name)[0][0]


def score(benchmark, truth, results):
    return lambda: str(devkit.evaluate(benchmark, truth, results, runner=devkit.Runner(1)))


def query_map():
    city = devkit.open_maps("town/map_files")["PIT"]
    points = city.lanes.centerlines.values[:9]
    return city.nearest_lane(points), city.ground_height(points), city.in_roi(points)


READERS = {
    "jrdb/pointclouds/upper*/*/*": lambda: first("jrdb").points(),
    "jrdb/images/image_0/*/*": lambda: first("jrdb").image("image_0"),
    "jrdb/calibration/cameras.yaml": lambda: (
        first("jrdb").camera().enclose(first("jrdb").boxes3d())
    ),
    "jrdb/calibration/defaults.yaml": lambda: first("jrdb").points(),
    "jrdb/labels/labels_3d/*": score("jrdb-det3d", "jrdb", "jrdb/detections"),
    "jrdb/labels/*social_stitched/*": lambda: first("jrdb").boxes2d(social=True),
    "jrdb/labels/*pose*/*": lambda: first("jrdb").poses(),
    "jrdb/detections/*2d*/*": score("jrdb-det2d", "jrdb", "jrdb/detections"),
    "jrdb/timestamps/*/frames_pc.json": lambda: first("jrdb").timestamp("upper_velodyne"),
    "jrdb-det/*/*.txt": score("jrdb-det3d", "jrdb-det", "jrdb-det"),
    "jrdb-track/2d/label_02/*": score("jrdb-track2d", "jrdb", "jrdb-track"),
    "jrdb-track/3d/*seqmap*": score("jrdb-track3d", "jrdb-track", "jrdb-track"),
    "packed.zip": score("jrdb-det2d", "jrdb", "packed.zip"),
    "coco/annotations/*": score("jrdb-det2d", "jrdb", "coco"),
    "yolo/labels/*/*": score("jrdb-det2d", "jrdb", "yolo"),
    "mot/*/*/gt/*": score("jrdb-track2d", "jrdb", "mot"),
    "kitti/training/label_2/*": score("jrdb-det3d", "jrdb", "kitti"),
    "kitti/manifest.json": lambda: devkit.read_predictions("kitti", "kitti"),
    "openpcdet/labels/*": score("jrdb-det3d", "jrdb", "openpcdet"),
    "town/**/lidar/*": lambda: first("town").points(),
    "town/**/poses/*": lambda: first("town").world_from_ego(),
    "town/**/vehicle_calibration_info.json": lambda: first("town").camera(),
    "town/results/**/*.json": score("argoverse-track", "town", "town/results/tracker"),
    "town/results/*.h5": score("argoverse-forecast", "town", "town/results/constant-velocity.h5"),
    "town/forecasting/**/*.csv": lambda: devkit.read_scenarios("town/forecasting"),
    "town/map_files/*.xml": query_map,
    "town/map_files/*ground*": query_map,
    "town/map_files/*se2*": query_map,
    "walk/sequences/*/groundtruth.txt": score("cdtb", "walk", "walk/results"),
    "walk/sequences/*/sequence": score("cdtb", "walk", "walk/results"),
    "walk/sequences/*/*.tag": score("cdtb", "walk", "walk/results"),
    "walk/sequences/*/depth/*": lambda: first("walk").depth(),
    "walk/results/**/*_001.txt": score("cdtb", "walk", "walk/results"),
    "walk/results/**/*.value": score("cdtb", "walk", "walk/results"),
    "walk/unaligned/rig.yaml": lambda: devkit.read_rig("walk/unaligned/rig.yaml"),
}


@contextlib.contextmanager
def replaced(path, data):
    original = path.read_bytes()
    path.write_bytes(data)
    try:
        yield
    finally:
        path.write_bytes(original)


@pytest.mark.parametrize("pattern", READERS)
def test_damage_is_our_own_error(root, monkeypatch, pattern):
    monkeypatch.chdir(root)
    path, read = min(root.glob(pattern)), READERS[pattern]
    read()
    for seed in range(ROUNDS):
        data = damaged(path.read_bytes(), np.random.default_rng(seed))
        with replaced(path, data), contextlib.suppress(devkit.DevkitError):
            print("seed", seed)
            read()


@pytest.mark.parametrize(
    "pattern",
    [
        p
        for p in READERS
        if re.search(r"pointclouds|image|lidar|json|depth/|zip|h5|xml|ground\*", p)
    ],
)
def test_a_truncated_file_is_never_taken_for_a_whole_one(root, monkeypatch, pattern):
    monkeypatch.chdir(root)
    path = min(root.glob(pattern))
    for share in (0, 0.01, 0.5, 0.99):
        data = path.read_bytes()
        with replaced(path, data[: int(share * len(data))]), pytest.raises(devkit.InputError):
            READERS[pattern]()
