"""What the jobs on Argoverse logs read."""

import os
from pathlib import Path

from devkit.datasets.argoverse.maps import Maps, maps_beside, open_maps
from devkit.datasets.argoverse.sequence import ArgoverseLog
from devkit.datasets.dataset import Dataset
from devkit.datasets.parts import Part
from devkit.errors import InputError
from devkit.geometry.arrays import Ints


def argoverse_logs(dataset: Dataset) -> list[ArgoverseLog]:
    """The sequences, if there are any and they are Argoverse's."""
    if not (logs := [log for log in dataset if isinstance(log, ArgoverseLog)]):
        raise InputError(f"this needs Argoverse tracking logs, not {dataset!r}; name their folder")
    return logs


def maps_for(log: ArgoverseLog, folder: str | os.PathLike[str] | None) -> Maps:
    """The maps in a folder, or else those beside a log."""
    return maps_beside(log.path) if folder is None else open_maps(folder)


def inputs_of(log: ArgoverseLog, parts: list[Part], frames: Ints, maps: Maps | None) -> list[Path]:
    """The files that a job reads for some frames of a log."""
    own = [path for part in parts for path in log.files_behind(part, frames)]
    return own + (sorted(maps.folder.iterdir()) if maps else [])
