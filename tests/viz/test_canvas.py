import numpy as np

from devkit.viz.canvas import paint_dots, segments


def test_a_gap_breaks_a_line_and_two_lines_are_not_joined():
    first, second = [(0, 0), (1, 0), (np.nan, 0), (3, 0)], [(0, 5), (1, 5), (1, 6), (2, 6)]
    owner, ends = segments(np.array([first, second]))
    assert owner.tolist() == [0, 1, 1, 1]
    assert ends[:2].tolist() == [[[0, 0], [1, 0]], [[0, 5], [1, 5]]]


def test_a_curve_keeps_its_ends_but_few_vertices():
    _, ends = segments(np.linspace((0, 0), (100, 0), 65)[np.newaxis])
    assert len(ends) == 9
    assert (ends[0, 0, 0], ends[-1, 1, 0]) == (0, 100)
    assert np.array_equal(ends[1:, 0], ends[:-1, 1])


def test_dots_off_the_canvas_are_left_out():
    canvas, uv = np.zeros((4, 6, 3), np.uint8), np.array([(2.5, 1.5), (-9, 1), (9, 1), (2, 9)])
    paint_dots(canvas, uv, np.full((4, 3), (1, 2, 3), np.uint8), size=2)
    assert np.argwhere(canvas[..., 2] == 3).tolist() == [[1, 2], [1, 3], [2, 2], [2, 3]]
