"""Lines, dots and words, painted in place on an RGB image. Positions are in pixels."""

import functools
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image as Pillow
from PIL import ImageDraw, ImageFont

from devkit.geometry.arrays import Floats, Image, Ints, factorize
from devkit.viz.colours import BACKGROUND, PANEL, TEXT, Colour

_SUBPIXEL_BITS = 4
_FARTHEST_PIXEL = 1e5
_SHORTEST_SEGMENT = 12.0  # Along a curve, a vertex every so many pixels is enough.
_PIXEL = np.dtype((np.void, 3))


def blank(width: int, height: int, colour: Colour = PANEL) -> Image:
    """An image of one colour."""
    canvas = np.empty((height, width, 3), np.uint8)
    canvas[:] = np.full((width, 3), colour, np.uint8)  # By rows, many times as fast as by pixels.
    return canvas


def paint_lines(
    canvas: Image,
    lines: Floats,
    colours: ArrayLike,
    thickness: int = 1,
    wrap_width: float | None = None,
) -> None:
    """Join the K vertices of (N, ..., K, 2) lines, in one colour or (N, 3). NaN makes a gap.

    On a panorama, what runs past one edge shows at the other.
    """
    owner, ends = segments(lines, wrap_width)
    vertices = (ends * 2**_SUBPIXEL_BITS).round().astype(np.int32)
    each = np.broadcast_to(colours, (len(lines), 3)).tolist()
    distinct, codes = factorize(list(map(tuple, each)))
    for code, colour in enumerate(distinct):
        chosen: Any = vertices[codes[owner] == code]
        cv2.polylines(canvas, chosen, False, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)


def segments(lines: Floats, wrap_width: float | None = None) -> tuple[Ints, Floats]:
    """Few straight pieces that follow (N, ..., K, 2) lines: (S,) their rows and (S, 2, 2) ends."""
    count, vertices = lines.shape[-2], lines.reshape(-1, 2)
    u, v = vertices.T
    is_usable = (np.abs(u) < _FARTHEST_PIXEL) & (np.abs(v) < _FARTHEST_PIXEL)
    joins_next = is_usable & np.roll(is_usable, -1)
    joins_next[count - 1 :: count] = False
    joins_last = np.roll(joins_next, 1)
    is_needed = joins_next | joins_last
    if count > 16:  # A curve. Shorter lines have corners, which must stay.
        steps = np.abs(u - np.roll(u, 1)) + np.abs(v - np.roll(v, 1))
        marks = (np.where(joins_last, steps, 0).cumsum() / _SHORTEST_SEGMENT).astype(int)
        is_needed &= (joins_next != joins_last) | (marks != np.roll(marks, 1))
    kept = np.flatnonzero(is_needed)
    pairs = np.column_stack([kept[:-1], kept[1:]])[joins_next[kept[:-1]]]
    owner, ends = pairs[:, 0] * len(lines) // max(1, len(vertices)), vertices[pairs]
    if wrap_width is None:
        return owner, ends
    turns = np.floor(ends[..., 0] / wrap_width)
    straddling = np.flatnonzero(turns[:, 0] != turns[:, 1])
    rows = np.append(np.arange(len(ends)), straddling)
    ends = ends[rows]
    ends[..., 0] -= wrap_width * np.append(turns[:, 0], turns[straddling, 1])[:, np.newaxis]
    return owner[rows], ends


def paint_dots(canvas: Image, uv: Floats, colours: Image, size: int = 1) -> None:
    """Squares at (N, 2) places in (N, 3) colours. Later ones cover earlier ones."""
    height, width, _ = canvas.shape
    u, v = (np.round(axis - (size - 1) / 2).astype(np.intp) for axis in uv.T)
    inside = np.flatnonzero((u > -size) & (u < width + 1) & (v > -size) & (v < height + 1))
    corners = v[inside].clip(0, height - size) * width + u[inside].clip(0, width - size)
    offsets = np.add.outer(width * np.arange(size), np.arange(size)).ravel()
    pixels = np.ascontiguousarray(colours).view(_PIXEL).ravel()[inside]
    canvas.view(_PIXEL).put(np.add.outer(corners, offsets), pixels.repeat(size * size))


def paint_captions(canvas: Image, uv: Floats, captions: Sequence[str], colours: Image) -> None:
    """Small tags in (N, 3) colours, standing on those of (N, 2) places that are on the canvas."""
    height, width, _ = canvas.shape
    for (u, v), caption, colour in zip(uv.tolist(), captions, colours.tolist(), strict=True):
        if caption and 0 <= u < width and 0 <= v < height:
            tag = lettering(caption, 12, tuple(colour))
            paste(canvas, tag, round(u), round(v) - len(tag))


def paste(canvas: Image, piece: Image, left: int, top: int) -> None:
    """Copy a piece onto the canvas, moving it inwards if it would stick out."""
    height, width = min(len(piece), len(canvas)), min(piece.shape[1], canvas.shape[1])
    left, top = max(0, min(left, canvas.shape[1] - width)), max(0, min(top, len(canvas) - height))
    canvas[top : top + height, left : left + width] = piece[:height, :width]


@functools.lru_cache(maxsize=2048)
def lettering(text: str, size: int = 15, ground: Colour = BACKGROUND) -> Image:
    """A line of text on a patch of colour, in black or white as is more legible."""
    font, margin = _font(size), size // 4
    patch = Pillow.new("RGB", (round(font.getlength(text)) + 2 * margin, size + margin), ground)
    ink = (0, 0, 0) if np.dot(ground, (0.3, 0.6, 0.1)) > 110 else TEXT
    ImageDraw.Draw(patch).text((margin, patch.height / 2), text, ink, font, anchor="lm")
    return np.asarray(patch)


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)
