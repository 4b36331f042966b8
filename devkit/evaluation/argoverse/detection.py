"""The detection benchmark: AP by centre distance, the true positives' errors, and CDS."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from devkit.errors import InputError
from devkit.evaluation.argoverse.comparison import (
    MAX_RANGE,
    Comparison,
    distance,
    heading_error,
    shape_error,
)
from devkit.evaluation.argoverse.protocols import Protocol
from devkit.evaluation.scores import Curves, Figures, Scores
from devkit.geometry.arrays import Floats, Mask, repeats
from devkit.geometry.boxes3d import Boxes3D
from devkit.io.documents import blame
from devkit.maps.city import CityMap
from devkit.metrics.forecasting import top_guesses

CLASSES = "vehicle", "pedestrian", "bus"
THRESHOLDS = 0.5, 1.0, 2.0, 4.0
MOST_DETECTIONS = 500  # Of one class in one sweep.

_ERROR_THRESHOLD = 2.0
_WORST_ERRORS = {"ATE": _ERROR_THRESHOLD, "ASE": 1.0, "AOE": np.pi}
_RECALLS = np.linspace(0, 1, 101)
_FRAME_SPACING = 10 * MAX_RANGE


class Claims(NamedTuple):
    """The detections of one class. Each claims its nearest label; the first by score gets it.

    Attributes:
        labels: How many there are.
        score: (M,) of each detection.
        errors: (M, 3) of position, size and heading; infinite for one that got no label.
    """

    labels: int
    score: Floats
    errors: Floats


def claim(comparison: Comparison, maps: Mapping[str, CityMap] | None) -> dict[str, Claims]:
    """One log, by class. With maps, only boxes in the region of interest take part."""
    labels, results = comparison.labels, comparison.results
    if results.score is None:
        if comparison.run and not comparison.run.folder:
            with blame(comparison.run.place):
                results.require("score")
        results = results.replace(score=1.0)
    labels, results = (boxes[distance(boxes.center) < MAX_RANGE] for boxes in (labels, results))
    if maps is not None:
        labels, results = (boxes[_in_roi(boxes, comparison, maps)] for boxes in (labels, results))
    return {
        name: _claim(*(boxes[boxes.require("category") == name] for boxes in (labels, results)))
        for name in CLASSES
    }


def score_detections(claims: Mapping[str, dict[str, Claims]], protocol: Protocol) -> Scores:
    """One run, from each log's claims. The overall figures are means over the classes."""
    alone = {name: _summarise([log], protocol) for name, log in claims.items()}
    overall, by_class, curves = _summarise(list(claims.values()), protocol)
    return Scores(
        overall=overall,
        sequences={name: figures for name, (figures, _, _) in alone.items()},
        breakdowns={"class": by_class},
        curves=curves,
        sequence_curves={name: curves for name, (_, _, curves) in alone.items()},
    )


def _in_roi(boxes: Boxes3D, comparison: Comparison, maps: Mapping[str, CityMap]) -> Mask:
    """(N,) True where a top corner is in the region of interest."""
    if not (log := comparison.truth.folder):
        raise InputError(
            "the region of interest needs poses, which tables do not have; "
            "give the truth as a download, or score without maps"
        )
    frames, firsts = np.unique(boxes.require("frame"), return_index=True)
    corners = boxes.corners[:, 4:]
    for frame, some in zip(frames, np.split(corners, firsts[1:]), strict=False):
        some[:] = log.pose(log.frame_times[frame]).apply(some)
    return np.asarray(maps[log.city()].in_roi(corners).any(axis=1))


def _claim(labels: Boxes3D, results: Boxes3D) -> Claims:
    from scipy.spatial import KDTree

    labels = labels[~repeats(labels.require("frame"), *labels.center.T)]
    results = results[top_guesses(results.require("frame"), results.score, MOST_DETECTIONS)]
    ours, theirs = (  # A fourth axis holds the frames far apart.
        np.column_stack([boxes.center, boxes.require("frame") * _FRAME_SPACING])
        for boxes in (labels, results)
    )
    apart, nearest = KDTree(ours).query(theirs, distance_upper_bound=2 * MAX_RANGE)
    rows, columns = np.unique(nearest, return_index=True)
    rows, columns = rows[rows < len(labels)], columns[rows < len(labels)]
    errors = np.full((len(results), 3), np.inf)
    errors[columns, 0] = np.asarray(apart)[columns]
    errors[columns, 1] = shape_error(labels.size[rows], results.size[columns], enclosing=True)
    errors[columns, 2] = heading_error(labels.yaw[rows], results.yaw[columns])
    return Claims(len(labels), results.require("score"), errors)


def _summarise(
    logs: Sequence[dict[str, Claims]], protocol: Protocol
) -> tuple[Figures, dict[str, Figures], Curves]:
    """The mean figures, those of each class, and each class's precision at 101 recalls."""
    by_class, curves = {}, {}
    for name in CLASSES:
        labels, scores, errors = zip(*(log[name] for log in logs), strict=True)
        ranked = np.concatenate(errors)[np.argsort(-np.concatenate(scores), kind="stable")]
        precisions = [_precision(ranked[:, 0] < metres, sum(labels)) for metres in THRESHOLDS]
        for metres, precision in zip(THRESHOLDS, precisions, strict=True):
            curves[f"{name}, {metres:g} m"] = precision.tolist()
        figures = _figures(float(np.mean(precisions)), ranked[ranked[:, 0] < _ERROR_THRESHOLD])
        figures |= {} if len(ranked) else {"AOE": protocol.undetected_aoe}
        by_class[name] = figures | {"labels": sum(labels), "results": len(ranked)}
    counted = [
        one for one in by_class.values() if one["labels"] or protocol.averages_absent_classes
    ]
    counted = counted or list(by_class.values())
    overall: Figures = {name: float(np.mean([one[name] for one in counted])) for name in figures}
    totals = {name: sum(one[name] for one in by_class.values()) for name in ("labels", "results")}
    return overall | totals, by_class, curves


def _precision(is_true: Mask, labels: int) -> Floats:
    """The best precision from each rank on, interpolated at 101 recalls; 0 beyond the last."""
    if not is_true.any():
        return np.zeros_like(_RECALLS)
    true = is_true.cumsum()
    envelope = np.maximum.accumulate((true / np.arange(1, len(true) + 1))[::-1])[::-1]
    return np.asarray(np.interp(_RECALLS, true / labels, envelope, right=0))


def _figures(average_precision: float, errors: Floats) -> Figures:
    worst = np.array(list(_WORST_ERRORS.values()))
    mean = errors.mean(axis=0) if len(errors) else worst
    return {
        "AP": average_precision,
        **dict(zip(_WORST_ERRORS, mean.tolist(), strict=True)),
        "CDS": average_precision * float(np.mean(1 - mean / worst)),
    }
