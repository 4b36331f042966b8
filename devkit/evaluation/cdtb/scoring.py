"""From a tracker's trajectories to its scores under one protocol."""

from collections.abc import Mapping

import numpy as np

from devkit.datasets.cdtb.lines import Regions
from devkit.datasets.cdtb.sequence import CDTBSequence
from devkit.evaluation.cdtb.overlap import exact_overlap, pixel_overlap
from devkit.evaluation.cdtb.protocols import Protocol
from devkit.evaluation.scores import Curves, Figures, Scores
from devkit.formats.vot import Trajectory
from devkit.geometry.arrays import Floats, Mask
from devkit.metrics import long_term
from devkit.metrics.long_term import Curve, Trace

_ABSENCES = "full-occlusion", "out-of-frame"
_CURVE_POINTS = 100


def scored_frames(protocol: Protocol) -> slice:
    """The rows of a sequence that count."""
    return slice(0 if protocol.scores_first_frame else 1, None)


def compare(sequence: CDTBSequence, trajectory: Trajectory, protocol: Protocol) -> Trace:
    """The scored frames of one sequence. Where the truth ends early, the target is absent."""
    written, (regions, confidence) = sequence.written_truth().xywh, trajectory
    truth = Regions(np.vstack([written, np.full((sequence.length() - len(written), 4), np.nan)]))
    if protocol.whole_pixels:
        size = sequence.image_size(sequence.main_camera)
        overlap = pixel_overlap(regions.xywh, truth.xywh, size, protocol.degenerate_overlap)
    else:
        overlap = exact_overlap(regions.xywh, truth.xywh)
    if not protocol.absence_is_prediction:
        confidence = np.where(regions.present, confidence, np.nan)
    return Trace(overlap, confidence, truth.present).select(scored_frames(protocol))


def summarise(traces: Mapping[str, Trace], tags: Mapping[str, Mask], protocol: Protocol) -> Scores:
    """Scores at the threshold that gives the best F.

    Args:
        traces: By sequence.
        tags: Masks over the scored frames of all those sequences in turn.
        protocol: The rules.
    """
    every = list(traces.values())
    pooled = long_term.pool(every)
    if protocol.thresholds:
        thresholds = long_term.sampled_thresholds(pooled.confidence, protocol.thresholds)
    else:
        thresholds = long_term.every_threshold(pooled.confidence)
    whole = long_term.mean_curve(every, thresholds)

    # Curves are stored at about a hundred thresholds, the best among them.
    kept = np.linspace(0, len(thresholds) - 1, _CURVE_POINTS).round().astype(int)
    kept = np.union1d(kept, [whole.best])
    best, threshold = int(np.searchsorted(kept, whole.best)), thresholds[whole.best]
    mean = Curve(*(values[kept] for values in whole))
    curves = {name: long_term.curve(trace, mean.thresholds) for name, trace in traces.items()}
    finite = _finite(mean.thresholds, pooled.confidence)

    overall = _point(mean, best) | {"threshold": float(finite[best])}
    sequences = {name: _point(curve, best) for name, curve in curves.items()}
    breakdowns = {}
    if protocol.further_measures:
        overall |= _further_measures(every, threshold)
        for name, trace in traces.items():
            sequences[name] |= _further_measures([trace], threshold)
        breakdowns = _by_tag(pooled, tags, threshold)
    return Scores(
        overall=overall,
        sequences=sequences,
        breakdowns=breakdowns,
        curves={"threshold": finite.tolist(), **_lists(mean)},
        sequence_curves={name: _lists(curve) for name, curve in curves.items()},
    )


def _further_measures(traces: list[Trace], threshold: float) -> Figures:
    pooled, unaided = long_term.pool(traces), list(map(long_term.without_redetection, traces))
    figures: Figures = {
        "Re0": float(long_term.mean_curve(unaided, np.array([threshold])).recall[0]),
        "success": long_term.success_rate(pooled, threshold),
    }
    if not pooled.visible.all():
        figures["TNR"] = long_term.true_negative_rate(pooled, threshold)
    return figures


def _by_tag(
    pooled: Trace, tags: Mapping[str, Mask], threshold: float
) -> dict[str, dict[str, Figures]]:
    """An attribute has its own best threshold; an absence is judged at the overall one."""
    attributes: dict[str, Figures] = {}
    absences: dict[str, Figures] = {}
    for name, mask in tags.items():
        is_absence = name.lower() in _ABSENCES
        trace = pooled.select(mask & ~pooled.visible if is_absence else mask)
        if not (frames := len(trace.visible)):
            continue
        if is_absence:
            absences[name] = {
                "TNR": long_term.true_negative_rate(trace, threshold),
                "frames": frames,
            }
        else:
            curve = long_term.curve(trace, long_term.every_threshold(trace.confidence))
            own = float(_finite(curve.thresholds[[curve.best]], trace.confidence)[0])
            attributes[name] = _point(curve, curve.best) | {"threshold": own, "frames": frames}
    return {kind: rows for kind, rows in [("attribute", attributes), ("absence", absences)] if rows}


def _point(curve: Curve, at: int) -> Figures:
    precision, recall, f_score = curve.precision[at], curve.recall[at], curve.f_score[at]
    return {"precision": float(precision), "recall": float(recall), "F": float(f_score)}


def _lists(curve: Curve) -> Curves:
    columns = {"precision": curve.precision, "recall": curve.recall, "F": curve.f_score}
    return {name: values.tolist() for name, values in columns.items()}


def _finite(thresholds: Floats, confidence: Floats) -> Floats:
    """JSON has no infinity, so each is replaced by a threshold that selects the same frames."""
    known = confidence[np.isfinite(confidence)]
    lowest, highest = (known.min(), known.max()) if len(known) else (0.0, 0.0)
    return np.nan_to_num(thresholds, posinf=np.nextafter(highest, np.inf), neginf=lowest)
