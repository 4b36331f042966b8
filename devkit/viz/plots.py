"""Plots of a dataset's statistics. They are plain data; only drawing one needs matplotlib."""

import io
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from devkit.errors import needs
from devkit.geometry.arrays import Array
from devkit.viz.colours import PALETTE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_BLUE = "#{:02x}{:02x}{:02x}".format(*PALETTE[4])
_MOST_BINS = 50
_CELLS = 100


@dataclass(frozen=True)
class Plot(ABC):
    """A picture of some counts. It displays itself in a notebook.

    Attributes:
        title: Above it.
        counted: What is counted, such as "boxes".
    """

    title: str
    counted: str

    def png(self) -> bytes:
        """The image file."""
        with needs("viz"):
            from matplotlib.figure import Figure
        figure, file = Figure(figsize=(7, 4.6), dpi=130, layout="constrained"), io.BytesIO()
        axes = figure.add_subplot(title=self.title)
        axes.spines[["top", "right"]].set_visible(False)
        self.draw(axes)
        figure.savefig(file, format="png")
        return file.getvalue()

    def _repr_png_(self) -> bytes:
        return self.png()

    @abstractmethod
    def draw(self, axes: "Axes") -> None:
        """Draw on matplotlib's axes."""


@dataclass(frozen=True)
class Bars(Plot):
    """A count for each name, from the top down."""

    counts: dict[str, int]

    def draw(self, axes: "Axes") -> None:
        """Each bar bears its count, so that even the shortest can be read."""
        places, counts = range(len(self.counts)), list(self.counts.values())
        bars = axes.barh(places, counts, color=_BLUE)
        axes.bar_label(bars, [f"{count:,}" for count in counts], padding=3)
        axes.set_yticks(places, list(self.counts), parse_math=False)
        axes.invert_yaxis()
        axes.margins(x=0.15)
        axes.locator_params("x", integer=True, nbins=6)
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.set_xlabel(self.counted)


@dataclass(frozen=True)
class Histogram(Plot):
    """N counts between N + 1 edges of a `measure`, whose name ends with its unit."""

    measure: str
    edges: list[float]
    counts: list[int]
    is_logarithmic: bool

    @classmethod
    def of(
        cls, title: str, counted: str, measure: str, values: Array, *, log: bool = False
    ) -> Self:
        """From one or more (N,) values of 0 or more. With `log`, those under 1 count as 1."""
        values = values.clip(1) if log else values
        if log:  # Whole decades, so that the axis has round numbers at both ends.
            low, high = np.floor(np.log10([values.min(), values.max()]))
            edges = np.logspace(low, high + 1, _MOST_BINS + 1)
        elif values.dtype.kind == "i":  # Each bin takes as many whole numbers as the next.
            step = int(values.max()) // _MOST_BINS + 1
            edges = np.arange(0, values.max() + step, step) + 0.5
        else:
            edges = np.linspace(0, np.floor(values.max()) + 1, _MOST_BINS + 1)
        return cls(
            title, counted, measure, edges.tolist(), np.histogram(values, edges)[0].tolist(), log
        )

    def draw(self, axes: "Axes") -> None:
        """As filled steps."""
        axes.stairs(self.counts, self.edges, fill=True, color=_BLUE)
        axes.set(xlabel=self.measure, ylabel=self.counted)
        axes.locator_params(integer=True)
        axes.yaxis.set_major_formatter("{x:,.0f}")
        if self.is_logarithmic:
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:,.0f}")
            axes.xaxis.set_minor_formatter("")


@dataclass(frozen=True)
class Density(Plot):
    """Counts per m² on a square grid, `reach` metres each way. `cells[i][j]` is at x_i and y_j."""

    reach: float
    cells: list[list[float]]

    @classmethod
    def of(cls, title: str, counted: str, xy: Array, reach: float) -> Self:
        """From (N, 2) metres in the ego frame. Whatever is out of reach is left out."""
        counts, *_ = np.histogram2d(xy[:, 0], xy[:, 1], _CELLS, [(-reach, reach)] * 2)
        return cls(title, counted, reach, (counts / (2 * reach / _CELLS) ** 2).tolist())

    def draw(self, axes: "Axes") -> None:
        """From above, with forward up the page and left to the left."""
        from matplotlib.colors import LogNorm

        cells, reach = np.array(self.cells), self.reach
        least = (_CELLS / (2 * reach)) ** 2  # Of a cell that holds one.
        shades = LogNorm(least, max(cells.max(), 100 * least))
        extent = -reach, reach, -reach, reach
        image = axes.imshow(cells, "viridis", shades, origin="lower", extent=extent)
        bar = axes.figure.colorbar(image, label=f"{self.counted} per m²", format="{x:,g}")
        bar.ax.yaxis.set_minor_formatter("")
        axes.plot(0, 0, "^", color="white", markeredgecolor="black", label="the sensors")
        axes.legend(loc="upper right")
        axes.invert_xaxis()
        axes.set(xlabel="y, to the left (m)", ylabel="x, ahead (m)", facecolor="black")
