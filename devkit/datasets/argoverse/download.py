"""Finding Argoverse's tracking logs below a folder."""

from collections import Counter
from pathlib import Path

from devkit.datasets.argoverse.calibration import LIDAR
from devkit.datasets.argoverse.labels import CATEGORIES
from devkit.datasets.argoverse.layout import LABELS, POSES, SENSORS, LogFolder
from devkit.datasets.argoverse.recognition import find_logs, split_named
from devkit.datasets.argoverse.sequence import ArgoverseLog
from devkit.datasets.dataset import Dataset
from devkit.datasets.parts import Part
from devkit.errors import InputError
from devkit.io.text import count_of
from devkit.io.tree import Folder


def open_argoverse(folder: Path) -> Dataset | None:
    """The logs at or below a folder; None if there are none."""
    # A link is followed, unless its own name is that of the split.
    folder = folder.absolute() if split_named(folder.absolute().name) else folder.resolve()
    if not (logs := by_name([LogFolder(Folder.open(path)) for path in find_logs(folder)])):
        return None
    sequences = {
        name: ArgoverseLog(
            name=name, id=number, split=log.split, parts=_parts(log.folder), path=log.folder.path
        )
        for number, (name, log) in enumerate(logs.items())
    }
    paths = [log.path for log in sequences.values()]
    roots = {
        root: f"layout: Argoverse 1 tracking, {count_of(count, 'log')}"
        for root, count in Counter(
            path if path == folder else path.parent for path in paths
        ).items()
    }
    parts = (path for log in sequences.values() for path in log.parts.values())
    folders = frozenset({folder, *paths, *parts})
    return Dataset("Argoverse 1", roots, folders, CATEGORIES, sequences)


def by_name(logs: list[LogFolder]) -> dict[str, LogFolder]:
    """Logs in order of id. One that is both in `sample` and in a split is taken from the split."""
    found: dict[str, LogFolder] = {}
    for log in sorted(logs, key=lambda log: (log.name, _is_sample(log))):
        if (first := found.setdefault(log.name, log)) is not log and not _is_sample(log):
            raise InputError(
                f"{log.name} is in both {first.folder.path.parent} and {log.folder.path.parent}; "
                "name one of those folders, or remove one copy"
            )
    return found


def _is_sample(log: LogFolder) -> bool:
    return log.folder.path.parent.name == "sample"


def _parts(log: Folder) -> dict[Part, Path]:
    folders = {Part("boxes3d"): LABELS.folder, Part("odometry"): POSES.folder}
    for sensor in SENSORS:
        kind = Part("points", sensor) if sensor == LIDAR else Part("image", sensor)
        folders |= {kind: sensor, Part("timestamps", sensor): sensor}
        folders |= {} if sensor == LIDAR else {Part("boxes2d", sensor): LABELS.folder}
    return {part: log.path / name for part, name in folders.items() if name in log.folders}
