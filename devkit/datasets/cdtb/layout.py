"""A sequence's folder in the VOT layout, and the `sequence` file that describes it."""

import re
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec

from devkit.errors import InputError
from devkit.io.documents import Record, blame, read_bytes
from devkit.io.tree import Folder

COLOR = "color"
DESCRIPTION, LIST, TRUTH = "sequence", "list.txt", "groundtruth.txt"
TAG_SUFFIXES = ".label", ".tag"  # The later one wins.

_Count = Annotated[int, msgspec.Meta(gt=0, lt=1_000_000)]
_PATTERN = re.compile(r"([^%]*)%0?\d?d([^%]*)\.\w+")


class Channel(NamedTuple):
    """A folder of frames, and the %-pattern of their names, such as "%08d.jpg"."""

    folder: Path
    pattern: str

    def files(self) -> dict[int, str]:
        """The names of the JPEG and PNG files, by sorted frame number."""
        before, after = map(re.escape, _PATTERN.findall(self.pattern)[0])
        frame = re.compile(rf"{before}0*(\d{{1,6}}){after}\.(?i:jpe?g|png)", re.ASCII)
        matches = map(frame.fullmatch, Folder.open(self.folder).files)
        return dict(sorted((int(match[1]), match[0]) for match in matches if match))


class Description(Record, frozen=True):
    """What a `sequence` file says. All of it is optional, as is the file."""

    fps: Annotated[float, msgspec.Meta(gt=0)] | None = None
    length: _Count | None = None
    width: _Count | None = None
    height: _Count | None = None
    color: str = msgspec.field(default="color", name="channels.color")
    depth: str = msgspec.field(default="depth", name="channels.depth")

    @classmethod
    def read(cls, folder: Path) -> "Description":
        """From a sequence's folder. As in the VOT toolkit, lines without a value are skipped."""
        if not (path := folder / DESCRIPTION).is_file():
            return cls()
        pairs = re.findall(r"(?m)^([^=:\n]*)[=:](.*)", read_text(path).replace("\r", "\n"))
        entries = {key.strip().lower(): value.strip() for key, value in pairs if value.strip()}
        with blame(path, "correct that line"):
            return msgspec.convert(entries, cls, strict=False)


def channel(folder: Path, value: str, suffix: str) -> Channel:
    """The channel that a sequence's description names, by pattern or by folder."""
    path = folder / value.replace("\\", "/")
    if not path.suffix:
        return Channel(path, f"%08d{suffix}")
    if not _PATTERN.fullmatch(path.name):
        raise InputError(
            f"{folder / DESCRIPTION}: {value!r} does not number its frames; "
            f"write it like color/%08d{suffix}"
        )
    return Channel(path.parent, path.name)


def read_text(path: Path) -> str:
    """A small UTF-8 file."""
    data = read_bytes(path)
    with blame(path, "save it as UTF-8"):
        return data.decode("utf-8-sig")
