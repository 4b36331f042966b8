import numpy as np
import pytest

from devkit.metrics import long_term
from devkit.metrics.long_term import Trace

NAN = np.nan
TRACE = Trace(
    overlap=np.array([0.8, 0.0, 0.6, 0.0, 0.0, 0.4]),
    confidence=np.array([0.9, 0.7, 0.7, 0.2, NAN, 0.5]),
    visible=np.array([True, False, True, True, False, True]),
)


def test_a_curve_worked_by_hand():
    curve = long_term.curve(TRACE, long_term.every_threshold(TRACE.confidence))
    assert curve.thresholds.tolist() == [np.inf, 0.9, 0.7, 0.5, 0.2]
    assert curve.precision == pytest.approx([1, 0.8, 1.4 / 3, 0.45, 0.36])
    assert curve.recall == pytest.approx([0, 0.2, 0.35, 0.45, 0.45])
    assert curve.f_score == pytest.approx([0, 0.32, 0.4, 0.45, 0.4])
    assert curve.best == 3


def test_the_other_measures_worked_by_hand():
    assert long_term.without_redetection(TRACE).overlap.tolist() == [0.8, 0, 0.6, 0, 0, 0]
    assert [long_term.true_negative_rate(TRACE, t) for t in (0.7, 0.8, -np.inf)] == [0.5, 1, 0.5]
    assert [long_term.success_rate(TRACE, t) for t in (0.7, 0.8, 1)] == [3 / 6, 3 / 6, 2 / 6]
    half = Trace(np.array([0.5]), np.array([1.0]), np.array([True]))
    assert long_term.success_rate(half, 0) == 0


def test_mean_curves_follow_the_definition(rng):
    levels = [NAN, -np.inf, np.inf, *rng.normal(size=8)]
    traces = [
        Trace(rng.random(n), rng.choice(levels, n), np.append(True, rng.random(n - 1) < 0.7))
        for n in (1, 30, 200)
    ]
    confidence = long_term.pool(traces).confidence
    for thresholds in (
        long_term.every_threshold(confidence),
        long_term.sampled_thresholds(confidence, 20),
    ):
        curve = long_term.mean_curve(traces, thresholds)
        for threshold, precision, recall in zip(*curve, strict=True):
            chosen = [trace.overlap[trace.confidence >= threshold] for trace in traces]
            assert precision == pytest.approx(np.mean([c.mean() if len(c) else 1 for c in chosen]))
            recalls = [c.sum() / t.visible.sum() for c, t in zip(chosen, traces, strict=True)]
            assert recall == pytest.approx(np.mean(recalls))


def test_thresholds_are_sampled_by_rank():
    confidence = np.array([NAN, *range(10)])
    assert long_term.sampled_thresholds(confidence, 5).tolist() == [np.inf, 6, 4, 2, -np.inf]
    assert long_term.sampled_thresholds(confidence[:3], 5).tolist() == [np.inf, 1, 0, -np.inf]
