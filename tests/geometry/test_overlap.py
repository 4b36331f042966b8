import numpy as np
import pytest
import shapely
from numpy.testing import assert_allclose

from devkit import Boxes2D, Boxes3D, InputError, giou, iou

BOX_A = Boxes3D([4, 1, 0.15], [0.8, 0.5, 1.7], 0.3)


def random_solids(rng, count):
    return Boxes3D(
        rng.normal(size=(count, 3)), rng.uniform(0.2, 3, (count, 3)), rng.uniform(-7, 7, count)
    )


def test_solids_agree_with_shapely(rng):
    ours, theirs = random_solids(rng, 30), random_solids(rng, 40)
    one, other = ours.corners[:, None], theirs.corners[None]
    footprints = shapely.polygons(one[..., :4, :2]), shapely.polygons(other[..., :4, :2])
    tops = np.stack(np.broadcast_arrays(one[..., 4, 2], other[..., 4, 2]))
    bottoms = np.stack(np.broadcast_arrays(one[..., 0, 2], other[..., 0, 2]))
    shared = shapely.area(shapely.intersection(*footprints)) * (tops.min(0) - bottoms.max(0)).clip(
        0
    )
    union = ours.volume[:, None] + theirs.volume - shared
    hull = shapely.area(shapely.convex_hull(shapely.union(*footprints))) * (
        tops.max(0) - bottoms.min(0)
    )
    assert 0.1 < np.mean(shared > 0) < 0.9
    assert_allclose(iou(ours, theirs), shared / union, atol=1e-12)
    assert_allclose(giou(ours, theirs), shared / union - 1 + union / hull, atol=1e-12)


def test_identical_touching_and_collinear_solids_at_any_yaw(rng):
    yaw = np.r_[np.arange(-4, 5) * np.pi / 2, rng.uniform(-7, 7, 200)]
    boxes = random_solids(rng, len(yaw)).replace(yaw=yaw)

    def moved(*shares):
        step = boxes.rotation @ (boxes.size * shares)[..., None]
        return iou(boxes, boxes.replace(center=boxes.center + step[..., 0])).diagonal()

    assert np.all(moved(0, 0, 0) == 1)
    assert not np.any([moved(1, 0, 0), moved(0, -1, 0), moved(1, 1, 0)])
    assert_allclose([moved(0.5, 0, 0), moved(0, 0.5, 0), moved(0, 0, 0.5)], 1 / 3, atol=1e-12)
    assert_allclose(iou(boxes, boxes.replace(yaw=yaw + np.pi)).diagonal(), 1, atol=1e-12)
    assert_allclose(giou(boxes, boxes).diagonal(), 1, atol=1e-12)


def test_worked_solids():
    assert iou(BOX_A, BOX_A.replace(size=[0.5, 0.8, 1.7])) == pytest.approx(0.4545, abs=1e-4)
    assert iou(BOX_A, BOX_A.replace(center=[4, 1, 0.35])) == pytest.approx(1.5 / 1.9)
    assert iou(BOX_A, BOX_A.replace(size=[0, 0, 0])) == 0


def test_rectangles_agree_with_shapely(rng):
    ours, theirs = (Boxes2D.from_xywh(rng.uniform(0, 100, (count, 4))) for count in (30, 40))
    one, other = shapely.box(*ours.xyxy.T)[:, None], shapely.box(*theirs.xyxy.T)
    both = shapely.union(one, other)
    expected = shapely.area(shapely.intersection(one, other)) / shapely.area(both)
    assert_allclose(iou(ours, theirs), expected, atol=1e-12)
    filled = shapely.area(both) / shapely.area(shapely.envelope(both))
    assert_allclose(giou(ours, theirs), expected - 1 + filled, atol=1e-12)


@pytest.mark.parametrize("count", [15, 16, 17, 200])
def test_no_pair_is_lost_in_a_pile(count):
    pile = Boxes2D([[0, 0, 9, 9]] * count + [[50, 50, 60, 60]] * 30)
    assert iou(pile[:5], pile).tolist() == [[1] * count + [0] * 30] * 5


def test_turning_a_panorama_changes_no_overlap(rng):
    def measures(turn):
        tables = [
            Boxes2D.from_xywh(xywh + np.outer(turn + 3760 * laps, [1, 0, 0, 0]), wrap_width=3760)
            for xywh, laps in sides
        ]
        return iou(*tables), giou(*tables)

    sides = [(rng.random((40, 4)) * [3760, 100, 900, 300], rng.integers(-2, 3, 40)) for _ in "ab"]
    assert_allclose(measures(0), measures(rng.uniform(0, 3760)), atol=1e-9)


def test_both_spellings_of_a_seam_box_are_one_box():
    right, left = (Boxes2D.from_xywh([x, 100, 50, 120], wrap_width=3760) for x in (3740, -20))
    assert iou(right, left) == giou(right, left) == 1
    assert iou(right.replace(wrap_width=None), left.replace(wrap_width=None)) == 0


def test_empty_and_mismatched_tables():
    assert iou(BOX_A[:0], BOX_A).shape == giou(BOX_A[:0], BOX_A).shape == (0, 1)
    flat = Boxes2D([0, 0, 1, 1])
    for pair in [
        (BOX_A, flat),
        (flat, flat.replace(wrap_width=9)),
        (BOX_A, BOX_A.replace(reference="x")),
    ]:
        with pytest.raises(InputError):
            iou(*pair)
