import shutil
import subprocess
import sys

import numpy as np
import pytest

import devkit
from devkit.datasets.cdtb.download import open_cdtb
from devkit.evaluation.cdtb.evaluate import evaluate_cdtb
from devkit.evaluation.cdtb.overlap import exact_overlap, pixel_overlap
from tests.rgbd import write_files, write_sequence

BOX, HALF, NONE = "0,0,10,10", "0,0,10,5", "nan,nan,nan,nan"
TRUTHS = {"a": [BOX, BOX, NONE, NONE, BOX], "b": [BOX, BOX, BOX]}
ALL = "corrected", "official", "vot-0.5"


def write_run(folder, **sequences):
    for name, (boxes, confidence) in sequences.items():
        files = {"_001.txt": boxes, "_001_confidence.value": map(str, confidence)}
        stem = f"rgbd-unsupervised/{name}/{name}"
        write_files(folder, {stem + end: "\n".join(lines) + "\n" for end, lines in files.items()})
    return folder


@pytest.fixture
def root(tmp_path):
    tags = {"dark-scene.tag": "1\n1\n0\n0\n1\n", "out-of-frame.tag": "0\n1\n1\n0\n0\n"}
    for name, truth in TRUTHS.items():
        extra = tags if name == "a" else {}
        write_sequence(
            tmp_path / "sequences" / name, truth, sequence="width=40\nheight=30", **extra
        )
    write_run(tmp_path / "results/copy", **{n: (t, [1] * len(t)) for n, t in TRUTHS.items()})
    write_run(
        tmp_path / "results/a-fair-one",
        a=(["1", HALF, BOX, BOX, BOX], ["", 0.9, 0.8, 0.1, 0.7]),
        b=(["1", "0", BOX], ["", 5, 0.75]),
    )
    return tmp_path


def test_the_papers_measures_worked_by_hand(root):
    scores = evaluate_cdtb(root, root / "results/a-fair-one").scores()
    assert scores.overall == pytest.approx(
        {"precision": 0.75, "recall": 0.625, "F": 15 / 22, "threshold": 0.7}
        | {"Re0": 0.375, "success": 0.5, "TNR": 0.5}
    )
    assert scores.sequences["b"] == pytest.approx(
        {"precision": 1, "recall": 0.5, "F": 2 / 3, "Re0": 0, "success": 0.5}
    )
    assert scores.breakdowns == {
        "attribute": {
            "dark-scene": {
                "precision": 0.75,
                "recall": 0.75,
                "F": 0.75,
                "threshold": 0.7,
                "frames": 2,
            }
        },
        "absence": {"out-of-frame": {"TNR": 0, "frames": 1}},
    }
    assert scores.curves["recall"] == [0, 0.125, 0.125, 0.375, 0.625, 0.625]


def test_the_truth_itself_under_each_protocol(root):
    evaluation = evaluate_cdtb(root, root / "results/copy", protocol=ALL)
    found = [evaluation.scores(name)[figure] for name in ALL for figure in ("precision", "recall")]
    assert found == pytest.approx([1, 1, 1, (5 / 3 + 1) / 2, (3 / 5 + 1) / 2, 1])
    assert "recall can exceed 1" in evaluation.notes[0]


def test_a_folder_or_zip_of_runs_is_ranked(root):
    archive = shutil.make_archive(root / "all", "zip", root / "results")
    for results in root / "results", archive:
        assert list(evaluate_cdtb(root, results).runs) == ["copy", "a-fair-one"]
    assert list(evaluate_cdtb(root, root / "results/copy/rgbd-unsupervised").runs) == ["copy"]


def test_tables_score_as_files_do(root):
    dataset = open_cdtb(root)
    tables = {one.name: one.boxes2d().replace(score=1.0) for one in dataset}
    in_files = evaluate_cdtb(root, root / "results/copy").scores()
    assert evaluate_cdtb(dataset, tables).scores() == in_files
    assert evaluate_cdtb(dataset["a"], dataset["a"].boxes2d(), missing_confidence=0)["F"] == 1
    table = tables["a"]
    for faulty, message in [
        (table.replace(frame=table.frame - 1), "frame 0, but frames count from 1 to 5"),
        (table.replace(frame=2), "several boxes in frame 2"),
        (table.replace(score=None), "no score column"),
        (table.replace(frame=None), "frame column"),
    ]:
        with pytest.raises(devkit.InputError, match=message):
            evaluate_cdtb(dataset["a"], faulty)


def test_a_missing_sequence_is_an_error_unless_it_is_left_out(root):
    shutil.rmtree(root / "results/copy/rgbd-unsupervised/b")
    with pytest.raises(devkit.InputError, match=r"copy.*1 of 2 sequences missing: b"):
        evaluate_cdtb(root, root / "results")
    evaluation = evaluate_cdtb(root, root / "results", sequences="a")
    assert (evaluation.sequences, evaluation.left_out) == (["a"], ["b"])


@pytest.mark.parametrize(
    ("truth", "results", "options", "message"),
    [
        ("results", "results", {}, "holds <sequence>/groundtruth.txt"),
        (".", "sequences", {}, "holds no results: expected a/a_001.txt"),
        (".", "results", {"protocol": "paper"}, "one of corrected, official, vot-0.5"),
        (".", "results", {"missing_confidence": np.nan}, "must be finite"),
    ],
)
def test_wrong_arguments_are_explained(root, truth, results, options, message):
    with pytest.raises(devkit.InputError, match=message):
        evaluate_cdtb(root / truth, root / results, **options)


def test_doubtful_truth_is_noted(root):
    files = {"groundtruth.txt": "0,0,10,0,10,10\n0,0,0,0\n", "sequence": "length=3"}
    write_files(root / "sequences/b", files)
    ends, flat, shapes = evaluate_cdtb(root, root / "results/copy").notes
    assert "of b ends before" in ends
    assert "without area in 1 frame" in flat
    assert "polygon or mask in 1 frame" in shapes


def test_a_tracker_that_never_answers_scores_zero_and_its_scores_are_saved(root):
    mute = {name: (["0"] * len(truth), ["nan"] * len(truth)) for name, truth in TRUTHS.items()}
    write_run(root / "results/mute", **mute)
    evaluation = evaluate_cdtb(root, root / "results", protocol=ALL)
    assert [evaluation.scores(name, "mute")["F"] for name in ALL] == [0, 0, 0]
    evaluation.save(root / "scores.json")
    assert devkit.Evaluation.load(root / "scores.json") == evaluation


def test_overlaps_agree_with_iou_and_with_counting_pixels(rng):
    first, second = np.dstack([rng.uniform(-8, 25, (2, 200, 2)), rng.uniform(2, 30, (2, 200, 2))])
    matrix = devkit.iou(devkit.Boxes2D.from_xywh(first), devkit.Boxes2D.from_xywh(second))
    np.testing.assert_allclose(exact_overlap(first, second), matrix.diagonal(), atol=1e-12)

    x, y, width, height = np.round([first, second]).transpose(2, 0, 1)[..., None, None]
    v, u = np.mgrid[:30, :40]
    masks = (u >= x) & (u < x + width) & (v >= y) & (v < y + height)
    counted = masks.all(axis=0).sum(axis=(1, 2)) / masks.any(axis=0).sum(axis=(1, 2)).clip(1)
    np.testing.assert_array_equal(pixel_overlap(first, second, (40, 30), 0), counted)


def test_scoring_imports_nothing_slow(root):
    script = (
        "import sys; from devkit.evaluation.cdtb.evaluate import evaluate_cdtb;"
        "evaluate_cdtb(*sys.argv[1:]); print({'numba', 'scipy', 'cv2'} & sys.modules.keys())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, root, root / "results"])
    assert printed.strip() == b"set()"
