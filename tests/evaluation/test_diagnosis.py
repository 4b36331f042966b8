import re

import numpy as np
import pytest

import devkit
from devkit import Boxes2D, Boxes3D


@pytest.fixture
def walkers(rng):
    frame, track = (grid.ravel() for grid in np.indices((40, 12)))
    start, heading = rng.uniform(-12, 12, (12, 2))[track], rng.uniform(-3, 3, 12)[track]
    place = start + 0.09 * frame[:, None] * np.c_[np.cos(heading), np.sin(heading)]
    columns = {"frame": frame + 2, "track_id": track, "score": 1}
    xywh = np.c_[1880 + 100 * place[:, 0], 150 + 8 * place[:, 1], np.full((480, 2), (60, 150))]
    return Boxes2D.from_xywh(xywh, **columns), Boxes3D(
        np.c_[place, 0 * frame], [0.9, 0.5, 1.7], heading, **columns
    )


def noisy(boxes):
    rng = np.random.default_rng(0)
    if isinstance(boxes, Boxes2D):
        return boxes.replace(xyxy=boxes.xyxy + rng.normal(0, 2, boxes.xyxy.shape))
    return boxes.replace(center=boxes.center + rng.normal(0, 0.03, boxes.center.shape))


@pytest.mark.parametrize(
    ("slip", "expected"),
    [
        (lambda b: {"size": b.size[:, [1, 0, 2]]}, "length and width are swapped ("),
        (lambda b: {"yaw": -b.yaw}, "the yaw has the wrong sign"),
        (lambda b: {"center": b.center - [0, 0, 0.85]}, "the bottom was given for the centre"),
        (lambda b: {"center": b.center[:, [1, 0, 2]]}, "x and y are swapped"),
        (lambda b: {"center": b.center[:, [1, 2, 0]] * [-1, -1, 1]}, "in camera axes"),
        (lambda b: {"frame": b.frame + 1}, "frame numbers are 1 too high"),
        (lambda b: {"frame": b.frame - 2}, "frame numbers are 2 too low"),
    ],
)
def test_slips_in_3d_are_named_but_not_repaired(walkers, slip, expected):
    _, truth = walkers
    found = noisy(truth)
    clean = devkit.evaluate("jrdb-track3d", truth, found)
    slipped = devkit.evaluate("jrdb-track3d", truth, found.replace(**slip(found)))
    assert clean.notes == []
    assert expected in slipped.notes[0]
    assert slipped["HOTA"] < clean["HOTA"] - 0.03


@pytest.mark.parametrize(
    ("slip", "expected"),
    [
        (
            lambda xyxy: xyxy + np.c_[0 * xyxy[:, :2], xyxy[:, :2]],
            "right and bottom stand where width",
        ),
        (lambda xyxy: xyxy + np.array([30, 75, 30, 75]), "the centre stands where left and top"),
        (lambda xyxy: xyxy / [3760, 480, 3760, 480], "fractions of the image"),
    ],
)
def test_slips_in_2d(walkers, slip, expected):
    truth, _ = walkers
    assert devkit.evaluate("jrdb-det2d", truth, noisy(truth)).notes == []
    (note,) = devkit.evaluate(
        "jrdb-det2d", truth, truth.replace(xyxy=slip(noisy(truth).xyxy))
    ).notes
    assert expected in note
    assert re.search(r"AP from 0\.\d% to 100\.0%", note)


def test_merely_bad_results_get_no_explanation(walkers, rng):
    _, truth = walkers
    found = truth.replace(center=truth.center + rng.normal(0, 0.5, truth.center.shape))
    assert devkit.evaluate("jrdb-det3d", truth, found).notes == []
