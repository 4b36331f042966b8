"""Cutting a panorama into tiles for a detector, and putting its detections back together."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from devkit.errors import InputError
from devkit.geometry.arrays import Image, Ints, Mask, ratio
from devkit.geometry.boxes2d import Boxes2D
from devkit.geometry.grouping import connect, frames_and_classes, unite
from devkit.geometry.overlap import intersections, near_pairs
from devkit.metrics.assignment import best_matching
from devkit.metrics.pairs import Pairs

_EDGE = 3.0  # Pixels: a box that ends this near a tile's side was cut by it.


@dataclass(frozen=True)
class Tiling:
    """Tiles as tall as a panorama, evenly spaced round it. The last one crosses the seam.

    Attributes:
        width: Of the panorama.
        height: Of the panorama and of each tile.
        tile_width: By default the height, for square tiles.
        overlap: The fewest columns that neighbours share; by default a quarter of a tile.
    """

    width: int
    height: int
    tile_width: int = 0
    overlap: int = -1

    def __post_init__(self) -> None:
        object.__setattr__(self, "tile_width", self.tile_width or min(self.height, self.width))
        if self.overlap == -1:
            object.__setattr__(self, "overlap", self.tile_width // 4)
        if not (0 <= self.overlap < self.tile_width <= self.width and self.height > 0):
            raise InputError(f"{self} needs 0 ≤ overlap < tile_width ≤ width, and a height")

    def __len__(self) -> int:
        return math.ceil(self.width / (self.tile_width - self.overlap))

    @property
    def lefts(self) -> Ints:
        """(T,) the first column of each tile."""
        return np.arange(len(self)) * self.width // len(self)

    def cut(self, panorama: Image) -> Image:
        """(T, height, tile_width, ...) the tiles of an image."""
        if panorama.shape[:2] != (self.height, self.width):
            raise InputError(f"{self} does not fit an image of shape {panorama.shape}")
        longer = np.concatenate([panorama, panorama[:, : self.tile_width]], axis=1)
        return np.stack([longer[:, left : left + self.tile_width] for left in self.lefts.tolist()])

    def crop(self, boxes: Boxes2D) -> list[Boxes2D]:
        """For each tile, the parts of the panorama's boxes that show in it, in its own pixels."""
        tiles = []
        for left in self.lefts.tolist():
            moved = Boxes2D(boxes.xyxy - np.array([left, 0, left, 0]), wrap_width=self.width)
            rows, xyxy = moved.pieces(self.tile_width, self.height)
            tiles.append(boxes[rows].replace(xyxy=xyxy, wrap_width=None))
        return tiles

    def merge(self, tiles: Sequence[Boxes2D], *, iou: float = 0.5) -> Boxes2D:
        """The panorama's boxes from those of each tile, of one frame or a whole sequence.

        Boxes of neighbouring tiles are one person if their IoU, within the columns that the tiles
        share, is at least `iou`. The best-scoring whole box then stays; where there is none, the
        pieces are joined. Boxes of one tile never suppress each other.
        """
        if len(tiles) != len(self):
            raise InputError(f"{self} has {len(self)} tiles, but {len(tiles)} were given")
        boxes = Boxes2D.concatenate([tile.replace(wrap_width=None) for tile in tiles])
        tile = np.repeat(np.arange(len(self)), list(map(len, tiles)))
        key = frames_and_classes(boxes) * len(self) + tile
        order = np.argsort(key, kind="stable")
        boxes, tile, key = boxes[order], tile[order], key[order]
        cut_left, cut_right = boxes.xyxy[:, 0] < _EDGE, boxes.xyxy[:, 2] > self.tile_width - _EDGE
        group = connect(len(boxes), *self._links(boxes, key, cut_left, cut_right, iou))

        offsets = np.multiply.outer(self.lefts[tile], [1, 0, 1, 0])
        boxes = boxes.replace(xyxy=boxes.xyxy + offsets, wrap_width=self.width).wrapped()
        united, group = unite(boxes, group), np.unique(group, return_inverse=True)[1]
        whole = np.flatnonzero(
            ~cut_left & ~cut_right & (boxes.xywh[:, 2] >= 0.8 * united.xywh[group, 2])
        )
        if boxes.score is not None:
            whole = whole[np.argsort(-boxes.score[whole], kind="stable")]
        xyxy, (groups, best) = united.xyxy.copy(), np.unique(group[whole], return_index=True)
        xyxy[groups] = boxes.xyxy[whole[best]]
        return united.replace(xyxy=xyxy)

    def detect(self, panorama: Image, detector: Callable[[Image], Boxes2D | ArrayLike]) -> Boxes2D:
        """Run a detector on each tile, and `merge` what it finds.

        It returns `Boxes2D`, or rows of left, top, right, bottom and score.
        """
        return self.merge([_as_boxes(detector(tile)) for tile in self.cut(panorama)])

    def _links(
        self, boxes: Boxes2D, key: Ints, cut_left: Mask, cut_right: Mask, threshold: float
    ) -> tuple[Ints, Ints]:
        """Pair each tile's boxes, one to one, with the next tile's. `key` ends in the tile."""
        tile, strides = key % len(self), np.diff(self.lefts, append=self.width)
        previous = (tile - 1) % len(self)

        def in_strip(
            rows: Mask, strip: Ints, shift: Ints, cut: Mask, side: int
        ) -> tuple[Ints, Boxes2D]:
            """Boxes cut to a strip that starts at 0, and is widened so that pieces meet."""
            places = np.flatnonzero(rows)
            places = places[np.argsort((key - tile + strip)[places], kind="stable")]
            xyxy = boxes.xyxy[places] - np.multiply.outer(shift[places], [1, 0, 1, 0])
            end = self.tile_width - strides[strip[places]] + _EDGE
            xyxy[:, side] = np.where(cut[places], end if side else -_EDGE, xyxy[:, side])
            xyxy[:, ::2] = xyxy[:, ::2].clip(-_EDGE, end[:, np.newaxis])
            return places, Boxes2D(xyxy, frame=(key - tile + strip)[places])

        left, _, right, _ = boxes.xyxy.T
        shared_to = self.tile_width - strides[previous] + _EDGE
        ours, first = in_strip(right > strides[tile] - _EDGE, tile, strides[tile], cut_right, 2)
        theirs, second = in_strip(left < shared_to, previous, 0 * tile, cut_left, 0)
        rows, columns = near_pairs(first, second)
        shared = intersections(first, second, rows, columns)
        one, other = first.area[rows], second.area[columns]
        similarity = ratio(shared, one + other - shared)
        # A detector sees little of someone who is cut off, so its box need only lie within theirs.
        is_part = cut_right[ours[rows]] & (shared > 0.8 * one)
        is_part |= cut_left[theirs[columns]] & (shared > 0.8 * other)
        strips, frames = np.unique(np.r_[first.frame, second.frame], return_inverse=True)
        # The power prefers one very good pair to two fair ones.
        pairs = Pairs(
            len(strips), frames[: len(first)], frames[len(first) :], rows, columns, similarity**4
        )
        pairs = pairs.where((similarity >= threshold) | is_part)
        pairs = pairs.where(best_matching(pairs))
        return ours[pairs.label], theirs[pairs.result]


def join_seam(boxes: Boxes2D, width: int) -> Boxes2D:
    """Join the two pieces of each person whom the edges of a whole panorama cut."""
    return Tiling(width, 1, tile_width=width, overlap=0).merge([boxes])


def _as_boxes(found: Boxes2D | ArrayLike) -> Boxes2D:
    if isinstance(found, Boxes2D):
        return found
    rows = np.asarray(found, np.float64)
    if rows.size and rows.shape[-1] != 5:
        raise InputError(
            "a detector must return Boxes2D, or rows of left, top, right, bottom and score, "
            f"not shape {rows.shape}"
        )
    rows = rows.reshape(-1, 5)
    return Boxes2D(rows[:, :4], score=rows[:, 4])
