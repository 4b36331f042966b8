"""What every metric is given: the pairs of a label and a result that have anything in common."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from devkit.geometry.arrays import Floats, Ints, Mask

EPSILON = float(np.finfo(float).eps)
"""Slack on the tracking metrics' thresholds, as in TrackEval."""

_Sums = TypeVar("_Sums", bound=tuple[Any, ...])


def total(parts: Iterable[_Sums]) -> _Sums:
    """A metric's sums over several sequences, field by field."""
    listed = list(parts)
    kind: Callable[..., _Sums] = type(listed[0])
    return kind(*map(sum, zip(*listed, strict=True)))


@dataclass(frozen=True)
class Pairs:
    """A sequence's similarity matrices, one for each frame, without their zeros.

    Labels and results are numbered through the sequence, in order of frame.

    Attributes:
        frames: How many frames there are.
        label_frame: (N,) sorted frame of each label, from 0.
        result_frame: (M,) sorted frame of each result.
        label: (P,) sorted label of each pair.
        result: (P,) result of each pair.
        similarity: (P,) such as IoU.
    """

    frames: int
    label_frame: Ints
    result_frame: Ints
    label: Ints
    result: Ints
    similarity: Floats

    @cached_property
    def starts(self) -> Ints:
        """(3, frames + 1) the first label, the first result and the first pair of each frame."""
        frames = np.arange(self.frames + 1)
        labels = np.searchsorted(self.label_frame, frames)
        results = np.searchsorted(self.result_frame, frames)
        return np.array([labels, results, np.searchsorted(self.label, labels)])

    def with_similarity(self, similarity: Floats) -> Self:
        """The same pairs, measured another way."""
        return replace(self, similarity=similarity)

    def where(self, keep: Mask) -> Self:
        """Only some of the pairs, among the same labels and results."""
        kept = np.flatnonzero(keep)
        label, result, similarity = self.label[kept], self.result[kept], self.similarity[kept]
        return replace(self, label=label, result=result, similarity=similarity)

    def among(self, labels: Mask, results: Mask) -> Self:
        """Only some of the labels and results, which are numbered anew."""
        if labels.all() and results.all():
            return self
        pairs = self.where(labels[self.label] & results[self.result])
        return replace(
            pairs,
            label_frame=self.label_frame[labels],
            result_frame=self.result_frame[results],
            label=(labels.cumsum() - 1)[pairs.label],
            result=(results.cumsum() - 1)[pairs.result],
        )
