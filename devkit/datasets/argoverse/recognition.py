"""Telling Argoverse 1 from its successor, and from folders that are neither."""

import os
from collections.abc import Iterator
from pathlib import Path

from devkit.errors import InputError
from devkit.io.documents import is_litter

CALIBRATION_FILE = "vehicle_calibration_info.json"

_DEPTH = 3  # From the folder that holds argoverse-tracking down to a log.


def find_logs(top: Path) -> list[Path]:
    """The folders, here or below, that hold a calibration file."""
    logs = list(_search(top, _DEPTH))
    if not logs:
        refuse_argoverse_2(top)
    return logs


def split_named(name: str) -> str | None:
    """The split that a folder such as `train3` or `test_obs` holds."""
    return next((s for s in ("train", "val", "test") if name.lower().startswith(s)), None)


def refuse_argoverse_2(top: Path) -> None:
    """Point to its own toolkit if a folder holds logs or scenarios of Argoverse 2."""
    for folder in _first_folders(top, _DEPTH + 1):
        marks = "city_SE3_egovehicle.feather", f"scenario_{folder.name}.parquet"
        if any(os.path.exists(folder / name) for name in marks):  # noqa: PTH110 (never raises)
            raise InputError(
                f"{folder} is from Argoverse 2, and only Argoverse 1 is read here; use its own "
                "toolkit: pip install av2 (https://github.com/argoverse/av2-api)"
            )


def _search(folder: Path, depth: int) -> Iterator[Path]:
    if os.path.exists(folder / CALIBRATION_FILE):  # noqa: PTH110
        yield folder
    elif depth:
        for below in _folders_in(folder):
            yield from _search(below, depth - 1)


def _first_folders(folder: Path, depth: int) -> Iterator[Path]:
    """A few folders of each level: one log tells as much as a thousand."""
    yield folder
    for below in _folders_in(folder)[:3] if depth else ():
        yield from _first_folders(below, depth - 1)


def _folders_in(folder: Path) -> list[Path]:
    _, names, _ = next(os.walk(folder), ("", [], []))  # Nothing, if it cannot be listed.
    return [folder / name for name in sorted(names) if not is_litter(name)]
