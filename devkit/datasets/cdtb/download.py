"""Finding sequences in the VOT layout below a folder."""

import os
from pathlib import Path

from devkit.datasets.cdtb import layout
from devkit.datasets.cdtb.sequence import TARGET, CDTBSequence
from devkit.datasets.dataset import Dataset
from devkit.datasets.parts import Part
from devkit.errors import InputError
from devkit.io.tree import Folder


def open_cdtb(folder: Path) -> Dataset | None:
    """CDTB from a workspace, its folder of sequences, or one sequence; None for anything else."""
    root = folder / "sequences" if (folder / "sequences").is_dir() else folder
    found = [root] if _is_sequence(root) else _sequence_folders(root)
    if not found:
        return None
    sequences = {path.name: _open_sequence(path, number) for number, path in enumerate(found)}
    frames = [
        path for one in sequences.values() for part, path in one.parts.items() if path.is_dir()
    ]
    folders = frozenset([root, *found, *frames])
    return Dataset("CDTB", {root: "layout: VOT"}, folders, (TARGET,), sequences)


def _is_sequence(folder: Path) -> bool:
    names = layout.TRUTH, layout.DESCRIPTION
    return any(os.path.isfile(folder / name) for name in names)  # noqa: PTH113 (never raises)


def _sequence_folders(root: Path) -> list[Path]:
    """Sorted by name: those that list.txt names, or without that file, all."""
    present = [name for name in Folder.open(root).folders if _is_sequence(root / name)]
    if not present or not (listing := root / layout.LIST).is_file():
        return [root / name for name in present]
    listed = list(map(_listed_name, layout.read_text(listing).splitlines()))
    for line, name in enumerate(listed, 1):
        if name and name not in present:
            raise InputError(
                f"{listing}, line {line}: there is no {name}/{layout.TRUTH}; download that "
                f"sequence, or remove the line. Without {layout.LIST}, all that are there are used"
            )
    return [root / name for name in present if name in listed or not any(listed)]


def _listed_name(line: str) -> str:
    """The folder that a line names, as a shell or a spreadsheet wrote it; "" for a comment."""
    name = line.strip(' \t,;"').removeprefix("./").rstrip("/")
    return "" if name.startswith("#") else name


def _open_sequence(folder: Path, number: int) -> CDTBSequence:
    description, files = layout.Description.read(folder), Folder.open(folder)
    channels = {
        Part("image", layout.COLOR): layout.channel(folder, description.color, ".jpg"),
        Part("depth"): layout.channel(folder, description.depth, ".png"),
    }
    parts = {part: channel.folder for part, channel in channels.items() if channel.folder.is_dir()}
    if layout.TRUTH in files.files:
        parts[Part("boxes2d", layout.COLOR)] = folder / layout.TRUTH
    tag_files = {
        name[: -len(suffix)]: name
        for suffix in layout.TAG_SUFFIXES
        for name in files.files
        if name.lower().endswith(suffix)
    }
    return CDTBSequence(
        name=folder.name,
        id=number,
        split="test",
        tags=frozenset(tag for tag, name in tag_files.items() if b"1" in files.read(name)),
        parts=parts,
        folder=folder,
        description=description,
        channels=channels,
        tag_files=tag_files,
    )
