import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import linear_sum_assignment

from devkit.metrics import clear
from devkit.metrics.assignment import best_matching
from devkit.metrics.average_precision import (
    Outcomes,
    claim,
    precision_curve,
    sampled_precision_curve,
)
from devkit.metrics.hota import Hota
from devkit.metrics.identity import Identity
from devkit.metrics.ospa import ospa, ospa2
from devkit.metrics.pairs import Pairs
from devkit.metrics.tracks import Tracks


def as_pairs(matrices):
    sizes = np.array([matrix.shape for matrix in matrices])
    entries = [
        (row + start[0], column + start[1], matrix[row, column])
        for matrix, start in zip(matrices, sizes.cumsum(axis=0) - sizes, strict=True)
        for row, column in np.argwhere(matrix)
    ]
    label, result, similarity = np.array(entries).reshape(-1, 3).T.copy()
    frames = (np.repeat(np.arange(len(sizes)), counts) for counts in sizes.T)
    return Pairs(len(sizes), *frames, label.astype(int), result.astype(int), similarity)


def sparse(rng, shape, levels=None):
    """Similarities, with many exact ties if they have only a few levels."""
    values = rng.random(shape) if levels is None else rng.integers(1, levels + 1, shape) / levels
    return values * (rng.random(shape) < rng.random() ** 2)


def random_tracks(rng):
    ids = [[rng.permutation(n)[: rng.integers(n + 1)] for _ in range(60)] for n in (8, 11)]
    matrices = []
    for ours, theirs in zip(*ids, strict=True):
        is_partner = (ours[:, None] == theirs + len(matrices) // 25) & (rng.random() < 0.9)
        shape = is_partner.shape
        matrices.append(np.where(is_partner, rng.uniform(0.4, 1, shape), 0.8 * sparse(rng, shape)))
    return (
        Tracks.of(as_pairs(matrices), *(np.concatenate(side) * 10**13 for side in ids)),
        ids,
        matrices,
    )


@pytest.mark.parametrize("kind", ["distinct", "ties", "negative"])
def test_matching_is_scipys_even_in_a_tie(rng, kind):
    for _ in range(300):
        matrix = sparse(rng, rng.integers(0, 9, 2), levels=2 if kind == "ties" else None)
        matrix *= np.where(rng.random(matrix.shape) < 0.3 * (kind == "negative"), -1, 1)
        pairs = as_pairs([matrix])
        matched = pairs.where(best_matching(pairs))
        expected = [
            pair for pair in zip(*linear_sum_assignment(-matrix), strict=True) if matrix[pair]
        ]
        assert list(zip(matched.label, matched.result, strict=True)) == expected


@pytest.mark.numpy2
def test_tracking_metrics_agree_with_trackeval(rng):
    metrics = pytest.importorskip("trackeval", reason="needs trackeval").metrics
    tracks, (ours, theirs), matrices = random_tracks(rng)
    data = {"gt_ids": ours, "tracker_ids": theirs, "similarity_scores": matrices}
    data |= {"num_timesteps": 60, "num_gt_ids": 8, "num_tracker_ids": 11}
    data |= {"num_gt_dets": sum(map(len, ours)), "num_tracker_dets": sum(map(len, theirs))}

    expected = metrics.HOTA().eval_sequence(data)
    for name, curve in Hota.of(tracks).curves().items():
        assert_allclose(
            curve, expected["OWTA" if name == "RHOTA" else name], atol=1e-12, err_msg=name
        )
    expected = metrics.CLEAR().eval_sequence(data) | metrics.Identity().eval_sequence(data)
    expected |= {"recall": expected["CLR_Re"], "precision": expected["CLR_Pr"]}
    sums = clear.Clear.of(tracks, clear.match(tracks, 0.5, skip_empty_frames=True))
    assert sums.switches > 0
    for name, value in (sums.figures() | Identity.of(tracks, 0.5).figures()).items():
        assert value == pytest.approx(expected.get(name, expected.get(f"CLR_{name}"))), name


def dense_ospa(distance):
    most = max(*distance.shape, 1)
    parts = np.ptp(distance.shape) / most, distance[linear_sum_assignment(distance)].sum() / most
    return [sum(parts), *parts]


def test_ospa_is_its_definition(rng):
    matrices = [sparse(rng, rng.integers(0, 6, 2)) for _ in range(100)]
    assert_allclose(ospa(as_pairs(matrices)), [dense_ospa(1 - m) for m in matrices], atol=1e-12)


@pytest.mark.parametrize("over_span", [False, True])
def test_ospa2_is_its_definition(rng, over_span):
    tracks, (ours, theirs), matrices = random_tracks(rng)
    distance = np.empty((8, 11))
    for one, other in np.ndindex(distance.shape):
        frames = [t for t in range(60) if one in ours[t] or other in theirs[t]]
        total = sum(1 - matrices[t][ours[t] == one][:, theirs[t] == other].sum() for t in frames)
        distance[one, other] = total / (np.ptp(frames) + 1 if over_span else len(frames))
    assert_allclose(ospa2(tracks, over_span=over_span), dense_ospa(distance), atol=1e-12)


def test_one_pass_equals_matching_afresh_at_every_cutoff(rng):
    for _ in range(60):
        matrix, later = sparse(rng, (7, 9), levels=4), rng.random(7) < 0.3
        score = rng.integers(0, 5, 9) / 5
        _, found_at, spare_at = claim(as_pairs([matrix]), score, later)
        for cutoff in np.unique(score):
            free, found = score >= cutoff, np.zeros(7, bool)
            for label in np.argsort(later, kind="stable"):
                offers = matrix[label] * free
                found[label] = offers.any()
                free[offers.argmax()] &= not offers.any()
            assert (found_at >= cutoff).tolist() == found.tolist()
            assert (spare_at >= cutoff).tolist() == free.tolist()


def test_precision_curves_on_paper():
    outcomes = Outcomes(4, np.array([0.5, 0.7, 0.9]), np.array([0.1, 0.6, 0.8]))
    assert_allclose(precision_curve(outcomes, 4), [1, 1, 2 / 3, 3 / 5, 0])
    perfect = Outcomes(10, np.linspace(0.1, 1, 10), np.empty(0))
    assert precision_curve(perfect, 40).min() == 1
    assert sampled_precision_curve(perfect, perfect.true, 40)[1:].mean() == 0.225
