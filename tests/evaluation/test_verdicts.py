import shutil
from collections import Counter

import numpy as np
import pytest

import devkit


def counts(verdicts):
    found = Counter(verdicts.attributes["verdict"].tolist())
    hits, switches = found["hit"], found["switch"]
    return {"TP": hits + switches, "FN": found["miss"], "FP": found["false"], "IDSW": switches}


def spoiled(labels):
    """Every fifth box is dropped, every seventh is far off, and ids change in the last frame."""
    row, column = np.arange(len(labels)), "xyxy" if hasattr(labels, "xyxy") else "center"
    astray = (row % 7 == 0)[:, np.newaxis] * ((0, 300, 0, 300) if column == "xyxy" else (0, 0, 9))
    moved = {column: labels.require(column) + astray}
    ids = labels.track_id + 100 * (labels.frame == 2)
    return labels.replace(**moved, track_id=ids, score=row / len(row))[row % 5 > 0]


@pytest.mark.parametrize("benchmark", ["track2d", "track3d", "det2d", "det3d"])
def test_jrdb_verdicts_add_up_to_the_scores(generated, benchmark):
    sequence, name = generated[0], f"jrdb-{benchmark}"
    results = {sequence.name: spoiled(getattr(sequence, f"boxes{benchmark[-2:]}")())}
    found = counts(devkit.judge(generated, results, benchmark=name)[sequence.name])
    scores = devkit.evaluate(name, generated, results).runs["results"]["corrected"].overall
    assert found == {key: scores.get(key, 0) for key in found}
    assert min(found["TP"], found["FN"], found["FP"]) > 0
    assert (found["IDSW"] > 0) == benchmark.startswith("track")


@pytest.mark.parametrize("benchmark", ["jrdb-track2d", "jrdb-track3d"])
def test_verdicts_on_noisy_tracks_add_up_to_the_scores(either, benchmark):
    sequence, rng = either[0], np.random.default_rng(0)
    boxes = sequence.boxes3d() if benchmark.endswith("3d") else sequence.boxes2d()
    column, spread = ("center", 0.15) if benchmark.endswith("3d") else ("xyxy", [15, 0, 15, 0])
    moved = boxes.require(column) + rng.normal(size=(len(boxes), 1)) * spread
    ids = boxes.track_id + 1000 * (rng.random(len(boxes)) < 0.2)
    results = {sequence.name: boxes.replace(**{column: moved}, track_id=ids)}
    found = counts(devkit.judge(either, results, benchmark=benchmark)[sequence.name])
    scores = devkit.evaluate(benchmark, either, results)
    assert found == {key: scores[key] for key in found}
    assert min(found.values()) > 0


def test_predictions_for_an_export_are_judged(generated, tmp_path):
    devkit.export("mot", generated, tmp_path / "mot", labels_only=True)
    (truth,) = (tmp_path / "mot").rglob("gt.txt")
    shutil.copy(truth, run := tmp_path / f"{truth.parents[1].name}.txt")
    (verdicts,) = devkit.judge(generated, run, export=tmp_path / "mot").values()
    assert counts(verdicts)["TP"] > 0 == counts(verdicts)["FP"] == counts(verdicts)["FN"]


def test_unsure_results_can_be_left_out(generated):
    results = {generated[0].name: spoiled(generated[0].boxes2d())}
    found = counts(devkit.judge(generated, results, min_score=2)[generated[0].name])
    assert found["TP"] == found["FP"] == 0 < found["FN"]


def test_argoverse_verdicts_add_up_to_the_scores_of_all_classes(town):
    (verdicts,) = devkit.judge(devkit.open_dataset(town), town / "results/tracker").values()
    run = devkit.evaluate("argoverse-track", town, town / "results/tracker").runs["tracker"]
    classes = [one for name, one in run["corrected"].breakdowns["class"].items() if "100" in name]
    found = counts(verdicts)
    assert found == {key: sum(one[key] for one in classes) for key in found}


def test_a_cdtb_box_hits_at_half_overlap_and_is_false_while_the_target_is_away(walk):
    dataset = devkit.open_dataset(walk)
    target = dataset[0].target()
    away = int(np.flatnonzero(np.isnan(target[:, 0]))[0]) + 1
    xywh = [target[1] * (1, 1, 1, 0.6), target[2] * (1, 1, 1, 0.4), target[2]]
    results = devkit.Boxes2D.from_xywh(xywh, frame=[2, 3, away], score=1)
    (verdicts,) = devkit.judge(dataset, {dataset[0].name: results}).values()
    found = [
        verdicts.attributes["verdict"][verdicts.frame == n].tolist() for n in (1, 2, 3, 4, away)
    ]
    assert found == [["unscored"], ["hit", "result"], ["miss", "false"], ["miss"], ["false"]]


def test_results_must_be_one_run_of_this_dataset(walk):
    dataset = devkit.open_dataset(walk)
    with pytest.raises(devkit.InputError, match=r"several runs \(long-term, short-term\)"):
        devkit.judge(dataset, walk / "results")
    with pytest.raises(devkit.InputError, match="must be one of cdtb"):
        devkit.judge(dataset, walk / "results/long-term", benchmark="jrdb-det2d")
