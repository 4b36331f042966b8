import io

import numpy as np
import pytest
from PIL import Image

from devkit.viz.plots import Bars, Density, Histogram


@pytest.mark.parametrize(
    ("values", "log"),
    [([1], False), ([1, 49, 50, 51, 1000], False), ([0.0], False), ([0.0, 10, 1000], True)],
)
def test_a_histogram_loses_no_value(values, log):
    histogram = Histogram.of("", "boxes", "", np.array(values), log=log)
    assert sum(histogram.counts) == len(values)
    assert len(histogram.counts) <= 50


def test_every_bin_takes_as_many_whole_numbers():
    assert set(Histogram.of("", "tracks", "", np.arange(1, 121)).counts) == {3}


def test_density_is_per_square_metre_and_seen_from_above():
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    density = Density.of("", "boxes", np.array([[20.1, 10.1]] * 3 + [[30, 0]]), reach=25)
    assert np.sum(density.cells) == np.max(density.cells) == 3 / 0.25

    canvas = FigureCanvasAgg(Figure())
    density.draw(axes := canvas.figure.add_subplot())
    canvas.draw()
    pixels, frame = np.asarray(canvas.buffer_rgba())[::-1], axes.get_window_extent()
    # 20.25 m ahead and 10.25 m to the left, as shares of the frame from its bottom left corner.
    x, y = frame.x0 + 0.295 * frame.width, frame.y0 + 0.905 * frame.height
    assert pixels[int(y), int(x), :3].any()
    assert not pixels[int(y), int(x) + 20, :3].any()


def test_a_name_is_not_read_as_a_formula():
    shown = Bars("Attributes", "frames", {r"$\nonsense$": 3})._repr_png_()
    assert Image.open(io.BytesIO(shown)).format == "PNG"
