"""HOTA (Luiten et al., 2021): detection and association, over 19 similarity thresholds."""

from typing import NamedTuple

import numpy as np

from devkit.geometry.arrays import Array, Floats, ratio
from devkit.metrics.assignment import best_matching
from devkit.metrics.pairs import EPSILON
from devkit.metrics.tracks import Tracks

ALPHAS = np.arange(0.05, 0.99, 0.05)


class Hota(NamedTuple):
    """Sums over true positives, (19,) each, and two counts. All add up over sequences."""

    true: Floats
    similarity: Floats
    association: Floats
    association_recall: Floats
    association_precision: Floats
    labels: int
    results: int

    @classmethod
    def of(cls, tracks: Tracks) -> "Hota":
        """The sums of one sequence."""
        pairs, (label, result, link) = tracks.pairs, tracks.links
        ours, theirs = tracks.labels.lengths[label], tracks.results.lengths[result]

        # Each frame is matched once, favouring the tracks that go together over the sequence.
        rivalry = np.bincount(pairs.label, pairs.similarity)[pairs.label] - pairs.similarity
        rivalry += np.bincount(pairs.result, pairs.similarity)[pairs.result]
        share = ratio(pairs.similarity, np.where(rivalry > EPSILON, rivalry, 0))
        together = np.bincount(link, share, len(label))
        alignment = ratio(together, ours + theirs - together)
        chosen = best_matching(pairs.with_similarity(alignment[link] * pairs.similarity))

        similarity, width = pairs.similarity[chosen], len(ALPHAS) + 1
        passed = np.searchsorted(ALPHAS - EPSILON, similarity, side="right")
        used = np.bincount(link[chosen], minlength=len(label)) > 0
        cells = (used.cumsum() - 1)[link[chosen]] * width + passed
        true = _at_least(np.bincount(cells, minlength=used.sum() * width).reshape(-1, width))
        ours, theirs = ours[used, np.newaxis], theirs[used, np.newaxis]
        return cls(
            true.sum(axis=0),
            _at_least(np.bincount(passed, similarity, width)),
            (true * true / (ours + theirs - true)).sum(axis=0),
            (true * true / ours).sum(axis=0),
            (true * true / theirs).sum(axis=0),
            len(pairs.label_frame),
            len(pairs.result_frame),
        )

    def curves(self) -> dict[str, Floats]:
        """Each ratio at each of `ALPHAS`."""
        detection = ratio(self.true, self.labels + self.results - self.true)
        association, recall = ratio(self.association, self.true), ratio(self.true, self.labels)
        return {
            "HOTA": np.sqrt(detection * association),
            "DetA": detection,
            "AssA": association,
            "LocA": np.where(self.true > 0, ratio(self.similarity, self.true), 1),
            "DetRe": recall,
            "DetPr": ratio(self.true, self.results),
            "AssRe": ratio(self.association_recall, self.true),
            "AssPr": ratio(self.association_precision, self.true),
            "RHOTA": np.sqrt(recall * association),
        }

    def figures(self) -> dict[str, float]:
        """The mean of each curve, and the values at the lowest threshold."""
        curves = self.curves()
        hota, localisation = float(curves["HOTA"][0]), float(curves["LocA"][0])
        lowest = {"HOTA(0)": hota, "LocA(0)": localisation, "HOTALocA(0)": hota * localisation}
        return {name: float(curve.mean()) for name, curve in curves.items()} | lowest


def _at_least(by_passed: Array) -> Floats:
    """From sums by how many thresholds were passed, (..., 20), to sums at each, (..., 19)."""
    return by_passed[..., :0:-1].cumsum(axis=-1, dtype=float)[..., ::-1]
