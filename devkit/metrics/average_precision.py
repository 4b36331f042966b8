"""Average precision, with the matching rule of KITTI and JRDB."""

import bisect
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from devkit._compiled import compiled
from devkit.geometry.arrays import Floats, Ints, Mask, ratio
from devkit.metrics.pairs import Pairs


class Claims(NamedTuple):
    """How results are shared out, at every score cut-off at once.

    Attributes:
        partner: (N,) the result that each label holds when all take part, or −1.
        found_at: (N,) the highest cut-off at which each label holds one, or −∞.
        spare_at: (M,) the highest cut-off at which each result is left over, or −∞.
    """

    partner: Ints
    found_at: Floats
    spare_at: Floats


def claim(pairs: Pairs, score: Floats, later: Mask) -> Claims:
    """Let the labels choose in turn, each the most similar free result; the first wins a tie.

    The reference code starts afresh at each cut-off. Letting results enter by falling score, each
    displacing a worse choice down the line, gives the same at all cut-offs in one pass.

    Args:
        pairs: The pairs that may match.
        score: (M,) confidence of each result. One of −∞ takes no part.
        later: (N,) labels that choose after the others.
    """
    order = np.argsort(2 * pairs.result + later[pairs.label], kind="stable")
    starts = np.concatenate([[0], np.bincount(pairs.result, minlength=len(score)).cumsum()])
    entering = np.flatnonzero((starts[1:] > starts[:-1]) & (score > -np.inf))
    entering = entering[np.argsort(-score[entering])]
    labels = len(pairs.label_frame)
    claims = Claims(np.full(labels, -1), np.full(labels, -np.inf), np.array(score))
    claims.spare_at[entering] = -np.inf
    _cascade(
        entering, np.array(score), starts, pairs.label[order], pairs.similarity[order], *claims
    )
    return claims


@compiled
def _cascade(
    entering: Ints,
    score: Floats,
    starts: Ints,
    label: Ints,
    similarity: Floats,
    partner: Ints,
    found_at: Floats,
    spare_at: Floats,
) -> None:
    held = np.full(len(partner), -np.inf)
    for newcomer in entering:
        free, pair = newcomer, starts[newcomer]
        while free >= 0 and pair < starts[free + 1]:
            chooser, offer = label[pair], similarity[pair]
            if offer > held[chooser] or (offer == held[chooser] and free < partner[chooser]):
                held[chooser], partner[chooser], free = offer, free, partner[chooser]
                if free < 0:
                    found_at[chooser] = score[newcomer]
                pair = starts[free]
            else:
                pair += 1
        if free >= 0:
            spare_at[free] = score[newcomer]


class Outcomes(NamedTuple):
    """All that average precision needs; those of several sequences can be joined.

    Attributes:
        labels: How many labels count.
        true: Sorted cut-offs, one for each true positive that appears there.
        false: The same for false positives.
    """

    labels: int
    true: Floats
    false: Floats

    @classmethod
    def of(cls, found_at: Floats, spare_at: Floats) -> "Outcomes":
        """From the `Claims` of the labels and results that count."""
        true, false = (np.sort(scores[scores > -np.inf]) for scores in (found_at, spare_at))
        return cls(len(found_at), true, false)

    @classmethod
    def join(cls, parts: Iterable["Outcomes"]) -> "Outcomes":
        """As if the sequences were one."""
        labels, true, false = zip(*parts, strict=True)
        return cls(sum(labels), np.sort(np.concatenate(true)), np.sort(np.concatenate(false)))

    def best_precision(self, cutoffs: Floats) -> Floats:
        """For each of some falling cut-offs, the best precision at it or any later one."""
        rising = cutoffs[::-1]
        true, false = (len(scores) - np.searchsorted(scores, rising) for scores in self[1:])
        return np.maximum.accumulate(ratio(true, true + false))[::-1]


def precision_curve(outcomes: Outcomes, steps: int) -> Floats:
    """(steps + 1,) the best precision at a recall of at least 0, 1/steps, ..., 1."""
    best = np.append(outcomes.best_precision(outcomes.true[::-1]), 0)
    needed = -(-np.arange(steps + 1) * outcomes.labels // steps)
    return np.asarray(best[(needed - 1).clip(0, len(best) - 1)])


def sampled_precision_curve(outcomes: Outcomes, scores: Floats, steps: int) -> Floats:
    """KITTI's version: precision at up to `steps + 1` cut-offs picked from `scores`.

    Each cut-off is credited with 1/steps of recall, whatever it really adds.
    """
    falling, cutoffs = np.sort(scores)[::-1], list[float]()
    rank, target = 1, 0.0

    def is_nearest(rank: int) -> bool:
        return (rank + 1) / outcomes.labels - target >= target - rank / outcomes.labels

    while rank <= len(falling) and len(cutoffs) <= steps:
        rank = bisect.bisect_left(range(len(falling)), True, lo=rank, key=is_nearest)
        cutoffs.append(falling[rank - 1])
        rank, target = rank + 1, target + 1 / steps
    return np.pad(outcomes.best_precision(np.array(cutoffs)), (0, steps + 1 - len(cutoffs)))
