"""The tracking benchmarks: HOTA, CLEAR, Identity and OSPA(2)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from devkit.datasets.jrdb.attributes import FULLY_OCCLUDED, MAX_RANGE
from devkit.evaluation.jrdb.comparison import Comparison, Objects, results_have_group
from devkit.evaluation.jrdb.protocols import Protocol
from devkit.evaluation.scores import Curves, Figures
from devkit.geometry.arrays import Floats, Mask
from devkit.metrics import clear
from devkit.metrics.assignment import best_matching
from devkit.metrics.clear import Clear
from devkit.metrics.hota import Hota
from devkit.metrics.identity import Identity
from devkit.metrics.ospa import ospa2
from devkit.metrics.pairs import EPSILON, Pairs, total
from devkit.metrics.tracks import Tracks


def tracked(objects: Objects) -> Mask:
    """Pedestrians with an id."""
    return np.asarray(objects.pedestrian & (objects.boxes.require("track_id") >= 0))


def visible(labels: Objects) -> Mask:
    """Neither fully occluded, truncated nor flagged. Results always are."""
    in_sight = labels.attribute("occlusion", 0) < FULLY_OCCLUDED
    return np.asarray(in_sight & (labels.attribute("truncation", 0) < 1) & ~labels.flagged)


@dataclass(frozen=True)
class TrackingSums:
    """What one sequence adds to the scores."""

    hota: Hota
    clear: Clear
    identity: Identity
    ospa2: Floats
    counts: dict[str, int]
    groups: dict[tuple[str, str], Clear]


@dataclass(frozen=True)
class Tracking:
    """Scores tracks under a protocol. A match needs an IoU of at least the threshold."""

    protocol: Protocol
    threshold: float
    in_3d: bool

    headline = "HOTA"

    def measure(self, comparison: Comparison) -> TrackingSums:
        """Score one sequence."""
        protocol = self.protocol
        pairs = comparison.iou(comparison.shared_outside_ap(comparison.shared(protocol), protocol))
        labels, results = self.counted(comparison, pairs)
        tracks = Tracks.of(
            pairs.among(labels, results),
            comparison.labels.boxes.require("track_id")[labels],
            comparison.results.boxes.require("track_id")[results],
        )
        events = clear.match(tracks, self.threshold, skip_empty_frames=protocol.skips_empty_frames)
        sums = Clear.of(tracks, events)
        similarity, switched, _, false = events
        label_place, result_place = labels.cumsum() - 1, results.cumsum() - 1
        groups = {}
        for group, ours, theirs in comparison.members(labels):
            rows, columns = label_place[ours], result_place[theirs[results[theirs]]]
            groups[group] = Clear.of_rows(similarity[rows], switched[rows], false[columns])
        counts = {
            "labels": len(similarity),
            "results": len(false),
            "label_tracks": len(tracks.labels.lengths),
            "result_tracks": len(tracks.results.lengths),
            "frames": comparison.frames,
        }
        return TrackingSums(
            Hota.of(tracks),
            sums if len(similarity) and len(false) else sums._replace(frames=0),  # As in TrackEval.
            Identity.of(tracks, 0.5 if protocol.identity_at_half else self.threshold),
            ospa2(tracks, over_span=protocol.ospa2_over_span),
            counts,
            groups,
        )

    def summarise(
        self, parts: Sequence[TrackingSums], *, alone: bool = False
    ) -> tuple[Figures, Curves]:
        """The figures and HOTA's curves of some sequences together, or of one `alone`."""
        hota, sums = total(part.hota for part in parts), total(part.clear for part in parts)
        figures = self._clear_figures(sums)
        if alone and not sums.frames:  # TrackEval's figures for a sequence with an empty side.
            figures |= dict.fromkeys(["MOTA", "MODA", "sMOTA", "MOTAL", "FP_per_frame"], 0.0)
            figures["MLR"] = 1.0
        distances = np.mean([part.ospa2 for part in parts], axis=0).tolist()
        return {
            **hota.figures(),
            **figures,
            **total(part.identity for part in parts).figures(),
            **dict(
                zip(("OSPA2", "OSPA2_cardinality", "OSPA2_localisation"), distances, strict=True)
            ),
            **{name: sum(part.counts[name] for part in parts) for name in parts[0].counts},
        }, {name: curve.tolist() for name, curve in hota.curves().items()}

    def summarise_groups(self, parts: Sequence[TrackingSums]) -> dict[tuple[str, str], Figures]:
        """The figures of each breakdown group; those of false results only where they have one."""
        groups = {}
        for group in parts[0].groups:
            figures = self._clear_figures(sums := total(part.groups[group] for part in parts))
            names = ["recall", "MOTP", "TP", "FN", "IDSW"]
            names += ["FP", "MOTA"] if results_have_group(group, self.in_3d) else []
            groups[group] = {name: figures[name] for name in names} | {
                "labels": sums.true + sums.missed
            }
        return groups

    def _clear_figures(self, sums: Clear) -> Figures:
        if self.protocol.motp_is_distance:
            sums = sums._replace(closeness=sums.true - sums.closeness)
        return sums.figures()

    def counted(self, comparison: Comparison, pairs: Pairs) -> tuple[Mask, Mask]:
        """The labels and results that are scored. A result goes the way of the label it is on."""
        labels, results = tracked(comparison.labels), tracked(comparison.results)
        hidden = ~visible(comparison.labels)
        limit = MAX_RANGE if self.in_3d and not self.protocol.unlimited_range else np.inf
        far, stray = comparison.labels.distance > limit, comparison.results.distance > limit
        excusing = far | (hidden & (not self.protocol.punishes_hidden))
        counted = labels & ~hidden & ~far
        if excusing.any() or stray.any():
            close = pairs.similarity >= self.threshold - EPSILON
            pairs = pairs.where(close & labels[pairs.label] & results[pairs.result])
            matched = pairs.where(best_matching(pairs))
            stray[matched.result] = excusing[matched.label] | (
                stray[matched.result] & ~counted[matched.label]
            )
        return counted, results & ~stray
