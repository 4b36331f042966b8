"""Finding JRDB below a folder."""

import os
from collections.abc import Iterable
from pathlib import Path

from devkit.datasets.dataset import Dataset
from devkit.datasets.jrdb import layout
from devkit.datasets.jrdb.boxes import PEDESTRIAN
from devkit.datasets.jrdb.calibration import Calibration
from devkit.datasets.jrdb.catalogue import CATALOGUE
from devkit.datasets.jrdb.sequence import JRDBSequence
from devkit.datasets.parts import Part
from devkit.errors import InputError
from devkit.io.journal import JOURNAL

_ARCHIVE_PREFIX = "cvgl/group/jrdb/data"
_USUAL_ROOTS = {"train_dataset_with_activity": "2022", "test_dataset_without_labels": "2022"}


def open_jrdb(folder: Path) -> Dataset | None:
    """JRDB from one split's folder, or from the folder above the splits; None if it is neither."""
    found = _find_roots(folder)
    names = sorted({name for parts in found.values() for name in parts})
    custom = [name for name in names if name not in CATALOGUE]
    custom_ids = {name: number for number, name in enumerate(custom, len(CATALOGUE))}
    sequences: dict[str, JRDBSequence] = {}
    roots, folders = {}, {folder, *found}
    for root, parts_by_name in found.items():
        calibration = Calibration([root / "calibration", root / "calib", folder / "calibration"])
        release = _release(root, {part for parts in parts_by_name.values() for part in parts})
        roots[root] = f"layout: {release or '2019 or 2022'}\n{calibration}"
        for name, parts in parts_by_name.items():
            if name in sequences:
                raise InputError(
                    f"{name} is in both {next(r for r in found if name in found[r])} and {root}; "
                    "open one of them, or if they are parts of one download, merge them"
                )
            known = CATALOGUE.get(name)
            guessed_split = "test" if root.name.startswith("test_dataset") else "train"
            sequences[name] = JRDBSequence(
                name=name,
                id=known.id if known else custom_ids[name],
                split=known.split if known else guessed_split,
                tags=known.tags if known else frozenset(),
                parts=parts,
                calibration=calibration,
                layout_release=release,
            )
            folders.update(path if path.is_dir() else path.parent for path in parts.values())
    by_name = {name: sequences[name] for name in names}
    return Dataset("JRDB", roots, frozenset(folders), (PEDESTRIAN,), by_name) if names else None


def _find_roots(folder: Path) -> dict[Path, dict[str, dict[Part, Path]]]:
    if (own := layout.find_parts(folder)) and not _is_our_output(folder, own):
        return {folder: own}
    below = [*layout.entries(folder), *layout.entries(folder / _ARCHIVE_PREFIX)]
    readable = (root for root in below if root.is_dir() and os.access(root, os.R_OK | os.X_OK))
    found = {root: layout.find_parts(root) for root in readable}
    found = {root: one for root, one in found.items() if one and not _is_our_output(root, one)}
    return found or ({folder: own} if own else {})


def _is_our_output(root: Path, parts: dict[str, dict[Part, Path]]) -> bool:
    """The images that a stitch or an export left beside the dataset are not a second copy of it."""
    kinds = {part.kind for sequence in parts.values() for part in sequence}
    return kinds == {"image"} and (root / JOURNAL).exists()


def _release(root: Path, parts: Iterable[Part]) -> str | None:
    """The release, as far as the folders tell."""
    kinds = {part.kind for part in parts}
    if kinds & {"social2d", "poses"} or (root / "calibration/lidars.yaml").exists():
        return "2022"
    return _USUAL_ROOTS.get(root.name, "2019" if "timestamps" in kinds else None)
