"""Where the embeddings of a sequence's boxes come from: its images, a model, or files."""

import os
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias
from uuid import uuid4

import numpy as np
from numpy.typing import ArrayLike

from devkit.baselines.appearance import COLOR_LENGTH, color_descriptors, unit_vectors
from devkit.datasets.frame import Frame
from devkit.datasets.sequence import Sequence
from devkit.errors import InputError
from devkit.geometry.arrays import Array, Floats, Ints
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.boxes3d import Boxes3D
from devkit.io.documents import blame

Model: TypeAlias = Callable[[Frame, Any], ArrayLike]
"""From a frame and its N boxes to (N, D) embeddings."""

Embeddings: TypeAlias = Model | str | os.PathLike[str]
"""A model, a folder with `<sequence>.npy`, or an .npz with an array for each sequence."""

NO_LOOKS = "looks of boxes with no panorama or embedding"


def colors(frame: Frame, boxes: Boxes2D | Boxes3D) -> Floats:
    """(N, 192) colour descriptors from a frame's panorama; zeros for what it does not show."""
    descriptors = np.zeros((len(boxes), COLOR_LENGTH), np.float32)
    if frame.has("image"):
        flat = boxes if isinstance(boxes, Boxes2D) else frame.camera().enclose(boxes)
        rows = slice(None) if flat is boxes else flat.attributes["source_row"]
        image = frame.camera().check_image(frame.image(), str(frame.path("image")))
        descriptors[rows] = color_descriptors(image, flat)
    return descriptors


@dataclass(frozen=True)
class Embedder:
    """Gives the embeddings of one sequence's boxes."""

    sequence: Sequence
    source: Embeddings

    def __call__(self, boxes: Boxes2D | Boxes3D, wanted: Ints) -> Floats:
        """(M, D) unit vectors for the `wanted` rows of a table that is sorted by frame."""
        if not callable(self.source):
            path = self._file(self.source)
            with blame(path):
                return unit_vectors(_read(path, self.sequence.name), len(boxes))[wanted]
        boxes, parts = boxes[wanted], list[Floats]()
        numbers, starts = np.unique(boxes.require("frame"), return_index=True)
        for number, start, stop in zip(numbers, starts, [*starts[1:], None], strict=False):
            frame, seen = Frame(self.sequence, int(number)), boxes[start:stop]
            with blame(frame):
                parts.append(unit_vectors(self.source(frame, seen), len(seen)))
                if (length := parts[-1].shape[1]) != parts[0].shape[1]:
                    raise InputError(f"the embeddings now have {length} columns; keep one length")
        return np.concatenate(parts) if parts else np.zeros((0, 0), np.float32)

    def inputs(self, frames: Ints) -> list[Path]:
        """The files that are read."""
        if callable(self.source):
            return self.sequence.files_behind(self.sequence.part("image"), frames)
        return [self._file(self.source)]

    def stamp(self) -> object:
        """What else the embeddings depend on. A user's model may have changed at any time."""
        return uuid4() if callable(self.source) and self.source is not colors else None

    def _file(self, source: str | os.PathLike[str]) -> Path:
        path = Path(source).expanduser()
        return path / f"{self.sequence.name}.npy" if path.is_dir() else path


def _read(path: Path, name: str) -> Array:
    """The array in an .npy file, or the one with this name in an .npz."""
    try:
        with path.open("rb") as file:
            stored = np.load(file, allow_pickle=False)
            return stored if isinstance(stored, np.ndarray) else np.asarray(stored[name])
    except KeyError:
        raise InputError(f"no array is called {name}; name each after its sequence") from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}; check the path") from None
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error):
        raise InputError(
            "this is no whole array of numbers, and pickles are never loaded; write it with "
            "numpy.save or numpy.savez"
        ) from None
