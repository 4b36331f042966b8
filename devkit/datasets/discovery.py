"""Recognising which dataset a folder holds."""

import os
from pathlib import Path

from devkit.datasets.dataset import Dataset
from devkit.datasets.jrdb.download import open_jrdb
from devkit.errors import InputError


def open_dataset(root: str | os.PathLike[str]) -> Dataset:
    """Open a download as it is. Only folders are listed; no file is read until it is needed.

    Args:
        root: The folder that holds `images`, `labels` and so on, or the one above several such.
    """
    folder = Path(root).expanduser().resolve()
    if not folder.is_dir():
        remedy = "unpack it first" if folder.is_file() else "check the path"
        raise InputError(f"{folder} is not a folder; {remedy}")
    if dataset := open_jrdb(folder):
        return dataset
    raise InputError(
        f"{folder} holds no dataset that is recognised; for JRDB, name the folder that holds "
        "images/, pointclouds/ or labels/, or the folder above that"
    )
