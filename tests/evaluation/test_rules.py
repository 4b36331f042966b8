"""Small cases, worked out on paper, for each rule on which the protocols differ."""

import numpy as np
import pytest

import devkit
from devkit import Boxes2D, Boxes3D

PERSON = [100, 100, 140, 200]
SIZE = [0.5, 0.9, 1.7]


def scored(benchmark, truth, results, figure, **options):
    """The figure under the corrected, official and paper protocols."""
    protocols = "corrected", "official", "paper"
    evaluation = devkit.evaluate(benchmark, truth, results, protocol=protocols, **options)
    return pytest.approx([evaluation.scores(name)[figure] for name in protocols], abs=1e-4)


def flat(*xyxy, **columns):
    return Boxes2D(list(xyxy), track_id=np.arange(len(xyxy)), **{"score": 1} | columns)


def solids(*centers, yaw=0, **columns):
    return Boxes3D(
        list(centers), SIZE, yaw, track_id=np.arange(len(centers)), **{"score": 1} | columns
    )


def test_the_seam():
    truth, found = [flat([3740, 100, 3780, 200])] * 100, [flat([-20, 100, 20, 200])] * 100
    assert scored("jrdb-det2d", truth, found, "AP") == [1, 0, 1]
    assert scored("jrdb-track2d", truth, found, "MOTA") == [1, -1, 1]


def test_recall_is_not_rounded_up():
    truth = [flat(PERSON)] * 1000
    assert scored("jrdb-det2d", truth, truth[:2], "AP", missing="empty") == [0, 0.025, 1 / 11]
    assert scored("jrdb-det2d", truth[:10], truth[:10], "AP") == [1, 0.225, 1]


def test_a_crowd_of_120_is_not_capped():
    crowd = flat(*([30 * n, 100, 30 * n + 25, 200] for n in range(120)))
    assert scored("jrdb-det2d", crowd, crowd, "AP") == [1, 1, 1]


def test_an_ignored_label_takes_no_detection_from_a_counted_one():
    truth = [flat(PERSON, [104, 100, 144, 200], attributes={"occlusion": [3, 0]})] * 100
    assert scored("jrdb-det2d", truth, [flat([103, 100, 143, 200])] * 100, "AP") == [1, 0, 1]


def test_an_iou_of_exactly_a_half_is_a_miss_for_ap_but_a_match_for_clear():
    truth, found = [flat(PERSON)] * 50, [flat([100, 100, 140, 150])] * 50
    assert scored("jrdb-det2d", truth, found, "AP") == [0, 0, 0]
    assert scored("jrdb-track2d", truth, found, "MOTA") == [1, 1, 1]


def test_ospa_and_scores():
    assert scored("jrdb-det2d", flat(PERSON), flat(PERSON, score=0.6), "OSPA") == [0.4, 0.4, 0]
    truth = solids([3, 0, 0])
    assert scored("jrdb-det3d", truth, truth.replace(score=0.6), "OSPA") == [4 / 7, 4 / 7, 0]


def test_ospa_range_and_empty_frames():
    truth = solids([6, 0, 0])
    assert scored("jrdb-det3d", truth, truth, "OSPA") == [0, 1, 0]
    assert scored("jrdb-det3d", truth, truth[:0], "OSPA") == [0, 1, 1]


def test_vertical_error_is_not_rewarded():
    truth, raised = solids([3, 0, 0]), solids([3, 0, 0.2])
    assert scored("jrdb-track3d", truth, raised, "LocA(0)") == [15 / 19, 19 / 15, 15 / 19]


def test_boxes_are_not_mirrored():
    truth, beside = solids([3, 0, 0], yaw=-np.pi / 4), solids([3.3, 0.3, 0], yaw=-np.pi / 4)
    step = 0.3 * 2**0.5
    along, across = (0.9 - step) / (0.9 + step), (0.5 - step) / (0.5 + step)
    assert scored("jrdb-track3d", truth, beside, "LocA(0)") == [along, across, along]


def test_one_change_of_id_in_four_frames():
    truth = Boxes2D([PERSON] * 4, frame=range(4), track_id=1)
    found = truth.replace(track_id=[1, 1, 10**13, 10**13])
    for figure, value in {"MOTA": 0.75, "IDF1": 0.5, "HOTA": 0.7071, "IDSW": 1}.items():
        assert scored("jrdb-track2d", truth, found, figure) == [value] * 3


def test_motp_is_the_mean_iou():
    truth, found = flat([100, 100, 150, 220]), flat([110, 100, 160, 220])
    assert scored("jrdb-track2d", truth, found, "MOTP") == [2 / 3, 1 / 3, 2 / 3]


@pytest.mark.parametrize(
    "marks", [{"attributes": {"occlusion": [0, 3]}}, {"ignore": [False, True]}]
)
def test_tracking_a_hidden_person_is_no_fault(marks):
    truth = flat(PERSON, [300, 100, 340, 200], **marks)
    assert scored("jrdb-track2d", truth, truth, "MOTA") == [1, 0, 1]


def test_the_3d_range_and_the_identity_threshold():
    truth, found = solids([3, 0, 0], [30, 0, 0]), solids([3, 0.4, 0])
    assert scored("jrdb-track3d", truth, found, "MOTA") == [1, 0.5, 1]
    assert scored("jrdb-track3d", truth, found, "IDF1") == [1, 0, 1]


def test_a_gap_is_a_fragmentation():
    truth = Boxes2D([PERSON] * 6, frame=range(6), track_id=1)
    assert scored("jrdb-track2d", truth, truth[[0, 1, 4, 5]], "Frag") == [1, 0, 1]


def test_ospa2_over_the_span():
    truth = Boxes2D([PERSON] * 2, frame=[0, 9], track_id=1)
    assert scored("jrdb-track2d", truth, truth[:1], "OSPA2") == [0.5, 0.5, 0.1]


def test_nobody_on_either_side_is_no_crash():
    nobody = [flat()] * 3
    assert scored("jrdb-track2d", nobody, nobody, "OSPA2") == [0, 0, 0]
    assert scored("jrdb-det2d", nobody, nobody, "AP") == [0, 0, 0]


@pytest.mark.parametrize("benchmark_name", ["jrdb-det3d", "jrdb-track3d"])
def test_breakdowns(benchmark_name):
    truth = solids([3, 0, 0], [0, 12, 0], attributes={"occlusion": [0, 2]})
    names = "bytes-cafe-2019-02-07_0", "meyer-green-2019-03-16_0"
    found = dict(zip(names, [truth, solids([3, 0, 0], [0, -11, 0])], strict=True))
    scores = devkit.evaluate(benchmark_name, dict.fromkeys(names, truth), found).scores()
    recalls = {
        kind: {name: row["recall"] for name, row in rows.items()}
        for kind, rows in scores.breakdowns.items()
    }
    assert recalls == {
        "place": {"indoor": 1, "outdoor": 0.5},
        "occlusion": {"fully visible": 1, "severely occluded": 0.5},
        "distance": {"0-5 m": 1, "10-15 m": 0.5},
    }
    assert [row["FP"] for row in scores.breakdowns["distance"].values()] == [0, 1]
    assert scores["TP"] == sum(row["TP"] for row in scores.sequences.values()) == 3
