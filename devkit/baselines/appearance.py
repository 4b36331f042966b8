"""Telling people apart by their looks.

An embedding is a row of any length; a row of zeros means that nothing is known. Cosines differ
from one kind of embedding to the next, so they are compared as a *likeness*, on which two people
score 0 on average and two sightings of one person score 1.
"""

from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from devkit._compiled import compiled
from devkit.errors import InputError
from devkit.geometry.arrays import Floats, Image, Ints, Mask
from devkit.geometry.boxes2d import Boxes2D

_BANDS, _LEVELS = 3, 4
_DOWN, _ACROSS = np.linspace(0.12, 0.93, 8 * _BANDS), np.linspace(0.3, 0.7, 6)
_SHARES = (1 - np.abs(np.linspace(0, _LEVELS - 1, 256)[:, None] - np.arange(_LEVELS))).clip(0)
"""(256, levels) how a channel's value is shared between its two nearest levels."""

COLOR_LENGTH = _BANDS * _LEVELS**3
_MEMORY = 20  # Sightings.

_Cosine = TypeVar("_Cosine", float, Floats)


def color_descriptors(image: Image, boxes: Boxes2D) -> Floats:
    """(N, 192) float32 embeddings: colour histograms of three bands down the middle of each box.

    They hold the roots of the shares, so that their cosine is Bhattacharyya's coefficient.
    """
    (height, width, _), (left, top, across, down) = image.shape, boxes.xywh.T[..., None]
    rows, columns = (np.floor(x).astype(int) for x in (top + down * _DOWN, left + across * _ACROSS))
    columns = columns % width if boxes.wrap_width else columns.clip(0, width - 1)
    pixels = image[rows.clip(0, height - 1)[:, :, None], columns[:, None]]
    bands = pixels.reshape(-1, len(_DOWN) * len(_ACROSS) // _BANDS, 3)
    red, green, blue = _SHARES[np.moveaxis(bands, -1, 0)]
    counts = np.einsum("bpr,bpg->brgp", red, green) @ blue[:, None]
    return unit_vectors(np.sqrt(counts).reshape(len(boxes), COLOR_LENGTH), len(boxes))


def unit_vectors(embeddings: ArrayLike, boxes: int) -> Floats:
    """(boxes, D) float32 rows of length 1, or 0 where nothing is known."""
    given = np.asarray(embeddings)
    if given.shape == (0,):
        given = given.reshape(0, 0)
    if given.ndim != 2 or len(given) != boxes or given.dtype.kind not in "biuf":
        raise InputError(
            f"{boxes:,} boxes need embeddings of shape ({boxes}, D), not {given.dtype} of shape "
            f"{given.shape}; give a row of numbers for each box"
        )
    vectors = given.astype(np.float32, order="C")
    if (row := _normalise(vectors)) >= 0:
        raise InputError(f"embedding {row} is not finite; write zeros where it is unknown")
    return vectors


@compiled
def likeness(cosine: _Cosine, same: float, different: float) -> _Cosine:
    """Cosines on the scale where the usual ones of one person and of two are 1 and 0."""
    return (cosine - different) / max(same - different, 1e-3)


class Gallery:
    """The recent looks of a tracker's tracks. It learns the scale of likeness from its matches."""

    def __init__(self) -> None:
        self._looks: Floats = np.zeros((0, 0), np.float32)
        self._sightings: Ints = np.zeros(0, int)
        # A sum of cosines and a count, for one person and for two; at first a faint 1 and 0.
        self._totals = np.array([[0.1, 0.1], [0.0, 0.1]])

    def evidence(self, vectors: Floats, tracks: Ints, rows: Ints) -> Floats:
        """(P,) for each track and row, from −1 for two people to 1 for one; 0 where unknown."""
        self._check(vectors)
        return _evidence(self._looks, self._totals, vectors, tracks, rows)

    def learn(self, vectors: Floats, source_row: Ints) -> None:
        """Show each track its row of `vectors`, or −1 for none."""
        self._check(vectors)
        if new := len(source_row) - len(self._looks):
            looks = np.zeros((new, vectors.shape[1]), np.float32)
            self._looks = np.concatenate([self._looks, looks])
            self._sightings = np.concatenate([self._sightings, np.zeros(new, int)])
        _learn(self._looks, self._sightings, self._totals, vectors, source_row)

    def keep(self, tracks: Mask) -> None:
        """Drop the other tracks."""
        rows = tracks[: len(self._looks)]
        self._looks, self._sightings = self._looks[rows], self._sightings[rows]

    def _check(self, vectors: Floats) -> None:
        before, length = self._looks.shape[1], vectors.shape[1]
        if not before:
            self._looks = np.zeros((0, length), np.float32)
        elif before != length:
            raise InputError(f"the embeddings had {before} columns and now have {length}; keep one")


@compiled
def _normalise(vectors: Floats) -> int:
    """Scale the rows in place. Returns the first that is not finite, or −1."""
    for row in range(len(vectors)):
        length = np.sqrt(vectors[row] @ vectors[row])
        if not np.isfinite(length):
            return row
        for column in range(vectors.shape[1] if length else 0):
            vectors[row, column] /= length
    return -1


@compiled
def _evidence(looks: Floats, totals: Floats, vectors: Floats, tracks: Ints, rows: Ints) -> Floats:
    evidence = np.zeros(len(tracks))
    same, different = totals[0, 0] / totals[0, 1], totals[1, 0] / totals[1, 1]
    for pair in range(len(tracks)):
        track, vector = tracks[pair], vectors[rows[pair]]
        if track < len(looks) and looks[track].any() and vector.any():
            alike = likeness(looks[track] @ vector, same, different)
            evidence[pair] = min(max(2 * alike - 1, -1), 1)
    return evidence


@compiled
def _learn(
    looks: Floats, sightings: Ints, totals: Floats, vectors: Floats, source_row: Ints
) -> None:
    """Each track is compared with its own detection, and with that of the track before it."""
    other = -1
    for track in range(len(source_row)):
        row = source_row[track]
        if row < 0 or not vectors[row].any():
            continue
        for kind, seen in enumerate((row, other)):
            if sightings[track] and seen >= 0:
                totals[kind, 0] += looks[track] @ vectors[seen]
                totals[kind, 1] += 1
        other, sightings[track] = row, min(sightings[track] + 1, _MEMORY)
        for column in range(looks.shape[1]):
            looks[track, column] += (vectors[row, column] - looks[track, column]) / sightings[track]
