"""The detection benchmarks: AP and OSPA."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from devkit.datasets.jrdb.attributes import MAX_RANGE, MIN_AREA, is_scored
from devkit.evaluation.jrdb.comparison import Comparison, results_have_group
from devkit.evaluation.jrdb.protocols import Protocol
from devkit.evaluation.scores import Curves, Figures
from devkit.geometry.arrays import Floats, Mask
from devkit.metrics.average_precision import (
    Outcomes,
    claim,
    precision_curve,
    sampled_precision_curve,
)
from devkit.metrics.ospa import ospa
from devkit.metrics.pairs import Pairs

_OSPA_RANGE = 5
_OSPA_MIN_SCORE = 0.5


@dataclass(frozen=True)
class _Status:
    """Masks of the rows that take part in AP, and of those among them that count."""

    labels_present: Mask
    labels_counted: Mask
    results_present: Mask
    results_counted: Mask


@dataclass(frozen=True)
class DetectionSums:
    """What one sequence adds to the scores.

    Attributes:
        outcomes: For AP.
        cutoff_scores: The scores from which the official AP samples its cut-offs.
        ospa: (frames, 3).
        groups: `Outcomes` of each breakdown group.
    """

    outcomes: Outcomes
    cutoff_scores: Floats
    ospa: Floats
    groups: dict[tuple[str, str], Outcomes]

    @classmethod
    def join(cls, parts: Sequence["DetectionSums"]) -> "DetectionSums":
        """The sums of a sequence from those of its pieces."""
        return cls(
            Outcomes.join(part.outcomes for part in parts),
            np.concatenate([part.cutoff_scores for part in parts]),
            np.concatenate([part.ospa for part in parts]),
            {
                group: Outcomes.join(part.groups[group] for part in parts)
                for group in parts[0].groups
            },
        )


@dataclass(frozen=True)
class Detection:
    """Scores detections under a protocol. A match needs an IoU above the threshold."""

    protocol: Protocol
    threshold: float
    in_3d: bool

    headline = "AP"

    def measure(self, comparison: Comparison) -> DetectionSums:
        """Score one sequence."""
        return DetectionSums.join([self._measure(piece) for piece in comparison.pieces()])

    def _measure(self, comparison: Comparison) -> DetectionSums:
        status, shared = self._status(comparison), comparison.shared(self.protocol)
        score, iou = comparison.results.boxes.require("score"), comparison.iou(shared)
        pairs = iou.where((iou.similarity > self.threshold) & status.labels_present[iou.label])
        later = ~(status.labels_counted | self.protocol.labels_in_file_order)
        _, found_at, spare_at = claim(
            pairs, np.where(status.results_counted, score, -np.inf), later
        )
        covered = shared.similarity > self.threshold * comparison.results.extent[shared.result]
        spare_at[shared.result[covered & comparison.labels.dont_care[shared.label]]] = -np.inf

        cutoff_scores = np.empty(0)
        if self.protocol.sampled_cutoffs:
            by_score = pairs.with_similarity(score[pairs.result])
            partner, *_ = claim(by_score, np.where(status.results_present, score, -np.inf), later)
            taken = partner[status.labels_counted & (partner >= 0)]
            cutoff_scores = score[taken[status.results_counted[taken]]]
        groups = {
            group: Outcomes.of(found_at[labels], spare_at[results])
            for group, labels, results in comparison.members(status.labels_counted)
        }
        outcomes = Outcomes.of(found_at[status.labels_counted], spare_at)
        return DetectionSums(
            outcomes, cutoff_scores, self._ospa(comparison, shared, status), groups
        )

    def summarise(
        self, parts: Sequence[DetectionSums], *, alone: bool = False
    ) -> tuple[Figures, Curves]:
        """The figures and the precision curve of some sequences together."""
        outcomes = Outcomes.join(part.outcomes for part in parts)
        cutoff_scores = np.concatenate([part.cutoff_scores for part in parts])
        figures, curve = self._precision(
            outcomes, cutoff_scores if self.protocol.sampled_cutoffs else None
        )
        # As officially, a sequence weighs by its frames in 2D, and all weigh the same in 3D.
        weights = [1 if self.in_3d else len(part.ospa) for part in parts]
        means = np.average([part.ospa.mean(axis=0) for part in parts], axis=0, weights=weights)
        figures |= dict(
            zip(("OSPA", "OSPA_cardinality", "OSPA_localisation"), means.tolist(), strict=True)
        )
        figures["frames"] = sum(len(part.ospa) for part in parts)
        return figures, {"precision": curve.tolist()}

    def summarise_groups(self, parts: Sequence[DetectionSums]) -> dict[tuple[str, str], Figures]:
        """The figures of each breakdown group. False results without a group count in all."""
        everything, figures = Outcomes.join(part.outcomes for part in parts), {}
        for group in parts[0].groups:
            outcomes = Outcomes.join(part.groups[group] for part in parts)
            if not results_have_group(group, self.in_3d):
                outcomes = outcomes._replace(false=everything.false)
            figures[group], _ = self._precision(outcomes, None)
        return figures

    def _precision(
        self, outcomes: Outcomes, cutoff_scores: Floats | None
    ) -> tuple[Figures, Floats]:
        points = self.protocol.recall_points
        steps = 10 if points == 11 else points
        if cutoff_scores is None:
            curve = precision_curve(outcomes, steps)
        else:
            curve = sampled_precision_curve(outcomes, cutoff_scores, steps)
        labels, true, false = outcomes.labels, len(outcomes.true), len(outcomes.false)
        figures = {"AP": float(curve[-points:].mean()), "recall": true / max(1, labels)}
        return figures | {"TP": true, "FP": false, "FN": labels - true, "labels": labels}, curve

    def _status(self, comparison: Comparison) -> _Status:
        labels, results = comparison.labels, comparison.results
        if self.in_3d:
            present = (labels.attribute("num_points", 0) >= 0) & ~labels.placeholder
            within_limits = results.distance <= MAX_RANGE
            if not self.protocol.counts_placeholders:
                within_limits &= ~results.placeholder
        else:
            left_of_image = labels.boxes.require("xyxy")[:, 0] < 0
            present = ~(left_of_image & (labels.placeholder | self.protocol.flat_panorama))
            within_limits = results.extent >= MIN_AREA
        counted = present & is_scored(labels.boxes) & labels.pedestrian & ~labels.flagged
        return _Status(
            present,
            counted,
            results.pedestrian | ~within_limits,
            results.pedestrian & within_limits,
        )

    def _ospa(self, comparison: Comparison, shared: Pairs, status: _Status) -> Floats:
        protocol, score = self.protocol, comparison.results.boxes.require("score")
        labels, results = self._ospa_members(comparison, status)
        shared = shared.where(labels[shared.label] & results[shared.result])
        shared = comparison.shared_outside_ap(shared, protocol)
        pairs = comparison.iou(shared, score.clip(0) if protocol.ospa_weighs_scores else None)
        similarity = pairs.similarity
        if self.in_3d and protocol.enclosing_height:
            similarity = np.where(similarity > 1, 0, similarity)
        pairs = pairs.with_similarity(similarity.clip(0, 1)).among(labels, results)
        distances = ospa(pairs)
        has_labels, has_results = np.diff(pairs.starts[:2]) > 0
        if protocol.odd_empty_frames:
            distances[has_labels != has_results] = (1, 0, 0) if self.in_3d else (1, 1, 1)
        if protocol.odd_empty_frames and self.in_3d:
            distances[distances[:, 0] == 0] = 1
        if protocol.counts_placeholders:  # The worst of everything, where there is nothing else.
            real = ~comparison.labels.placeholder[labels]
            has_boxes = np.bincount(pairs.label_frame, real, pairs.frames) > 0
            distances[has_labels & has_results & ~has_boxes] = 1
        return distances

    def _ospa_members(self, comparison: Comparison, status: _Status) -> tuple[Mask, Mask]:
        labels, results = comparison.labels, comparison.results
        keeps_placeholders = self.protocol.counts_placeholders
        if self.protocol.ospa_counted_only:
            ours, theirs = status.labels_counted, status.results_counted
        elif self.in_3d:
            ours = (labels.distance < _OSPA_RANGE) & ~labels.placeholder
            theirs = (results.distance < _OSPA_RANGE) & (~results.placeholder | keeps_placeholders)
        else:
            ours, theirs = (~side.placeholder | keeps_placeholders for side in (labels, results))
        return ours, theirs & ((results.boxes.require("score") > _OSPA_MIN_SCORE) | self.in_3d)
