"""Scoring at the size of JRDB's test split, through the command and in memory."""

import contextlib
import io
import os
import statistics
from dataclasses import replace
from pathlib import Path

import hotcoco
import motrics
import numpy as np

import devkit
from benchmarks import crowds
from benchmarks.measure import DEVKIT, duration, faster, process, show, side_by_side
from devkit.evaluation.jrdb.protocols import CORRECTED

FOLDERS = {"det2d": "det", "det3d": "det", "track2d": "track2d", "track3d": "track3d"}


def score(root: Path, name: str, *options: str, rounds: int = 3):
    folder = root / FOLDERS[name]
    command = *DEVKIT, "eval", f"jrdb-{name}", folder / "truth", folder / "results", *options
    return process(*command, rounds=rounds)


def through_the_command(scratch: Path) -> None:
    small, full, tenfold = (scratch / name for name in ("small", "full", "tenfold"))
    crowds.write(small, {"small": 100}, [20])
    crowds.write(full, crowds.TEST, crowds.CROWDS)
    for name in FOLDERS:
        os.environ["NUMBA_CACHE_DIR"] = str(scratch / f"cache-{name}")
        first, warm = score(small, name, rounds=1), score(small, name)
        turns = [
            [score(full, name, *options, rounds=1) for options in (["--protocol", "corrected"], [])]
            for _ in range(5)
        ]
        one, two = map(statistics.median_low, zip(*turns, strict=True))
        show(f"{name}, full size", f"{duration(one.seconds)}, peak {one.megabytes:.0f} MB")
        show(
            "  with a second protocol",
            f"{two.seconds / one.seconds - 1:+.0%}, peak {two.megabytes:.0f} MB",
        )
        show(
            "  small input; its very first run",
            f"{duration(warm.seconds)}; {duration(first.seconds)}",
        )
    del os.environ["NUMBA_CACHE_DIR"]
    crowds.write(
        tenfold, {name: 10 * frames for name, frames in crowds.TEST.items()}, crowds.CROWDS
    )
    for name in FOLDERS:
        usual, large = (
            score(root, name, "--protocol", "corrected", rounds=rounds)
            for root, rounds in ((full, 3), (tenfold, 1))
        )
        figure = f"{large.seconds / usual.seconds:.1f}× the time, peak {large.megabytes:.0f} MB"
        show(f"{name}, sequences ten times as long", figure)
        figure = (
            f"{large.user_seconds / usual.user_seconds:.1f}×; {large.megabytes_from_disk:.0f} MB"
        )
        show("  in user CPU time; read from the disk, not the file cache", figure)


def as_tables(extra: float) -> tuple[dict, dict]:
    truth, results = {}, {}
    for number, ((name, frames), crowd) in enumerate(
        zip(crowds.TEST.items(), crowds.CROWDS, strict=True)
    ):
        people = crowds.walk(rng := np.random.default_rng(number), frames, crowd)
        for side, ones in ((truth, people), (results, crowds.observe(rng, people, extra))):
            columns = {"frame": ones.frame, "track_id": ones.track, "score": ones.score}
            side[name] = devkit.Boxes2D.from_xywh(ones.rectangles(), **columns)
    return truth, results


def beside_motrics() -> None:
    def by_frame(boxes: devkit.Boxes2D, frames: int) -> motrics.Frames:
        cuts = np.searchsorted(boxes.frame, np.arange(1, frames))
        ids = [part.tolist() for part in np.split(boxes.track_id, cuts)]
        return motrics.Frames(ids, np.split(boxes.xyxy, cuts))

    truth, results = as_tables(0.1)
    # motrics would spend most of its time on the thousands of tracks in the crowd of 200.
    del truth[max(truth, key=lambda name: len(truth[name]))]
    inputs = [[by_frame(side[n], crowds.TEST[n]) for side in (truth, results)] for n in truth]
    flat = replace(CORRECTED, flat_panorama=True)

    def ours(workers: int | None = None) -> devkit.Evaluation:
        return devkit.evaluate(
            "jrdb-track2d", truth, results, protocol=flat, runner=devkit.Runner(workers)
        )

    def theirs() -> list:
        return [motrics.evaluate(*sequence) for sequence in inputs]

    gaps = [
        abs(a["HOTA"] - b.hota.hota)
        for a, b in zip(ours().scores().sequences.values(), theirs(), strict=True)
    ]
    both, one, peer = side_by_side(ours, lambda: ours(1), theirs, rounds=3)
    faster("Tracking in memory, beside motrics, without the crowd", both, peer)
    faster("  on one thread", one, peer)
    show("  largest difference in HOTA", f"{max(gaps):.0e}")


def beside_hotcoco() -> None:
    def records(tables: dict) -> list[dict]:
        return [
            {"image_id": 10_000 * number + frame, "category_id": 1, "bbox": box, "score": score}
            for number, boxes in enumerate(tables.values())
            for frame, box, score in zip(
                boxes.frame.tolist(), boxes.xywh.tolist(), boxes.score.tolist(), strict=True
            )
        ]

    truth, results = as_tables(0.9)
    labels = [
        record | {"id": number, "iscrowd": 0, "area": record["bbox"][2] * record["bbox"][3]}
        for number, record in enumerate(records(truth), 1)
    ]
    images = [{"id": id_, "width": 3760, "height": 480} for id_ in {r["image_id"] for r in labels}]
    coco = hotcoco.COCO(
        {"images": images, "annotations": labels, "categories": [{"id": 1, "name": "a"}]}
    )
    found = coco.loadRes(records(results))

    def theirs() -> None:
        scorer = hotcoco.COCOeval(coco, found, "bbox")
        settings = scorer.params
        settings.iouThrs, settings.maxDets = [0.5], [1000]
        settings.areaRng, settings.areaRngLbl = [[0, 1e10]], ["all"]
        scorer.params = settings
        with contextlib.redirect_stdout(io.StringIO()):
            scorer.evaluate()
            scorer.accumulate()

    times = side_by_side(lambda: devkit.evaluate("jrdb-det2d", truth, results), theirs, rounds=3)
    faster("2D AP and OSPA in memory, beside hotcoco's AP at one IoU", *times)


def run(scratch: Path) -> None:
    beside_motrics()
    beside_hotcoco()
    through_the_command(scratch)
