"""Recognising which dataset a folder holds."""

import os
from pathlib import Path

from devkit.datasets.dataset import Dataset
from devkit.datasets.jrdb.download import open_jrdb
from devkit.errors import InputError


def open_dataset(root: str | os.PathLike[str]) -> Dataset:
    """Open a download of JRDB, Argoverse 1 or CDTB as it is. Labels are read when needed.

    Args:
        root: The folder of one split, or the one above several.
    """
    given = Path(root).expanduser()
    folder = given.resolve()
    if not folder.is_dir():
        remedy = "unpack it first" if folder.is_file() else "check the path"
        raise InputError(f"{folder} is not a folder; {remedy}")
    if dataset := open_jrdb(folder) or _open_other(folder, given):
        return dataset
    raise InputError(
        f"{folder} holds no dataset that is recognised. Name the folder that holds JRDB's images/, "
        "pointclouds/ or labels/, Argoverse's logs, or CDTB's sequences; or the folder above that. "
        "For Argoverse's scenarios, use `devkit forecast`, `devkit eval` or read_scenarios"
    )


def _open_other(folder: Path, given: Path) -> Dataset | None:
    from devkit.datasets.argoverse.download import open_argoverse
    from devkit.datasets.cdtb.download import open_cdtb

    return open_cdtb(folder) or open_argoverse(given)
