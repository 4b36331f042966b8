"""Choosing and batching the frames that a job can use."""

import functools
from collections import Counter
from collections.abc import Iterator
from typing import TypeVar

import numpy as np

from devkit.datasets.parts import KINDS, Part
from devkit.datasets.sequence import Sequence
from devkit.geometry.arrays import Ints, map_distinct
from devkit.geometry.table import Annotations

_Table = TypeVar("_Table", bound=Annotations)


def complete_frames(sequence: Sequence, needs: list[Part], left_out: Counter[str]) -> Ints:
    """The frames that have every part. Those that have only some are counted in `left_out`."""
    having = [sequence.frames_with(*part) for part in needs]
    frames = functools.reduce(np.union1d, having)
    kinds = " or ".join(dict.fromkeys(KINDS[part.kind] for part in needs))
    left_out[f"sequences with no {kinds}"] += not len(frames)
    for part, numbers in zip(needs, having, strict=True):
        has_part = np.isin(frames, numbers)
        left_out[f"frames missing from the {part}"] += int(np.sum(~has_part))
        frames = frames[has_part]
    return frames


def usable_labels(
    labels: _Table, frames: Ints, categories: tuple[str, ...], left_out: Counter[str]
) -> _Table:
    """The rows of these frames and classes. The others are counted in `left_out`."""
    in_frames = np.isin(labels.require("frame"), frames)
    known = map_distinct(categories.__contains__, labels.require("category").tolist(), bool)
    left_out["boxes in frames that were left out"] += int(np.sum(~in_frames))
    others = int(np.sum(in_frames & ~known))
    left_out[f"boxes of a class other than {', '.join(categories)}"] += others
    return labels[in_frames & known]


def blocks(frames: Ints, size: int) -> Iterator[tuple[int, Ints]]:
    """Sorted frames by their number // `size`, so that a frame is in one block in every run."""
    numbers, starts = np.unique(frames // size, return_index=True)
    return zip(numbers.tolist(), np.split(frames, starts[1:]), strict=False)
