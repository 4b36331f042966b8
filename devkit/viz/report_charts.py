"""The curves of a score report, as inline SVG."""

import itertools
import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from devkit.evaluation.scores import Scores
from devkit.geometry.arrays import Floats
from devkit.metrics.hota import ALPHAS
from devkit.viz.colours import PALETTE
from devkit.viz.report_markup import Markup, markup, tag

_WIDTH, _HEIGHT = 340, 260
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 326, 10, 214  # Of the plotted area.
_COLOURS = [PALETTE[at] for at in (4, 5, 2, 6, 0, 1)]  # Yellow is too faint on white.
_DASHES = None, "7 3", "2 3"


class Axes(NamedTuple):
    """What one chart shows. A label ends with its unit."""

    title: str
    x: str
    y: str


def charts(benchmark: str, runs: Mapping[str, Scores]) -> Markup:
    """Each curve of a benchmark with a line for each run, and the key; empty if it has none."""
    pens = itertools.cycle(itertools.product(_DASHES, _COLOURS))
    lines: dict[Axes, list[tuple[Floats, dict[str, object]]]] = {}
    key = []
    for (run, scores), (dashes, colour) in zip(runs.items(), pens, strict=False):
        pen: dict[str, object] = {"stroke": f"rgb{colour}", "stroke_dasharray": dashes}
        sample = tag("polyline", points="0,5 30,5", **pen)
        key.append(tag("li", tag("svg", sample, width=30, height=10), run))
        for axes, x, y in curves(benchmark, scores):
            lines.setdefault(axes, []).append((np.column_stack([x, y]), pen))
    figures = tag("div", itertools.starmap(_chart, lines.items()), class_="charts")
    return markup([tag("h3", "Curves"), tag("ul", key, class_="key"), figures] if lines else [])


def curves(benchmark: str, scores: Scores) -> Iterator[tuple[Axes, ArrayLike, ArrayLike]]:
    """The x and y of each curve, in the units of its axes."""
    percent = {name: 100 * np.array(values) for name, values in scores.curves.items()}
    if benchmark.startswith("jrdb-track"):
        for name in ("HOTA", "DetA", "AssA"):
            yield Axes(name, "IoU threshold (%)", f"{name} (%)"), 100 * ALPHAS, percent[name]
    elif benchmark == "cdtb":
        for name in ("precision", "F"):
            axes = Axes(f"Tracking {name}", "recall (%)", f"{name} (%)")
            yield axes, percent["recall"], percent[name]
    elif benchmark == "argoverse-forecast":
        shares = np.arange(100)  # The last hundredth would stretch the axis.
        for name in ("minADE", "minFDE"):
            errors = np.percentile([one[name] for one in scores.sequences.values()], shares)
            yield Axes(name, f"{name} (m)", "scenarios within it (%)"), errors, shares
    else:
        classes = scores.breakdowns.get("class", {})
        for name, precision in percent.items():
            if classes.get(name.split(",")[0], scores.overall)["labels"]:
                axes = Axes(name.capitalize(), "recall (%)", "precision (%)")
                yield axes, np.linspace(0, 100, len(precision)), precision


def _chart(axes: Axes, lines: list[tuple[Floats, dict[str, object]]]) -> Markup:
    highest = np.max([points.max(axis=0) for points, _ in lines], axis=0)
    across, up = map(_ticks, highest, axes[1:])
    origin = np.array([_LEFT, _BOTTOM])
    scale = np.array([(_RIGHT - _LEFT) / across[-1], (_TOP - _BOTTOM) / up[-1]])
    parts = [
        tag("text", axes.x, x=(_LEFT + _RIGHT) / 2, y=_HEIGHT - 8),
        tag("text", axes.y, x=-(_TOP + _BOTTOM) / 2, y=14, transform="rotate(-90)"),
    ]
    for tick, x in zip(across, (_LEFT + across * scale[0]).round(1), strict=True):
        parts.append(tag("line", x1=x, x2=x, y1=_TOP, y2=_BOTTOM))
        parts.append(tag("text", f"{tick:g}", x=x, y=_BOTTOM + 17))
    for tick, y in zip(up, (_BOTTOM + up * scale[1]).round(1), strict=True):
        parts.append(tag("line", x1=_LEFT, x2=_RIGHT, y1=y, y2=y))
        parts.append(tag("text", f"{tick:g}", x=_LEFT - 6, y=y + 4, class_="end"))
    for points, pen in lines:
        pixels = " ".join(f"{x:.1f},{y:.1f}" for x, y in (origin + points * scale).tolist())
        parts.append(tag("polyline", points=pixels, **pen))
    picture = tag(
        "svg", parts, viewBox=f"0 0 {_WIDTH} {_HEIGHT}", role="img", aria_label=axes.title
    )
    return tag("figure", tag("figcaption", axes.title), picture)


def _ticks(highest: float, label: str) -> Floats:
    """Up to six round numbers from 0 that cover an axis. One in percent reaches at least 100."""
    highest = max(round(highest, 6), 100 if label.endswith("(%)") else 0.01)
    magnitude = 10.0 ** math.floor(math.log10(highest / 5))
    step = next(n * magnitude for n in (1, 2, 2.5, 5, 10) if 5 * n * magnitude >= highest)
    return step * np.arange(math.ceil(highest / step) + 1.0)
