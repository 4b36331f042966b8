"""Tracking and detection, on cases worked out on paper."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

import devkit
from devkit.datasets.argoverse.download import open_argoverse
from devkit.evaluation.argoverse.evaluate import evaluate_argoverse
from devkit.evaluation.argoverse.protocols import CORRECTED
from tests.argoverse_files import cuboid, write_cuboids, write_log, write_maps, write_pose

BOTH = ["corrected", "official"]
CAR = [cuboid(10)]


@pytest.fixture
def score(tmp_path):
    """Scores records by log and timestamp; a list is the frames of one log."""

    def score(benchmark, truth, results, **options):
        folders = []
        for name, logs in ("val", truth), ("run", results):
            shutil.rmtree(tmp_path / name, ignore_errors=True)
            logs = {"a": dict(enumerate(logs))} if isinstance(logs, list) else logs
            folders.append(write_cuboids(tmp_path / name, logs))
        options = {"protocol": BOTH, "maps": False} | options
        return evaluate_argoverse(f"argoverse-{benchmark}", *folders, **options)

    return score


def each(evaluation, figure):
    return [scores[figure] for scores in evaluation.runs["run"].values()]


def test_omitted_frames_are_misses_unless_official(score):
    evaluation = score("track", [CAR] * 4, [CAR])
    assert (each(evaluation, "MOTA"), each(evaluation, "frames")) == ([0.25, 1], [4, 1])
    assert "skips the frames" in evaluation.notes[0]
    assert evaluation.notes[1] == "run: 3 missing frames counted as empty; official skips them."


def test_boxes_without_a_score_are_counted(score):
    notes = score("det", [CAR], [[cuboid(10, score=0.5), cuboid(20)]]).notes
    assert "run: 1 of 2 boxes have no score, and were given 1." in notes


def test_a_misnamed_file_among_good_ones_is_refused(score):
    with pytest.raises(devkit.InputError, match=r"labels_1\.0\.json is not named by the time"):
        score("track", [CAR] * 2, {"a": {0: CAR, 1.0: CAR}})


def test_a_link_gives_a_split_its_name_and_its_maps(tmp_path):
    write_log(tmp_path / "far/away/on/a/disk/a", [0])
    write_cuboids(tmp_path / "far/away/on/a/disk", {"a": {0: CAR}})
    write_pose(tmp_path / "far/away/on/a/disk/a", 0, 0)
    write_maps(tmp_path)
    (tmp_path / "val").symlink_to(tmp_path / "far/away/on/a/disk")
    dataset = devkit.open_dataset(tmp_path / "val")
    assert dataset.splits == ["val"]
    assert evaluate_argoverse("argoverse-det", dataset, tmp_path / "val").settings["roi"]


def test_a_missing_log_is_an_error_a_subset_or_empty(score):
    truth, results = {"a": {0: CAR}, "b": {0: CAR}}, {"a": {0: CAR}}
    with pytest.raises(devkit.InputError, match=r"1 of 2 logs missing: b\. "):
        score("track", truth, results)
    subset = score("track", truth, results, sequences="a", split="val")
    assert (subset["recall"], subset.left_out) == (1, ["b"])
    assert each(score("track", truth, results, missing="empty"), "recall") == [0.5, 1]
    with pytest.raises(devkit.NotAvailableError, match="no 'train' split; its known splits: val"):
        score("track", truth, results, split="train")


def test_ids_are_kept_apart_between_logs_unless_official(score):
    truth = {"a": {0: [cuboid(10, uuid="g")]}, "b": {0: [cuboid(10, uuid="h")]}}
    evaluation = score("track", truth, {"a": {0: CAR}, "b": {0: CAR}})
    assert each(evaluation, "IDF1") == [1, 0.5]
    assert evaluation.scores("official").sequences["b"]["IDF1"] == 1


def test_errors_come_from_the_matched_pairs(score):
    truth = [cuboid(10), cuboid(20, uuid="b", size=(8, 2, 1.5), yaw=np.pi / 2)]
    results = [cuboid(10, 1, size=(8, 2, 1.5), yaw=np.pi), cuboid(20, uuid="b", yaw=np.pi / 3)]
    evaluation = score("track", [truth], [results])
    assert each(evaluation, "MOTP") == each(evaluation, "MOTP_I") == [0.5, 0.5]
    assert each(evaluation, "MOTP_O") == pytest.approx([15, 105])


def test_the_paper_allows_a_quarter_metre_more(score):
    results = [[cuboid(10, 0, z)] for z in (1.99, 2, 2.24, 2.25)]
    assert each(score("track", [CAR] * 4, results, protocol=[*BOTH, "paper"]), "TP") == [1, 1, 3]
    with pytest.raises(devkit.InputError, match="one of corrected, official, not 'paper'"):
        score("det", [CAR], [CAR], protocol="paper")


def test_classes_and_ranges(score):
    truth = [cuboid(x, uuid=str(x)) for x in (29, 30, 60, 100)] + [cuboid(5, kind="PEDESTRIAN")]
    results = [truth[0], truth[2], cuboid(5, kind="BUS")]
    scores = score("track", [truth], [results]).scores()
    found = {group: (row["TP"], row["labels"]) for group, row in scores.breakdowns["class"].items()}
    assert [found[f"vehicle, {limit} m"] for limit in (30, 50, 100)] == [(1, 1), (1, 2), (2, 3)]
    assert (found["pedestrian, 30 m"], found["bus, 30 m"]) == ((0, 1), (0, 0))
    assert scores["MOTA"] == pytest.approx(2 / 3)
    ring = replace(CORRECTED, min_range=30)
    assert score("track", [truth], [results], protocol=ring)["labels"] == 1


def test_the_most_matches_are_made_unless_official(score):
    truth, results = ([cuboid(x + 1.9 * n, uuid=str(n)) for n in range(3)] for x in (10, 11.9))
    assert each(score("track", [truth], [results]), "TP") == [3, 2]


def test_no_match_is_the_worst_error_and_can_be_saved(score, tmp_path):
    score("track", [CAR], [[]]).save(tmp_path / "scores.json")
    evaluation = devkit.Evaluation.load(tmp_path / "scores.json")
    assert [evaluation[name] for name in ("MOTA", "MOTP", "MOTP_O", "MOTP_I")] == [0, 2, 90, 1]


def plain_clear(labels, results):
    """CLEAR MOT with dense matrices and SciPy: matches, switches, fragments and mostly tracked."""
    partner, history, switches = {}, {}, 0
    for ours, theirs in zip(labels, results, strict=True):
        apart = np.linalg.norm(ours.center[:, None] - theirs.center, axis=-1)
        cost, matches = np.where(apart < 2, apart, 1e6), {}
        for row, track in enumerate(ours.track_id):
            for column in np.flatnonzero(theirs.track_id == partner.get(track)):
                if cost[row, column] < 2:
                    matches[track], cost[row], cost[:, column] = partner[track], 1e6, 1e6
        for row, column in zip(*linear_sum_assignment(cost), strict=True):
            if cost[row, column] < 2:
                track, other = ours.track_id[row], theirs.track_id[column]
                switches += partner.get(track, other) != other
                matches[track] = partner[track] = other
        for track in ours.track_id:
            history[track] = history.get(track, "") + ("x" if track in matches else " ")
    return {
        "TP": sum(one.count("x") for one in history.values()),
        "IDSW": switches,
        "Frag": sum(max(len(one.split()) - 1, 0) for one in history.values()),
        "MT": sum(one.count("x") >= 0.8 * len(one) for one in history.values()),
    }


def test_a_dense_crowd_with_gaps_agrees_with_plain_matching(rng):
    paths = rng.uniform(10, 16, (12, 3)) + rng.normal(0, 0.3, (12, 12, 3)).cumsum(axis=0)
    labels, results = [], []
    for center in paths:
        boxes = devkit.Boxes3D(center, (4, 2, 1), 0, track_id=range(12), category="VEHICLE")
        ids = boxes.track_id + 12 * (rng.random(12) < 0.2)
        labels.append(boxes[rng.random(12) < 0.85])
        results.append(
            boxes.replace(center=rng.normal(center, 0.7), track_id=ids)[rng.random(12) < 0.9]
        )
    expected = plain_clear(labels, results)
    evaluation = evaluate_argoverse("argoverse-track", labels, results)
    assert {name: evaluation[name] for name in expected} == expected
    assert min(expected.values()) > 0


@pytest.mark.parametrize(
    ("benchmark", "results", "message"),
    [
        ("track", [CAR, CAR * 2], r"labels_1\.json: id a occurs twice"),
        ("track", [[cuboid(10, uuid=None)]], r"labels_0\.json: a box has no track id"),
        ("track", [[cuboid(10, kind="Car")]], "1 of 1 boxes have a class such as 'car'"),
        ("track", {"a": {7: CAR}}, "no file bears the time of a sweep"),
        ("track", {"a": {"x": CAR}}, "not named by the time of a sweep"),
        ("track", {"other": {0: CAR}}, "holds no results: expected a/per_sweep"),
        ("det", [CAR], r"labels_1\.json is missing; --missing empty"),
    ],
)
def test_bad_results_are_explained(score, benchmark, results, message):
    with pytest.raises(devkit.InputError, match=message):
        score(benchmark, [CAR, CAR], results)


def test_zips_several_runs_and_tables_agree(tmp_path):
    write_log(tmp_path / "val/a", [5, 6, 7])
    write_cuboids(tmp_path / "val", {"a": {6: CAR, 7: CAR}})
    write_cuboids(tmp_path / "runs/first", {"a": {5: CAR, 6: CAR, 7: []}})
    shutil.make_archive(tmp_path / "runs/second", "zip", tmp_path / "runs/first")
    evaluation = evaluate_argoverse("argoverse-track", tmp_path, tmp_path / "runs")
    assert {run: evaluation.scores(run=run)["MOTA"] for run in evaluation.runs} == {
        "first": 0.5,
        "second": 0.5,
    }
    assert evaluation.notes[0] == "first: 1 file of no labelled sweep left out."
    log = open_argoverse(tmp_path)["a"]
    box = log[1].boxes3d()
    for truth, results in (log, box), (log, {"a": {1: box}}), (log.boxes3d(), box):
        assert evaluate_argoverse("argoverse-track", truth, results)["MOTA"] == 0.5
    for results, message in (
        (box.replace(frame=3), "past the last one, 2"),
        (box.replace(track_id=None), "results of a: .* needs a track_id"),
        (box.replace(reference="world"), "apply ego_from_world"),
    ):
        with pytest.raises(devkit.InputError, match=message):
            evaluate_argoverse("argoverse-track", log, results)


def test_detection_on_paper(score):
    found = cuboid(10, 0.75, size=(4, 1, 3), yaw=np.pi / 2, score=0.9)
    evaluation = score("det", [CAR * 2], [[found]])
    # It matches at three of the four thresholds, and the label's copy is not a miss.
    expected = {"AP": 0.75, "ATE": 0.75, "ASE": 0.75, "AOE": np.pi / 2}
    expected["CDS"] = 0.75 * (0.625 + 0.25 + 0.5) / 3
    assert evaluation.scores().overall == pytest.approx(expected | {"labels": 1, "results": 1})
    assert each(evaluation, "AP") == [0.75, 0.25]
    assert [one.breakdowns["class"]["bus"]["AOE"] for one in evaluation.runs["run"].values()] == [
        np.pi,
        1,
    ]


def test_only_the_best_claimant_can_be_right(score):
    assert score("det", [CAR], [[cuboid(10, score=0.5), cuboid(50, score=0.9)]])["AP"] == 0
    # In another frame it claims nothing, and only halves the precision.
    evaluation = score("det", [CAR, []], [[cuboid(10, score=0.5)], [cuboid(10, score=0.9)]])
    assert evaluation["AP"] == 0.5


def test_only_500_detections_of_a_sweep_count(score):
    clutter = [cuboid(50, n / 100, score=0.9) for n in range(500)]
    evaluation = score("det", [[*CAR, cuboid(50, 30)]], [[cuboid(10, score=0.1), *clutter]])
    assert (evaluation["results"], evaluation["AP"]) == (500, 0)


def test_the_region_of_interest_needs_one_corner_a_pose_and_a_map(tmp_path):
    boxes = [cuboid(0, y, score=1) for y in (0, 9, 10)]
    log = write_log(tmp_path / "data/val/a")
    sides = write_cuboids(log.parent, {"a": {0: boxes}}), tmp_path / "run"
    write_cuboids(sides[1], {"a": {0: boxes}})
    with pytest.raises(devkit.NotAvailableError, match="no map_files folder"):
        evaluate_argoverse("argoverse-det", *sides)
    maps = write_maps(tmp_path / "data")
    with pytest.raises(devkit.NotAvailableError, match=r"egovehicle_0\.json is missing"):
        evaluate_argoverse("argoverse-det", *sides)
    write_pose(log, 0, 1150, 800)
    for option, count in (None, 2), (maps, 2), (False, 3):
        evaluation = evaluate_argoverse("argoverse-det", *sides, maps=option)
        assert (evaluation["labels"], evaluation["results"], evaluation["AP"]) == (count, count, 1)
