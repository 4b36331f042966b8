"""Statistics and score reports at each dataset's full size, in CPU time."""

import shutil
import time
from pathlib import Path

import cv2
import numpy as np

import devkit
from benchmarks import crowds
from benchmarks.argoverse import predicted
from benchmarks.cdtb import write_workspace
from benchmarks.inputs import one_frame
from benchmarks.measure import duration, show
from devkit.io.images import encode_image

RESULTS = {"det2d": "det", "det3d": "det", "track2d": "track2d", "track3d": "track3d"}


def report(scratch: Path, what: str, benchmark: str, truth, results, **options) -> None:
    protocols = "corrected", "official"
    evaluation = devkit.evaluate(benchmark, truth, results, protocol=protocols, **options)
    start = time.process_time()
    page = devkit.write_report(evaluation, scratch / "report.html", truth=truth, results=results)
    show(what, f"{duration(time.process_time() - start)}, {page.stat().st_size / 1e6:.2f} MB")


def other_datasets(scratch: Path, picture: np.ndarray) -> None:
    truth, guesses, _ = predicted()
    report(scratch, "40,000 forecasts", "argoverse-forecast", truth, guesses, maps=False)
    root = write_workspace(scratch / "cdtb")
    for tracker in range(15):
        shutil.copytree(root / "results/noisy", root / f"results/tracker-{tracker}")
    (first := scratch / "color.jpg").write_bytes(encode_image(picture, "jpg"))
    for sequence in root.glob("sequences/*/"):
        (sequence / "color").mkdir()
        for frame in range(1, 501):
            (sequence / f"color/{frame:08d}.jpg").hardlink_to(first)
    report(scratch, "16 trackers on CDTB's 80 sequences", "cdtb", root, root / "results")


def run(scratch: Path) -> None:
    root, texts = scratch / "download", scratch / "texts"
    crowds.write(texts, crowds.TEST, crowds.CROWDS)
    frame = one_frame(scratch)
    crowds.write_download(root, texts, crowds.TEST, frame.path("image"))

    start = time.process_time()
    stats = devkit.stats(devkit.open_dataset(root))
    counted = time.process_time()
    stats.write_plots(scratch / "plots")
    figure = f"{duration(counted - start)}; {duration(time.process_time() - counted)}"
    show("statistics of a million people in 2D and 3D; their plots", figure)

    people = np.multiply(list(crowds.TEST.values()), crowds.CROWDS)
    largest = np.array(list(crowds.TEST))[np.argsort(-people)[:4]].tolist()
    for name, folder in RESULTS.items():
        given = f"jrdb-{name}", root, texts / folder / "results"
        report(scratch, f"{name} report, beyond the scoring", *given)
        report(scratch, "  if the four largest sequences are the worst", *given, sequences=largest)
    other_datasets(scratch, cv2.resize(frame.image("image_0"), (960, 540)))
