"""Turning the tracks of Argoverse logs into forecasting scenarios."""

import functools
import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from devkit.baselines.mining import STEPS, mine_log
from devkit.datasets.argoverse.scenarios import Scenario
from devkit.datasets.argoverse.sequence import ArgoverseLog
from devkit.datasets.dataset import Dataset
from devkit.datasets.parts import Part
from devkit.io.journal import Files, Outcome, Output, Step, digest
from devkit.io.lines import format_lines
from devkit.io.runner import Runner
from devkit.io.text import format_csv
from devkit.jobs.logs import argoverse_logs, inputs_of, maps_for
from devkit.jobs.report import Report
from devkit.jobs.selection import complete_frames
from devkit.maps.city import CityMap

_NEEDS = [Part("boxes3d"), Part("odometry")]
_HEADER = b"TIMESTAMP,TRACK_ID,OBJECT_TYPE,X,Y,CITY_NAME\n"
_AV_ID = "00000000-0000-0000-0000-000000000000"
_IDS = 10**15  # A submission keeps ids as doubles, which hold 15 digits.


def mine(
    dataset: Dataset,
    out: str | os.PathLike[str],
    *,
    maps: str | os.PathLike[str] | None = None,
    stride: int = STEPS,
    runner: Runner | None = None,
) -> Report:
    """Write `out/<split>/data/<id>.csv` for each window that is worth forecasting.

    `out/index/<log>.windows.csv` says where each came from, and why it was chosen. An id depends
    only on the log, the vehicle and the time.

    Args:
        dataset: Argoverse logs with labels.
        out: The folder.
        maps: Their folder. By default they are looked for beside the logs.
        stride: Frames from the start of one window to the next. Below 50, windows overlap.
        runner: How to run the job.
    """
    output, report = Output.at(out, "mine", dataset.folders), Report(Path(out))
    every = argoverse_logs(dataset)
    frames = {log.name: complete_frames(log, _NEEDS, report.left_out) for log in every}
    logs = [log for log in every if len(frames[log.name]) >= STEPS]
    report.left_out[f"logs with under {STEPS} labelled frames"] = len(every) - len(logs)
    if not logs:
        raise report.nothing_to_do("mining needs five seconds of labels and poses")
    cities = maps_for(logs[0], maps)
    steps = [
        Step(
            log.name,
            functools.partial(_mine_log, log, cities, stride),
            inputs=inputs_of(log, _NEEDS, frames[log.name], cities),
            options=(stride, log.split),
            size=len(frames[log.name]),
        )
        for log in logs
    ]
    report.add(output.run(steps, runner, title="Mining", total=sum(step.size for step in steps)))
    if not report.written["scenarios"]:
        report.notes.append("No vehicle did anything of interest; try a shorter --stride.")
    return report


def _mine_log(log: ArgoverseLog, maps: Mapping[str, CityMap], stride: int, files: Files) -> Outcome:
    index, counts = list[tuple[object, ...]](), Counter(scenarios=0)
    for scenario, frame, uuid, reasons in mine_log(log, maps[log.city], stride=stride):
        number = int(digest((log.name, uuid, int(scenario.timestamps[0]))), 16) % _IDS
        files.write(f"{log.split}/data/{number}.csv", _encode(scenario, uuid))
        index.append((number, frame, uuid, "; ".join(reasons)))
        counts.update(["scenarios", *(f"of them for: {reason}" for reason in reasons)])
    header = "scenario", "first_frame", "uuid", "reasons"
    files.write(f"index/{log.name}.windows.csv", format_csv([header, *index]))
    files.discard_others()
    return Outcome(dict(counts))


def _encode(scenario: Scenario, agent_id: str) -> bytes:
    """The CSV file, in order of time, to a microsecond and a micrometre."""
    xy = np.concatenate([[scenario.av, scenario.agent], scenario.others])
    ids = np.array([_AV_ID, agent_id, *scenario.other_ids], object)
    kinds = np.array(["AV", "AGENT", *["OTHERS"] * len(scenario.others)], object)
    step, track = np.nonzero(~np.isnan(xy[..., 0].T))
    columns = scenario.timestamps[step] / 1e9, ids[track], kinds[track], *xy[track, step].T
    row = "{6},{word},{word},{6},{6}," + f"{scenario.city}\n"
    return _HEADER + b"".join(format_lines(row, columns, step, np.arange(STEPS)))
