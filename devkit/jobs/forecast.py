"""Running a baseline forecaster over a split."""

import functools
import os
from collections.abc import Callable, Mapping
from typing import Literal, TypeAlias, get_args

from devkit._arguments import one_of
from devkit.baselines.forecasters import NearestNeighbours, constant_velocity
from devkit.datasets.argoverse.maps import maps_beside, open_maps
from devkit.datasets.argoverse.scenarios import Scenarios, find_scenarios, one_split, read_files
from devkit.errors import InputError
from devkit.formats.argoverse_forecasts import encode_forecasts
from devkit.io.output import head, named_file, replaceable, write_atomic
from devkit.io.runner import Runner
from devkit.io.tree import Folder
from devkit.jobs.report import Report
from devkit.metrics.forecasting import Forecasts

Method: TypeAlias = Literal["constant-velocity", "nearest", "nearest-lanes", "nearest-pruned"]

_FILES_PER_CHUNK = 256
_MARK = b"Forecasts of a jrdb-devkit baseline"


def forecast(
    scenarios: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    method: Method | None = None,
    train: str | os.PathLike[str] | None = None,
    maps: str | os.PathLike[str] | None = None,
    guesses: int = 6,
    split: str | None = None,
    runner: Runner | None = None,
) -> Report:
    """Write a forecast of every scenario, as the file that `evaluate` and `submit` take.

    Args:
        scenarios: The folder or zip of one split's CSV files, or one above it.
        out: An .h5 file, or the folder for `forecasts.h5`. Only an earlier baseline's is replaced.
        method: By default "nearest-lanes" if there is `train`, and else "constant-velocity".
        train: The scenarios in which neighbours are looked up. Of several splits, it is "train".
        maps: Their folder. By default they are looked for beside the scenarios.
        guesses: The most that nearest neighbours make for one scenario.
        split: Which to forecast, if `scenarios` holds several.
        runner: How to run the job.
    """
    default = "constant-velocity" if train is None else "nearest-lanes"
    name = one_of(method or default, get_args(Method), "method")
    if name != "constant-velocity" and train is None:
        raise InputError(f"{name} looks up neighbours; name a folder of scenarios with --train")
    if name == "constant-velocity" and train is not None:
        raise InputError(f"{name} learns nothing; leave out --train")
    folder, files = _find(scenarios, split)
    path = named_file(out, "forecasts.h5", [folder.path])
    report = Report(replaceable(path, "a baseline's forecasts", lambda file: _MARK in head(file)))

    forecaster: Callable[[Scenarios], Forecasts] = constant_velocity
    if train is not None:
        cities = None
        if name != "nearest":
            cities = maps_beside(folder.path) if maps is None else open_maps(maps)
        known, known_files = _find(train, "train", insist=False)
        forecaster = NearestNeighbours(
            read_files(known, known_files, None, others=False, runner=runner),
            guesses=guesses,
            lanes=cities if name == "nearest-lanes" else None,
            driveable=cities if name == "nearest-pruned" else None,
        )
        if known.path.resolve() == folder.path.resolve():
            report.notes.append("These are the training scenarios, so their scores mean nothing.")

    ids = list(files)
    chunks = (ids[at : at + _FILES_PER_CHUNK] for at in range(0, len(ids), _FILES_PER_CHUNK))
    task = functools.partial(_forecast_files, forecaster, folder, files)
    runner = runner or Runner()
    parts = runner.map(task, chunks, title="Forecasting", total=len(ids), unit="file", size=len)
    forecasts = Forecasts.concatenate(parts)
    write_atomic(path, encode_forecasts(forecasts, _MARK))
    report.written.update(scenarios=len(ids), guesses=len(forecasts))
    return report


def _find(
    root: str | os.PathLike[str], split: str | None, *, insist: bool = True
) -> tuple[Folder, dict[int, str]]:
    """The only folder of scenarios, or that of a split. To `insist` is to refuse any other."""
    wanted = [split.lower()] if split else []
    folder, files, found = one_split(find_scenarios(Folder.open(root)), wanted)
    if insist and wanted not in ([], [found]):
        raise InputError(f"{root} has no {split!r} split, only {folder.path}; drop --split")
    return folder, files


def _forecast_files(
    forecaster: Callable[[Scenarios], Forecasts],
    folder: Folder,
    files: Mapping[int, str],
    ids: list[int],
) -> Forecasts:
    named = {number: files[number] for number in ids}
    return forecaster(read_files(folder, named, ids, others=False, runner=Runner(workers=1)))
