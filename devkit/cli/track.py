"""The commands track and reidentify."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option

import devkit
from devkit.cli.options import (
    Cluster,
    Maps,
    Out,
    Root,
    Sequences,
    Splits,
    Workers,
    given,
    pool,
    selected,
)

Embeddings = Annotated[
    Path | None,
    Option(
        metavar="PATH",
        help="In place of colours: a folder of <sequence>.npy, or an .npz by sequence.",
    ),
]


def track(
    root: Root,
    out: Out,
    mode: Annotated[
        Literal["2d", "3d", "fused"] | None, Option(help="JRDB: which boxes; by default 3d.")
    ] = None,
    detections: Annotated[
        Path | None, Option(metavar="PATH", help="JRDB: your own, in any form that eval takes.")
    ] = None,
    embeddings: Embeddings = None,
    no_appearance: Annotated[
        bool, Option("--no-appearance", help="JRDB: use motion alone, and read no images.")
    ] = False,
    maps: Maps = None,
    no_driveable_area: Annotated[
        bool, Option("--no-driveable-area", help="Argoverse: keep the points beside the road.")
    ] = False,
    no_map_ground: Annotated[
        bool, Option("--no-map-ground", help="Argoverse: fit a plane to the ground.")
    ] = False,
    no_lane_heading: Annotated[
        bool, Option("--no-lane-heading", help="Argoverse: take no heading from the lane.")
    ] = False,
    split: Splits = None,
    sequence: Sequences = None,
    workers: Workers = None,
    cluster: Cluster = None,
) -> None:
    """Track JRDB's people or Argoverse's vehicles with the baseline.

    OUT is ready for eval and submit. For JRDB, it writes OUT/3d/<sequence>.txt or
    OUT/2d/<sequence>.txt; fused writes both, with the same ids.
    """
    if no_appearance and embeddings:
        raise BadParameter("it cannot go with --embeddings", param_hint="--no-appearance")
    looks = {"embeddings": None} if no_appearance else given(embeddings=embeddings)
    for_people = given(mode=mode, detections=detections) | looks
    aids = {
        "driveable_area": no_driveable_area,
        "map_ground": no_map_ground,
        "lane_heading": no_lane_heading,
    }
    for_vehicles = given(maps=maps, **{aid: False for aid, is_off in aids.items() if is_off})
    dataset = selected(root, split, sequence)
    is_argoverse = dataset.name == "Argoverse 1"
    if stray := for_people if is_argoverse else for_vehicles:
        raise BadParameter(f"the tracker for {dataset.name} has no setting {min(stray)!r}")
    job = devkit.track_lidar if is_argoverse else devkit.track
    with pool(workers, cluster, processes=len(dataset) > 1) as chosen:
        print(job(dataset, out, runner=chosen, **for_people, **for_vehicles))


def reidentify(
    root: Root,
    results: Annotated[Path, Argument(help="Any tracker's results: a folder or a zip.")],
    out: Out,
    mode: Annotated[Literal["2d", "3d"], Option(help="Which boxes of the results.")] = "3d",
    embeddings: Embeddings = None,
    pool_time: Annotated[
        float | None, Option(min=0, metavar="SECONDS", help="How long an ended track waits.")
    ] = None,
    min_likeness: Annotated[
        float | None, Option(metavar="X", help="Of looks: 0 is usual for two people, 1 for one.")
    ] = None,
    min_giou: Annotated[
        float | None, Option(min=-1, max=1, metavar="X", help="Of the last and the first box.")
    ] = None,
    split: Splits = None,
    sequence: Sequences = None,
    workers: Workers = None,
    cluster: Cluster = None,
) -> None:
    """Give people their old ids back after long occlusions (RALO).

    Writes RESULTS to OUT/<mode>/<sequence>.txt, changing nothing but ids.
    """
    dataset = selected(root, split, sequence)
    rules = given(pool_time=pool_time, min_likeness=min_likeness, min_giou=min_giou)
    options = given(mode=mode, embeddings=embeddings, settings=devkit.RaloSettings(**rules))
    with pool(workers, cluster, processes=len(dataset) > 1) as chosen:
        print(devkit.reidentify(dataset, results, out, runner=chosen, **options))
