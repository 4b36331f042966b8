"""The tracking benchmark: CLEAR and Identity by centre distance, for each class and range."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from devkit.datasets.argoverse.labels import CATEGORIES
from devkit.errors import InputError
from devkit.evaluation.argoverse.comparison import (
    MAX_RANGE,
    Comparison,
    distance,
    heading_error,
    shape_error,
)
from devkit.evaluation.argoverse.logs import Source
from devkit.evaluation.argoverse.matching import match
from devkit.evaluation.argoverse.protocols import Protocol
from devkit.evaluation.scores import Figures, Scores
from devkit.geometry.arrays import Array, Floats, factorize, map_distinct, repeats
from devkit.geometry.boxes3d import Boxes3D
from devkit.geometry.overlap import near_pairs
from devkit.io.documents import blame
from devkit.metrics.clear import Clear
from devkit.metrics.identity import Identity
from devkit.metrics.pairs import Pairs, total
from devkit.metrics.tracks import Tracks

RANGES = 30.0, 50.0, MAX_RANGE
LEADERBOARD_CLASSES = "vehicle", "pedestrian"

_CLEAR_FIGURES = "MOTA", "recall", "precision", "TP", "FP", "FN", "IDSW", "Frag"
_TRACK_FIGURES = "MT", "PT", "ML", "MTR", "PTR", "MLR"


class _Log(NamedTuple):
    """The boxes that may be scored. Each has its `name` among all logs' tracks as an attribute."""

    labels: Boxes3D
    results: Boxes3D
    span: int
    frames: int


class _Sums(NamedTuple):
    clear: Clear
    identity: Identity
    errors: Floats  # Of heading and of shape, over the matches.


def score_tracks(comparisons: Sequence[Comparison], protocol: Protocol) -> Scores:
    """One run. The overall figures, and each log's, are those of vehicles within 100 m."""
    logs = {one.truth.name: prepared(one, protocol) for one in comparisons}
    found = set().union(*(log.results.require("category") for log in logs.values()))
    classes = [name for name in CATEGORIES if name in found or name in LEADERBOARD_CLASSES]
    groups = [_pooled(list(logs.values()))] if protocol.pools_ids else list(logs.values())
    by_class = {}
    for name in classes:
        by_group = [_measure(group, name, RANGES, protocol) for group in groups]
        for limit, parts in zip(RANGES, zip(*by_group, strict=True), strict=True):
            by_class[f"{name}, {limit:.0f} m"] = _figures(parts, protocol)
    return Scores(
        overall=by_class[f"vehicle, {MAX_RANGE:.0f} m"],
        sequences={
            name: _figures(_measure(log, "vehicle", [MAX_RANGE], protocol), protocol)
            for name, log in logs.items()
        },
        breakdowns={"class": by_class},
        curves={},
        sequence_curves={},
    )


def prepared(comparison: Comparison, protocol: Protocol) -> _Log:
    """The boxes of a log that may be scored, checked."""
    frames = comparison.frames
    if protocol.skips_omitted_frames:
        frames = np.setdiff1d(frames, comparison.omitted)
    labels = _tracked(comparison.labels, comparison.truth, protocol)
    if np.any(labels.require("track_id") < 0):
        raise InputError(f"{comparison.truth.place}: a label has no track id; give each one")
    labels = labels[np.isin(labels.require("frame"), frames) & ~_repeated(labels)]
    results = _tracked(comparison.results, comparison.run or comparison.truth, protocol)
    if len(untracked := results[results.require("track_id") < 0]):
        raise InputError(
            f"{comparison.place(untracked.require('frame')[0])}: a box has no track id; "
            "give each a track_label_uuid, or score detections with argoverse-det"
        )
    if len(twice := results[_repeated(results)]):
        name = twice.attributes.get("uuid", twice.require("track_id"))[0]
        raise InputError(
            f"{comparison.place(twice.require('frame')[0])}: id {name} occurs twice in one "
            "frame; each box needs its own"
        )
    return _Log(labels, results, int(comparison.frames.max(initial=0)) + 1, len(frames))


def _tracked(boxes: Boxes3D, source: Source, protocol: Protocol) -> Boxes3D:
    """Those in range and of some height. A table's ids hold within its log, a file's anywhere."""
    with blame(source.place):
        ids = boxes.require("track_id")
    name = boxes.attributes.get("uuid")
    if name is None:
        name = map_distinct(lambda number: f"{source.name}-{number}", ids, object)
    away = distance(boxes.center)
    boxes = boxes.with_attributes(name=name)
    return boxes[(boxes.size[:, 2] > 0) & (away > protocol.min_range) & (away < MAX_RANGE)]


def _repeated(boxes: Boxes3D) -> Array:
    _, classes = factorize(boxes.require("category"))
    return repeats(boxes.require("frame"), boxes.require("track_id"), classes)


def _pooled(logs: list[_Log]) -> _Log:
    """The logs as one, in which tracks are told apart by name alone."""
    firsts = np.cumsum([0, *(log.span for log in logs)])

    def joined(tables: list[Boxes3D]) -> Boxes3D:
        boxes = Boxes3D.concatenate(tables)
        shifts = np.repeat(firsts[:-1], list(map(len, tables)))
        _, track_id = factorize(boxes.attributes["name"])
        return boxes.replace(frame=boxes.require("frame") + shifts, track_id=track_id)

    labels, results = joined([log.labels for log in logs]), joined([log.results for log in logs])
    return _Log(labels, results, int(firsts[-1]), sum(log.frames for log in logs))


def _measure(log: _Log, category: str, ranges: Sequence[float], protocol: Protocol) -> list[_Sums]:
    """One class, within each range."""
    labels, results = (boxes[boxes.require("category") == category] for boxes in log[:2])
    pairs, measured = close_pairs(labels, results, log.span, protocol.match_distance), []
    for limit in ranges:
        ours, theirs = distance(labels.center) < limit, distance(results.center) < limit
        ids = labels.require("track_id")[ours], results.require("track_id")[theirs]
        tracks = Tracks.of(pairs.among(ours, theirs), *ids)
        events, matched = match(tracks, protocol.trades_matches)
        rows, columns = np.flatnonzero(ours)[matched.label], np.flatnonzero(theirs)[matched.result]
        turn = heading_error(labels.yaw[rows], results.yaw[columns])
        turn = turn if protocol.tells_front_from_back else np.minimum(turn, np.pi - turn)
        shape = shape_error(labels.size[rows], results.size[columns], enclosing=False)
        clear = _with_exactly_four_fifths(Clear.of(tracks, events), tracks, matched)
        errors = np.array([turn.sum(), shape.sum()])
        measured.append(_Sums(clear._replace(frames=log.frames), Identity.of(tracks, 0), errors))
    return measured


def close_pairs(labels: Boxes3D, results: Boxes3D, frames: int, metres: float) -> Pairs:
    """The pairs whose centres are less than `metres` apart, with that distance."""
    reach = (metres, metres, 0)
    rows, columns = near_pairs(labels.replace(size=reach), results.replace(size=reach))
    apart = distance(labels.center[rows] - results.center[columns])
    pairs = Pairs(frames, labels.require("frame"), results.require("frame"), rows, columns, apart)
    return pairs.where(apart < metres)


def _with_exactly_four_fifths(clear: Clear, tracks: Tracks, matched: Pairs) -> Clear:
    """Argoverse counts a track that is matched in just 80% of its frames as mostly tracked."""
    lengths = tracks.labels.lengths
    hits = np.bincount(tracks.labels.track[matched.label], minlength=len(lengths))
    more = int(np.sum(5 * hits == 4 * lengths))
    return clear._replace(
        mostly_tracked=clear.mostly_tracked + more, partly_tracked=clear.partly_tracked - more
    )


def _figures(parts: Sequence[_Sums], protocol: Protocol) -> Figures:
    """Without a match, each error is the worst that a match could have."""
    clears, identities, errors = zip(*parts, strict=True)
    clear, identity = total(clears), total(identities)
    apart, turn, shape = (
        np.array([clear.closeness, *np.sum(errors, axis=0)]) / clear.true
        if clear.true
        else (protocol.match_distance, np.pi / (1 if protocol.tells_front_from_back else 2), 1)
    )
    figures = clear.figures()
    return {
        **{name: figures[name] for name in (*_CLEAR_FIGURES, *_TRACK_FIGURES)},
        "MOTP": float(apart),
        "MOTP_O": float(np.degrees(turn)),
        "MOTP_I": float(shape),
        **identity.figures(),
        "labels": identity.labels,
        "results": identity.results,
        "label_tracks": clear.mostly_tracked + clear.partly_tracked + clear.mostly_lost,
        "frames": clear.frames,
    }
