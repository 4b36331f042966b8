"""The Identity metrics: IDF1, with each labelled track given one result track for good."""

from typing import NamedTuple

import numpy as np

from devkit.metrics.assignment import best_matching
from devkit.metrics.tracks import Tracks


class Identity(NamedTuple):
    """Counts that add up over sequences."""

    true: int
    labels: int
    results: int

    @classmethod
    def of(cls, tracks: Tracks, threshold: float) -> "Identity":
        """Two boxes agree at a similarity of at least `threshold`."""
        label, result, link = tracks.links
        agreed = np.bincount(link, tracks.pairs.similarity >= threshold, len(label))
        pairs = tracks.as_one_frame(label, result, agreed.astype(float)).where(agreed > 0)
        true = int(pairs.similarity[best_matching(pairs)].sum())
        return cls(true, len(tracks.labels.track), len(tracks.results.track))

    def figures(self) -> dict[str, float]:
        """The ratios and counts under their usual names."""
        return {
            "IDF1": self.true / max(1, (self.labels + self.results) / 2),
            "IDR": self.true / max(1, self.labels),
            "IDP": self.true / max(1, self.results),
            "IDTP": self.true,
            "IDFN": self.labels - self.true,
            "IDFP": self.results - self.true,
        }
