"""The VOT toolkit's own answers, and a second opinion on the paper's definition."""

import json
from pathlib import Path

import numpy as np
import pytest

from devkit.datasets.cdtb.download import open_cdtb
from devkit.datasets.cdtb.lines import read_regions
from devkit.evaluation.cdtb.evaluate import evaluate_cdtb
from devkit.evaluation.cdtb.overlap import pixel_overlap
from devkit.evaluation.cdtb.protocols import PROTOCOLS
from devkit.evaluation.cdtb.runs import find_runs
from devkit.evaluation.cdtb.scoring import compare
from devkit.io.documents import Document
from devkit.metrics import long_term

TOOLKITS = {"official": "vot_toolkit_0.9.0", "vot-0.5": "vot_toolkit_0.5.3"}
CASES = "stc_real", "cdtb_results_standin_truth", "yamaha_real_truth", "tiny_oddities"


def close(expected):
    return pytest.approx(expected, rel=0, abs=1e-12)


def load(shared, case, name="expected"):
    return json.loads((shared / f"conformance/cdtb/{case}/{name}.json").read_text())


def figures(expected):
    return {name: close(expected[name.lower()]) for name in ("precision", "recall", "F")}


def score(shared, case, protocol):
    root = shared / "conformance/cdtb" / case
    return evaluate_cdtb(root, root / "results", protocol=protocol, missing_confidence=0)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("protocol", TOOLKITS)
def test_scores_match_the_toolkit(shared, case, protocol):
    evaluation, answers = score(shared, case, protocol), load(shared, case)[TOOLKITS[protocol]]
    assert evaluation.runs.keys() == answers.keys()
    for run, expected in answers.items():
        scores = evaluation.scores(run=run)
        assert figures(expected).items() <= scores.overall.items()
        assert np.argmax(scores.curves["F"]) == expected["best_index"]
        for name in "precision", "recall", "F":
            curve = np.nan_to_num(np.array(expected[f"{name.lower()}_curve"], float))
            assert scores.curves[name] == close(curve)
        assert scores.curves["threshold"][1:-1] == expected["thresholds"][1:-1]
        for name, sequence in expected["sequences"].items():
            assert scores.sequences[name]["precision"] == close(sequence["precision"])
            assert scores.sequences[name]["recall"] == close(sequence["recall"])


@pytest.mark.parametrize("case", CASES)
def test_every_frame_has_the_toolkits_overlap(shared, case):
    root, answers = shared / "conformance/cdtb" / case, load(shared, case)
    dataset = open_cdtb(root)
    for name, run in find_runs(root / "results", dataset.sequences).items():
        for sequence in dataset:
            trajectory = run.sequences[sequence.name](sequence.length(), 0)
            new, old = (answers[key][name]["sequences"][sequence.name] for key in TOOLKITS.values())
            expected = np.array(new["overlaps"])
            assert (compare(sequence, trajectory, PROTOCOLS["official"]).overlap == expected).all()
            expected[old["frames_with_overlap_0_instead_of_1"]] = 0
            assert (compare(sequence, trajectory, PROTOCOLS["vot-0.5"]).overlap == expected).all()


@pytest.mark.parametrize("case", CASES)
def test_corrected_scores_match_the_second_opinion(shared, case):
    evaluation = score(shared, case, "corrected")
    for run, expected in load(shared, case)["paper_reading_not_an_oracle"].items():
        scores = evaluation.scores(run=run)
        assert figures(expected).items() <= scores.overall.items()
        assert scores["threshold"] == expected["threshold"] or expected["threshold"] == "inf"
        assert scores["Re0"] == close(expected["recall_no_redetection"])
        assert scores["success"] == close(expected["ptb_success"])
        rate = expected["true_negative_rate"]
        assert scores.overall.get("TNR") == (None if rate is None else close(rate))
        for tag, row in expected.get("attributes", {}).items():
            if "f" in row:
                assert figures(row).items() <= scores.breakdowns["attribute"][tag].items()
            else:
                rate = close(row["true_negative_rate"])
                assert scores.breakdowns["absence"][tag] == {"TNR": rate, "frames": row["frames"]}


@pytest.mark.parametrize("protocol", TOOLKITS)
def test_overlap_of_odd_pairs(shared, protocol):
    given = load(shared, "overlap_pairs", "input")
    texts = ("\n".join(pair[side] for pair in given["pairs"]) for side in ("result", "truth"))
    boxes = (read_regions(Document(Path(), text.encode())).xywh for text in texts)
    size, degenerate = (given["width"], given["height"]), PROTOCOLS[protocol].degenerate_overlap
    expected = load(shared, "overlap_pairs")[TOOLKITS[protocol]]
    assert pixel_overlap(*boxes, size, degenerate).tolist() == expected


def test_sampled_thresholds(shared):
    expected = load(shared, "thresholds")["vot_toolkit_0.9.0"]
    for key, confidence in load(shared, "thresholds", "input")["scores"].items():
        thresholds = long_term.sampled_thresholds(np.array(confidence, float), 100)
        assert thresholds.tolist() == list(map(float, expected[key]))


def test_tags_are_the_toolkits(shared):
    expected = load(shared, "tiny_oddities")["tagged_frames_vot_toolkit_0.9.0"]
    for sequence in open_cdtb(shared / "conformance/cdtb/tiny_oddities"):
        tagged = {tag: np.flatnonzero(mask).tolist() for tag, mask in sequence.frame_tags().items()}
        assert tagged == expected.get(sequence.name, {})
