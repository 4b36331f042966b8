"""Checking results and packing them for Argoverse's leaderboards."""

import os
from pathlib import Path

import numpy as np

from devkit.datasets.argoverse.scenarios import find_scenarios, one_split
from devkit.datasets.argoverse.sequence import ArgoverseLog
from devkit.datasets.dataset import Dataset
from devkit.errors import DevkitError, InputError
from devkit.evaluation.argoverse.forecasting import Predictions, find_forecasts
from devkit.evaluation.argoverse.logs import Results, Source, find_runs
from devkit.evaluation.argoverse.protocols import TRACKING
from devkit.formats.argoverse_forecasts import encode_forecasts, read_forecasts
from devkit.formats.argoverse_tracks import tracking_submission
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.tracks import object_numbers
from devkit.io.output import staged
from devkit.io.text import some_of
from devkit.io.tree import Folder
from devkit.jobs.report import Report
from devkit.jobs.submissions.package import MARK, only_run, pack, package_path

_UNCONFIRMED = (
    "The layout follows the official API, and was read back whole, but not tried on the server.\n"
    "Unconfirmed: any limit on size or attempts."
)


def submit_boxes(
    benchmark: str, dataset: Dataset, results: Results, out: str | os.PathLike[str]
) -> Report:
    """The zip of the tracking and detection leaderboards. See `submit`."""
    report = Report(package_path(out, f"{benchmark}.zip", dataset.folders))
    logs = [log for log in dataset if isinstance(log, ArgoverseLog)]

    def read(given: Results) -> dict[str, Boxes3D]:
        run, tables = only_run(find_runs(given, dataset.sequences)), {}
        if absent := [name for name in dataset.sequences if name not in run]:
            raise InputError(
                f"{len(absent)} of {len(logs)} logs have no results: {some_of(absent)}"
            )
        for log in logs:
            tables[log.name], frames = run[log.name].read(Source.of_folder(log.folder))
            if frames is not None and len(gaps := np.setdiff1d(log.frame_numbers(), frames)):
                raise InputError(
                    f"{run[log.name].place} lacks frames {some_of(gaps.tolist())}; a sweep with no "
                    "results needs an empty entry"
                )
        return tables

    tables = read(results)
    for log in logs:
        if len(boxes := tables[log.name]) and benchmark == TRACKING:
            numbers = object_numbers(boxes)
            if len(np.unique(numbers)) < len(numbers) or boxes.require("track_id").min() < 0:
                raise InputError(f"in {log.name}, each box of a frame needs an id of its own")
        if unknown := sorted({*boxes.require("category").tolist()} - {*dataset.categories}):
            raise InputError(
                f"{log.name} has the class {unknown[0].upper()}, which Argoverse does not; use "
                f"{some_of([name.upper() for name in dataset.categories])}"
            )
        report.written.update(logs=1, frames=len(log), boxes=len(boxes))

    def read_back(packed: Path) -> None:
        for name, boxes in read(packed).items():
            sent = tables[name].corners
            if len(boxes) != len(sent) or not np.allclose(boxes.corners, sent, atol=1e-5, rtol=0):
                raise DevkitError(f"{name} did not come back from the zip as it went in")

    pack(report.folder, tracking_submission(logs, tables), {"benchmark": benchmark}, read_back)
    return _with_notes(report, dataset.splits)


def submit_forecasts(
    root: str | os.PathLike[str],
    results: Predictions,
    out: str | os.PathLike[str],
    splits: list[str],
) -> Report:
    """The HDF5 file of the forecasting leaderboard. See `submit`."""
    folder, files, split = one_split(find_scenarios(Folder.open(root)), splits or ["test"])
    report = Report(package_path(out, "argoverse-forecast.h5", [folder.path]))
    forecasts, wanted = only_run(find_forecasts(results)), np.fromiter(files, np.int64)
    if len(absent := np.setdiff1d(wanted, forecasts.scenario)):
        raise InputError(f"{len(absent):,} scenarios have no forecast: {some_of(absent.tolist())}")
    if len(strays := np.setdiff1d(forecasts.scenario, wanted)):
        raise InputError(
            f"{folder.path} has no scenario {some_of(strays.tolist())}; ids repeat between splits, "
            "so check that the forecasts are for this one"
        )
    with staged(report.folder) as partial:
        partial.write_bytes(encode_forecasts(forecasts, MARK + b"}"))
        sent = forecasts.xy[np.argsort(forecasts.scenario, kind="stable")].astype(np.float32)
        if not np.array_equal(read_forecasts(partial).xy, sent):
            raise DevkitError("the forecasts did not come back from the file as they went in")
    report.written.update(scenarios=len(wanted), guesses=len(forecasts))
    return _with_notes(report, [split])


def _with_notes(report: Report, splits: list[str] | list[str | None]) -> Report:
    if splits != ["test"]:
        report.notes.append("This is not the test split, which is all that the leaderboard takes.")
    report.notes.append(_UNCONFIRMED)
    return report
