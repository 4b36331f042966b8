import numpy as np
import pytest
import shapely
from numpy.testing import assert_allclose

from devkit.errors import InputError
from devkit.maps.polylines import Polylines
from devkit.maps.ragged import Ragged

CORNER = Polylines.of([np.array([(0, 0), (10, 0), (10, 0), (10, 10)])])


def winding(rng, count):
    """Lines of 2 to 9 points that turn by up to 25° at each."""
    lines = []
    for points in rng.integers(2, 10, count):
        heading = rng.uniform(-np.pi, np.pi) + rng.uniform(-0.43, 0.43, points).cumsum()
        steps = rng.uniform(1, 5, (points, 1)) * np.column_stack([np.cos(heading), np.sin(heading)])
        lines.append(rng.uniform(1000, 3000, 2) + steps.cumsum(axis=0))
    return Polylines.of(lines)


def test_ragged_lists():
    lists = Ragged.from_counts(np.arange(5), [2, 0, 3])
    assert lists.tolist() == [items.tolist() for items in lists] == [[0, 1], [], [2, 3, 4]]
    assert lists.owner.tolist() == [0, 0, 2, 2, 2]
    assert lists.take([-1, 1, 0]).tolist() == [[2, 3, 4], [], [0, 1]]
    assert lists.where(lists.values % 2 == 1).tolist() == [[1], [], [3]]
    assert Ragged.concatenate([lists, lists.take(0)])[-1].tolist() == [0, 1]


def test_offset_is_to_the_left_and_along_is_clamped():
    xy = [(4, 1), (4, -2), (9, 6), (13, -4), (-3, 4), (14, 13)]
    expected = [(1, 4), (-2, 4), (1, 16), (-5, 10), (5, 0), (-5, 20)]
    assert_allclose(CORNER.to_curvilinear(xy), expected)
    assert_allclose(CORNER.from_curvilinear(expected[:3]), xy[:3])


def test_an_extended_line_can_be_inverted_past_its_ends():
    xy, expected = [(-3, 4), (14, 13)], [(4, -3), (-4, 23)]
    assert_allclose(CORNER.to_curvilinear(xy, extend=True), expected)
    assert_allclose(CORNER.from_curvilinear(expected), xy)


def test_an_unknown_point_stays_unknown():
    assert np.isnan(CORNER.to_curvilinear([np.nan, 0])).all()
    assert np.isnan(CORNER.from_curvilinear([0, np.nan])).all()


def test_projection_and_resampling_agree_with_shapely(rng):
    lines = winding(rng, 30)
    xy = lines.resampled(20) + rng.normal(0, 4, (30, 20, 2))
    theirs = np.array([shapely.LineString(line) for line in lines])[:, np.newaxis]
    offset, along = np.moveaxis(lines.to_curvilinear(xy), -1, 0)
    assert_allclose(np.abs(offset), shapely.distance(theirs, shapely.points(xy)), atol=1e-9)
    assert_allclose(along, shapely.line_locate_point(theirs, shapely.points(xy)), atol=1e-9)
    even = shapely.line_interpolate_point(theirs, np.linspace(0, 1, 7), normalized=True)
    assert_allclose(lines.resampled(7).reshape(-1, 2), shapely.get_coordinates(even), atol=1e-9)


def test_outlines_enclose_what_shapely_says(rng):
    lines = winding(rng, 30)
    outlines, owner = lines.widened(1.0), np.repeat(np.arange(30), 40)
    xy = lines.resampled(40).reshape(-1, 2) + rng.normal(0, 0.6, (1200, 2))
    theirs = np.array([shapely.Polygon(outline) for outline in outlines])
    inside = outlines.encloses(owner, xy)
    assert inside.tolist() == shapely.contains_xy(theirs[owner], *xy.T).tolist()
    assert 300 < inside.sum() < 900


def test_an_outline_goes_up_the_left():
    line = Polylines.of([np.array([(0, 0), (0, 5)])])
    assert_allclose(line.widened(2)[0], [(-1, 0), (-1, 5), (1, 5), (1, 0), (-1, 0)], atol=1e-12)


def test_what_cannot_be_followed_is_refused():
    with pytest.raises(InputError, match="two or more distinct points"):
        Polylines.of([np.ones((3, 2))]).to_curvilinear([0, 0])
    with pytest.raises(InputError, match=r"2 lines need points of shape \(2, ..., 2\)"):
        CORNER.take([0, 0]).to_curvilinear(np.zeros((3, 2)))
