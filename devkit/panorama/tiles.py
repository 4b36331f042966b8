"""Cutting a panorama into tiles for a detector, and putting its detections back together."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from devkit.errors import InputError
from devkit.geometry.arrays import Image, Ints
from devkit.geometry.boxes2d import Boxes2D
from devkit.panorama.windows import Windows, cut_sides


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
        share, is at least `iou`. Whole boxes are then averaged; where there is none, the pieces are
        joined. Boxes of one tile never suppress each other. Ids need not agree between tiles.
        """
        if len(tiles) != len(self):
            raise InputError(f"{self} has {len(self)} tiles, but {len(tiles)} were given")
        boxes = Boxes2D.concatenate([tile.replace(wrap_width=None) for tile in tiles])
        tile = np.repeat(np.arange(len(self)), list(map(len, tiles)))
        windows = Windows(self.width, 1.0 * self.lefts, np.full(len(self), float(self.tile_width)))
        return windows.merge(boxes, tile, cut_sides(boxes, self.tile_width), iou)

    def detect(self, panorama: Image, detector: Callable[[Image], Boxes2D | ArrayLike]) -> Boxes2D:
        """Run a detector on each tile, and `merge` what it finds.

        It returns `Boxes2D`, or rows of left, top, right, bottom and score.
        """
        return self.merge([_as_boxes(detector(tile)) for tile in self.cut(panorama)])


def join_seam(boxes: Boxes2D, width: int, *, iou: float = 0.5) -> Boxes2D:
    """Join the two pieces of each person whom the edges of a whole panorama cut.

    The rows that the pieces span must have this IoU, and 0.8 if they do not quite touch.
    """
    return Tiling(width, 1, tile_width=width, overlap=0).merge([boxes], iou=iou)


def _as_boxes(found: Boxes2D | ArrayLike) -> Boxes2D:
    if isinstance(found, Boxes2D):
        return found
    rows = np.asarray(found, np.float64)
    if rows.size and rows.shape[-1:] != (5,):
        raise InputError(
            "a detector must return Boxes2D, or rows of left, top, right, bottom and score, "
            f"not shape {rows.shape}"
        )
    rows = rows.reshape(-1, 5)
    return Boxes2D(rows[:, :4], score=rows[:, 4])
