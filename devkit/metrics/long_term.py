"""Measures for one target that may vanish and return (Lukežič et al., ICCV 2019).

At a threshold, a frame has a prediction if its confidence is at least that.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from devkit.geometry.arrays import Floats, Mask, ratio


class Trace(NamedTuple):
    """How a tracker did in N frames, in order.

    Attributes:
        overlap: (N,) IoU with the target.
        confidence: (N,) NaN where no threshold makes a prediction.
        visible: (N,) True where the target is there.
    """

    overlap: Floats
    confidence: Floats
    visible: Mask

    def select(self, frames: Mask | slice) -> "Trace":
        """Some of the frames."""
        return Trace(self.overlap[frames], self.confidence[frames], self.visible[frames])


class Curve(NamedTuple):
    """(T,) tracking precision and recall at (T,) descending thresholds."""

    thresholds: Floats
    precision: Floats
    recall: Floats

    @property
    def f_score(self) -> Floats:
        """(T,) harmonic mean of the two, or 0 where both are 0."""
        return ratio(2 * self.precision * self.recall, self.precision + self.recall)

    @property
    def best(self) -> int:
        """The place of the highest threshold that gives the greatest F."""
        return int(self.f_score.argmax())


def pool(traces: Sequence[Trace]) -> Trace:
    """The frames of several sequences as one."""
    return Trace(*map(np.concatenate, zip(*traces, strict=True)))


def every_threshold(confidence: Floats) -> Floats:
    """Infinity, then each distinct confidence from the highest down."""
    return np.append(np.inf, np.unique(confidence[~np.isnan(confidence)])[::-1])


def sampled_thresholds(confidence: Floats, count: int) -> Floats:
    """At most `count` thresholds as the VOT toolkit picks them: by rank, between ±infinity."""
    ranked, inner = np.sort(confidence[~np.isnan(confidence)])[::-1], count - 2
    if len(ranked) > inner:
        margin = len(ranked) // inner
        places = np.linspace(margin, len(ranked) - margin, inner).round().astype(int)
        ranked = ranked[places.clip(max=len(ranked) - 1)]
    return np.concatenate([[np.inf], ranked, [-np.inf]])


def curve(trace: Trace, thresholds: Floats) -> Curve:
    """Mean overlap of the predictions (1 if there are none), and of the visible target."""
    order = np.argsort(-trace.confidence)[: np.count_nonzero(~np.isnan(trace.confidence))]
    sums = np.append(0.0, trace.overlap[order].cumsum())
    precision = np.append(1.0, sums[1:] / np.arange(1, len(sums)))
    recall = ratio(sums, np.count_nonzero(trace.visible))
    # The k surest frames are the predictions for a stretch of thresholds, which may be empty.
    entries = np.searchsorted(-thresholds, -trace.confidence[order])
    stretches = np.diff(entries, prepend=0, append=len(thresholds))
    return Curve(thresholds, precision.repeat(stretches), recall.repeat(stretches))


def mean_curve(traces: Sequence[Trace], thresholds: Floats) -> Curve:
    """Precision and recall averaged over sequences, each with the same weight."""
    precision, recall = np.zeros((2, len(thresholds)))
    for trace in traces:
        own = curve(trace, thresholds)
        precision += own.precision
        recall += own.recall
    return Curve(thresholds, precision / len(traces), recall / len(traces))


def without_redetection(trace: Trace) -> Trace:
    """The same trace with no overlap from the first frame in which a visible target is lost."""
    is_lost = np.logical_or.accumulate(trace.visible & (trace.overlap == 0))
    return trace._replace(overlap=np.where(is_lost, 0.0, trace.overlap))


def true_negative_rate(trace: Trace, threshold: float) -> float:
    """Among frames without the target, of which there must be one, the share with no prediction."""
    return float(np.mean(~(trace.confidence[~trace.visible] >= threshold)))


def success_rate(trace: Trace, threshold: float) -> float:
    """Princeton's share of frames with an overlap above 0.5, or an absence rightly reported."""
    is_predicted = trace.confidence >= threshold
    is_right = np.where(trace.visible, is_predicted & (trace.overlap > 0.5), ~is_predicted)
    return float(ratio(is_right.sum(), len(is_right)))
