import numpy as np
import pytest

import devkit
from devkit.baselines.rgbd import RGBDTracker
from devkit.synthetic.cdtb import write_cdtb

RED = 220, 30, 30


def scene(*squares):
    """A grey wall 8 m away, and squares 0.6 m wide by their left edge, depth and colour."""
    image, depth = np.full((120, 320, 3), 128, np.uint8), np.full((120, 320), 8, np.float32)
    for left, metres, colour in squares:
        side = round(60 / metres)
        where = slice(40, 40 + side), slice(left, left + side)
        image[where], depth[where] = colour, metres
    return image, depth


def started():
    tracker, (image, depth) = RGBDTracker(), scene((50, 2, RED))
    tracker.initialize(image, depth, np.array([50.0, 40, 30, 30]))
    return tracker


def test_the_box_follows_and_scales_with_depth():
    box, confidence = started().update(*scene((60, 2.2, RED)))
    assert box == pytest.approx([60, 40, 27.3, 27.3], abs=0.5)
    assert confidence == pytest.approx(27 / 30)  # It was looked for at its former size.


def test_an_occluder_loses_the_target_and_a_search_finds_it_far_away():
    tracker = started()
    assert tracker.update(*scene((50, 2, RED), (40, 1, (30, 30, 220)))) == (None, 0)
    assert tracker.update(*scene()) == (None, 0)
    assert tracker.update(*scene((250, 4, RED)))[0] == pytest.approx([250, 40, 15, 15], abs=1)


def test_a_lookalike_at_another_depth_does_not_draw_the_box():
    assert started().update(*scene((50, 2, RED), (82, 1, RED)))[0] == pytest.approx(
        [50, 40, 30, 30]
    )


@pytest.mark.parametrize("unknown", [None, np.full((120, 320), np.nan)])
def test_without_depth_it_goes_by_colour(unknown):
    tracker = RGBDTracker()
    tracker.initialize(scene((50, 2, RED))[0], unknown, np.array([50.0, 40, 30, 30]))
    assert tracker.update(scene((200, 2, RED))[0], unknown)[0] == pytest.approx([200, 40, 30, 30])


def test_a_first_box_outside_the_image_is_refused():
    with pytest.raises(devkit.InputError, match="outside the image"):
        RGBDTracker().initialize(*scene(), np.array([400.0, 40, 30, 30]))


def test_it_finds_the_demos_walker_again_and_reports_the_absences(tmp_path):
    dataset = devkit.open_dataset(write_cdtb(tmp_path / "cdtb"))
    devkit.run_tracker(RGBDTracker, dataset, tmp_path / "rgbd")
    scores = devkit.evaluate("cdtb", dataset, tmp_path / "rgbd")
    assert scores["F"] > 0.6
    assert scores["recall"] > 1.5 * scores["Re0"]
    assert scores["TNR"] == 1
