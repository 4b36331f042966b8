"""Clocks and gauges."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

DEVKIT = sys.executable, "-m", "devkit"

# A child starts with its parent's peak memory, so a small go-between starts the command.
_GO_BETWEEN = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_maxrss, used.ru_utime, used.ru_inblock)
"""


class Process(NamedTuple):
    """Wall time, the peak memory of its largest process, and what explains a slow run."""

    seconds: float
    megabytes: float
    user_seconds: float
    megabytes_from_disk: float


def side_by_side(*calls: Callable[[], object], rounds: int = 15) -> list[float]:
    """Median seconds of each call. They take turns, so a busy spell costs all of them alike."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(rounds + 1):
        for call, own in zip(calls, times, strict=True):
            start = time.perf_counter()
            result = call()
            own.append(time.perf_counter() - start)
            del result
    return [statistics.median(own[1:]) for own in times]


def process(*command: object, out: Path | None = None, rounds: int = 3) -> Process:
    """The median run of a whole process; `out` is emptied first."""
    runs = []
    for _ in range(rounds):
        if out:
            shutil.rmtree(out, ignore_errors=True)
        os.sync()  # Or this run would pay for writing what the last one left.
        arguments = [sys.executable, "-c", _GO_BETWEEN, *map(str, command)]
        done = subprocess.run(arguments, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        seconds, peak, user, blocks = map(float, done.stdout.split())
        megabytes = peak / (1e6 if sys.platform == "darwin" else 1e3)
        runs.append(Process(seconds, megabytes, user, blocks * 512 / 1e6))
    return sorted(runs)[rounds // 2]


def show(what: str, figure: str) -> None:
    print(f"  {what:<62}  {figure}", flush=True)


def faster(what: str, ours: float, theirs: float) -> None:
    show(what, f"{duration(ours)} against {duration(theirs)}: {theirs / ours:.1f}× as fast")


def above_floor(what: str, ours: float, floor: float) -> None:
    show(what, f"{duration(ours)} against {duration(floor)}: {ours / floor:.2f}× the floor")


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 0.5 else f"{seconds * 1e3:.3g} ms"
