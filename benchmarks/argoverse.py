"""Argoverse: maps, scenarios, projection and scoring, on generated data of the real sizes.

The official package does not install beside this one, so its side is not timed here.
"""

import itertools
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import devkit
from benchmarks.measure import duration, faster, show, side_by_side
from devkit.datasets.argoverse.download import open_argoverse
from devkit.datasets.argoverse.maps import CITIES, FILES, open_maps
from devkit.datasets.argoverse.scenarios import Scenario, Scenarios, read_scenarios
from devkit.evaluation.argoverse.evaluate import evaluate_argoverse
from devkit.formats.argoverse_forecasts import write_forecasts
from devkit.formats.argoverse_tracks import cuboid_files
from devkit.io.text import format_csv
from devkit.metrics.forecasting import Forecasts
from devkit.synthetic import argoverse_town as town
from devkit.synthetic.argoverse import write_argoverse
from devkit.synthetic.argoverse_map import lane_files

LANES = {"PIT": 4952, "MIA": 12574}
RASTER = 3000, 4000


class Predicted(NamedTuple):
    """As the official scorer takes them: by scenario id."""

    truth: Scenarios
    guesses: dict[int, np.ndarray]
    probabilities: dict[int, np.ndarray]


def write_cities(folder: Path) -> Path:
    """The town, repeated until there are as many lanes as each city has."""
    folder.mkdir()
    rows, columns = np.indices(RASTER, np.int16, sparse=True)
    arrays = {
        "cell_from_world": np.eye(3),
        "driveable": ((rows % 200 - 100) ** 2 < 900) | ((columns % 200 - 100) ** 2 < 900),
        "ground": (rows / 300 + columns / 400).astype(np.float16),
    }
    for city, count in LANES.items():
        places = itertools.product(range(100, RASTER[1], 200), range(100, RASTER[0], 200))
        lanes = (town.Lane(one.centerline + at, one.turn) for at in places for one in town.lanes())
        for kind, content in lane_files(list(itertools.islice(lanes, count))).items():
            (folder / FILES[kind].format(CITIES[city])).write_bytes(content)
        for kind, array in arrays.items():
            array = array.astype(np.uint8) if kind == "driveable" else array
            np.save(folder / FILES[kind].format(CITIES[city]), array)
    return folder


def write_tracks(folder: Path, frames: int = 300, objects: int = 60) -> Path:
    """`truth` and `results`."""
    rng = np.random.default_rng(0)
    frame, track = np.indices((frames, objects)).reshape(2, -1)
    center = rng.uniform(-50, 50, (objects, 3))[track] + np.outer(frame, (0.05, 0, 0))
    boxes = devkit.Boxes3D(
        center * (1, 1, 0.01), (4.5, 1.8, 1.5), 0.1, frame=frame, track_id=track, category="vehicle"
    )
    found = boxes.replace(center=rng.normal(boxes.center, 0.4), score=rng.random(len(boxes)))
    times = [315_970_000_000_000_000 + number * 10**8 for number in range(frames)]
    for side, table in ("truth", boxes), ("results", found[rng.random(len(found)) < 0.95]):
        for name, text in cuboid_files("log", times, table):
            (folder / side / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / side / name).write_bytes(text)
    return folder


def write_scenarios(folder: Path, count: int = 1000, tracks: int = 45) -> Path:
    """Files of about 900 rows, like the real ones."""
    folder.mkdir(parents=True)
    rng = np.random.default_rng(0)
    header = "TIMESTAMP", "TRACK_ID", "OBJECT_TYPE", "X", "Y", "CITY_NAME"
    kinds, texts = ["AV", "AGENT", *["OTHERS"] * tracks], []
    for _ in range(20):
        times = (315_970_000 + rng.uniform(0.09, 0.11, 50).cumsum()).tolist()
        seen = np.abs(np.arange(50)[:, np.newaxis] - rng.uniform(0, 50, tracks)) < 10.5
        seen[:, :2] = True
        rows = [
            (times[step], f"00000000-0000-0000-0000-{at:012d}", kinds[at], *xy.tolist(), "MIA")
            for (step, at), xy in zip(
                np.argwhere(seen), rng.uniform(300, 3000, (seen.sum(), 2)), strict=True
            )
        ]
        texts.append(format_csv([header, *rows]))
    for number in range(count):
        (folder / f"{number}.csv").write_bytes(texts[number % len(texts)])
    return folder


def predicted(count: int = 40_000) -> Predicted:
    rng, nobody = np.random.default_rng(0), (np.empty((0, 50, 2)), np.empty(0, object))
    starts = rng.integers(1, 14, (count, 1, 2)) * 200 + (60, 100)
    tracks = starts + rng.normal((1, 0), 0.2, (count, 50, 2)).cumsum(axis=1)
    truth = Scenarios.of(
        Scenario(number, list(CITIES)[number % 2], np.arange(50), track, track, *nobody)
        for number, track in enumerate(tracks)
    )
    guesses = truth.future[:, np.newaxis] + rng.normal(0, 0.3, (count, 6, 30, 2)).cumsum(axis=2)
    return Predicted(truth, dict(enumerate(guesses)), dict(enumerate(rng.random((count, 6)))))


def load_maps(folder: Path) -> object:
    return [(city.lanes, city.ground, city.roi) for city in open_maps(folder).values()]


def run(scratch: Path) -> None:
    def timed(what: str, call, rounds: int = 5, each: int = 1) -> None:
        show(what, duration(side_by_side(call, rounds=rounds)[0] / each))

    tracks = write_tracks(scratch)
    sides = tracks / "truth", tracks / "results"
    timed("Tracking, 300 sweeps of 60", lambda: evaluate_argoverse("argoverse-track", *sides))
    timed("Detection of the same", lambda: evaluate_argoverse("argoverse-det", *sides, maps=False))

    folder = write_cities(scratch / "map_files")
    timed("Both maps: lanes, ground, driveable area, ROI", lambda: load_maps(folder), rounds=3)
    maps, (truth, *given) = open_maps(folder), predicted()
    points, observed = truth.agent[:10_000, 0], truth.observed[:1000]
    timed("Nearest centerline of 10,000 points", lambda: maps["MIA"].nearest_lane(points))
    timed("Candidate centerlines of 1,000 tracks", lambda: maps["MIA"].candidate_routes(observed))

    def score(forecasts: Forecasts) -> object:
        return evaluate_argoverse("argoverse-forecast", truth, forecasts, maps=maps)

    table = Forecasts.from_mapping(*given)
    timed("40,000 forecasts with DAC", lambda: score(table))
    timed("  from dictionaries", lambda: score(Forecasts.from_mapping(*given)))
    timed("  their submission file", lambda: write_forecasts(scratch / "a.h5", table), rounds=3)

    frame = open_argoverse(write_argoverse(scratch / "demo"))[0][0]
    cloud = devkit.PointCloud(np.resize(frame.points().xyz, (91_083, 3)))
    cameras = frame.rig.cameras.values()
    timed("A sweep into seven cameras", lambda: [one.project(cloud) for one in cameras], rounds=50)

    scenarios = write_scenarios(scratch / "scenarios")
    files = list(scenarios.iterdir())
    ours, alone, theirs = side_by_side(
        lambda: read_scenarios(scenarios),
        lambda: read_scenarios(scenarios, runner=devkit.Runner(workers=1)),
        lambda: list(map(pd.read_csv, files)),
        rounds=5,
    )
    faster("1,000 scenarios, beside pandas.read_csv", ours, theirs)
    faster("  on one thread", alone, theirs)
