import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

import devkit
from devkit import Boxes2D, InputError, Tiling


def crowd(rng, count=40, frames=3):
    size = rng.uniform((8, 40), (300, 270), (count, 2)) * np.where(
        rng.random((count, 1)) < 0.1, (4, 1), 1
    )
    xywh = np.c_[rng.uniform(0, 3760, count), rng.uniform(0, 200, count), size]
    columns = {"track_id": range(count), "score": rng.random(count), "wrap_width": 3760}
    return Boxes2D.from_xywh(xywh, frame=rng.integers(0, frames, count), **columns)


def by_id(boxes):
    return boxes[np.argsort(boxes.track_id)]


def test_camera_boxes_merge_into_the_panoramas_own(generated):
    sequence = generated[0]
    boxes = {name: sequence.boxes2d(name) for name in sequence.rig.cameras}
    merged, labels = devkit.merge_cameras(sequence[0].camera(), boxes), sequence.boxes2d()
    assert len(merged) == len(labels) < sum(map(len, boxes.values()))
    labels = labels[np.lexsort((labels.track_id, labels.frame))]
    assert np.diag(devkit.iou(merged, labels)).min() > 0.7
    assert (merged.xyxy[:, 2] > 3760).any()


def test_a_box_covers_all_of_its_curved_sides(rig, rng):
    panorama, xyxy = rig.camera("panorama"), np.sort(rng.uniform(60, (700, 420), (2, 2)), axis=0)
    grid = np.dstack(np.meshgrid(*np.linspace(*xyxy, 200).T))
    for name in rig.cameras:
        (box,) = devkit.merge_cameras(panorama, {name: Boxes2D(xyxy.ravel(), track_id=1)}).xyxy
        u, v = panorama.from_camera(name, grid)[0].reshape(-1, 2).T
        u = (u - box[0] + 9) % 3760 + box[0] - 9
        assert_allclose(box, [u.min(), v.min().clip(0), u.max(), v.max().clip(0, 480)], atol=0.2)


def test_whole_images_and_boxes_without_ids(rig):
    whole = Boxes2D([[0, 0, 752, 480]] * 2, track_id=-1)
    merged = devkit.merge_cameras(rig.camera("panorama"), {"image_6": whole})
    assert len(merged) == 2
    assert np.all((merged.xywh[:, 2] > 880) & (merged.xywh[:, 2] < 1150))
    assert len(devkit.merge_cameras(rig.camera("panorama"), {"image_0": Boxes2D([])})) == 0


@pytest.mark.parametrize("shape", [(), (640, 40), (470, 0), (480, 300), (3760, 0)])
def test_tiles_give_every_box_back(rng, shape):
    tiling, boxes = Tiling(3760, 480, *shape), crowd(rng)
    merged = by_id(tiling.merge(tiling.crop(boxes)))
    assert merged.track_id.tolist() == boxes.track_id.tolist()
    assert_allclose(merged.xyxy, boxes.xyxy, atol=1e-9)


def test_real_crowds_come_back_from_tiles(real):
    tiling, labels = Tiling(3760, 480), real[0].boxes2d()
    merged = tiling.merge(tiling.crop(labels))
    ours, theirs = (b[np.lexsort((b.track_id, b.frame))].xyxy for b in (merged, labels))
    assert_allclose(ours, theirs.clip(0, [np.inf, 480] * 2))


def test_any_callable_is_a_detector():
    people = [[3700, 50, 3850, 400], [400, 100, 440, 200], [1000, 20, 1700, 470]]
    panorama = np.zeros((480, 3760, 3), np.uint8)
    for left, top, right, bottom in people:
        panorama[top:bottom, np.arange(left, right) % 3760] = 255

    def blobs(tile):
        assert tile.shape == (480, 480, 3)
        stats = cv2.connectedComponentsWithStats(tile[..., 0].copy())[2][1:]
        return [[x, y, x + width, y + height, 0.9] for x, y, width, height, _ in stats]

    assert sorted(Tiling(3760, 480).detect(panorama, blobs).xyxy.tolist()) == sorted(people)
    with pytest.raises(InputError, match="rows of left, top, right, bottom and score"):
        Tiling(3760, 480).detect(panorama, lambda tile: [[1, 2, 3, 4]])
    assert len(Tiling(3760, 480).detect(panorama, lambda tile: [])) == 0


def test_a_sliver_goes_to_the_whole_person_in_the_next_tile():
    tiling = Tiling(3760, 480)
    tiles = [Boxes2D([470, 200, 480, 230], score=0.95), Boxes2D([128, 90, 200, 400], score=0.6)]
    merged = tiling.merge(tiles + [Boxes2D([])] * (len(tiling) - 2))
    assert merged.xyxy.tolist() == [[469, 90, 541, 400]]


def test_the_two_pieces_of_a_person_on_the_seam_are_joined():
    pieces = Boxes2D.from_xywh([[3740, 100, 20, 120], [0, 100, 30, 120], [0, 300, 30, 50]])
    joined = devkit.join_seam(pieces, 3760)
    assert joined.xywh.tolist() == [[3740, 100, 50, 120], [0, 300, 30, 50]]
    assert devkit.iou(joined[0], Boxes2D.from_xywh([-20, 100, 50, 120], wrap_width=3760)) == 1


def test_suppression_agrees_with_opencv_and_ignores_a_roll(rng):
    boxes = crowd(rng, 300, frames=1)
    kept = cv2.dnn.NMSBoxes(boxes.xywh.tolist(), boxes.score.tolist(), 0, 0.3)
    assert devkit.suppress(boxes.replace(wrap_width=None), 0.3).track_id.tolist() == sorted(kept)
    _, rolled = devkit.roll(np.zeros((1, 3760, 3)), boxes, rng.integers(3760))
    assert_allclose(devkit.iou(rolled, rolled), devkit.iou(boxes, boxes), atol=1e-9)
    assert np.array_equal(devkit.suppress(rolled).track_id, devkit.suppress(boxes).track_id)


def test_suppression_keeps_to_a_frame_and_class():
    boxes = Boxes2D([[0, 0, 9, 9]] * 4, frame=[0, 0, 0, 1], category=[*"aaba"], score=[1, 2, 1, 1])
    assert devkit.suppress(boxes).score.tolist() == [2, 1, 1]


def test_a_rolled_box_still_holds_its_pixels(rng):
    image = rng.integers(0, 255, (4, 100, 3), np.uint8)
    rolled, box = devkit.roll(image, Boxes2D([10, 0, 30, 4]), -15)
    assert box.xyxy.tolist() == [[95, 0, 115, 4]]
    assert np.array_equal(rolled.take(range(95, 115), axis=1, mode="wrap"), image[:, 10:30])
