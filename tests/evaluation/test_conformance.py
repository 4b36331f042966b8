"""The official scorers' answers, and those of a second implementation with each repair."""

import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import devkit
from devkit.evaluation.jrdb.comparison import Comparison, Objects
from devkit.evaluation.jrdb.protocols import CORRECTED, OFFICIAL
from devkit.io.tree import Folder

REPAIRS = {
    "seam": {"flat_panorama": False},
    "recall": {"sampled_cutoffs": False},
    "row_order": {"labels_in_file_order": False},
    "iou3d": {"enclosing_height": False},
    "empty": {"odd_empty_frames": False},
    "placeholders": {"counts_placeholders": False},
    "motp": {"motp_is_distance": False},
    "occluded": {"punishes_hidden": False},
    "identity_threshold": {"identity_at_half": False},
    "range": {"unlimited_range": False},
    "gaps": {"skips_empty_frames": False},
}
# The second implementation keeps the mirrored boxes; test_negated_yaws covers their repair.
PROTOCOLS = [
    OFFICIAL,
    replace(CORRECTED, name="all", mirrored_boxes=True),
    *(replace(OFFICIAL, name=name, **change) for name, change in REPAIRS.items()),
]
OUR_NAMES = {
    "CLR_F1": "F1",
    "CLR_FN": "FN",
    "CLR_FP": "FP",
    "CLR_TP": "TP",
    "CLR_Pr": "precision",
    "CLR_Re": "recall",
    "Dets": "results",
    "GT_Dets": "labels",
    "IDs": "result_tracks",
    "GT_IDs": "label_tracks",
    "Frames": "frames",
    "OSPA": "OSPA2",
    "OSPA_CARD": "OSPA2_cardinality",
    "OSPA_LOC": "OSPA2_localisation",
    "ap": "AP",
    "ospa": "OSPA",
    "cardinality": "OSPA_cardinality",
    "localisation": "OSPA_localisation",
}


def answers(case, score):
    """The expected result of a score, by protocol."""
    expected = json.loads((case / "expected.json").read_text())
    repaired = {name: entry["result"] for name, entry in expected["repaired"][score].items()}
    return {"official": expected["official"][score], **repaired}


def assert_same(scores, expected, protocol):
    assert scores.sequences.keys() == expected["sequences"].keys()
    scopes = {"overall": (scores.overall, scores.curves, expected["combined"])}
    for name, theirs in expected["sequences"].items():
        scopes[name] = scores.sequences[name], scores.sequence_curves[name], theirs
    for scope, (figures, curves, theirs) in scopes.items():
        if "CLEAR" in theirs:
            theirs = {key: value for metric in theirs.values() for key, value in metric.items()}
            true = np.array(curves["DetRe"]) * figures["labels"]
            curves = curves | {
                "HOTA_TP": true,
                "HOTA_FN": figures["labels"] - true,
                "HOTA_FP": figures["results"] - true,
            }
            del theirs["CLR_Frames"]  # FP_per_frame holds it.
            total = theirs.pop("MOTP_sum")
            assert figures["MOTP"] * figures["TP"] == pytest.approx(total, rel=1e-6)
        for key, value in theirs.items():
            ours = curves[key] if isinstance(value, list) else figures[OUR_NAMES.get(key, key)]
            assert_allclose(ours, value, rtol=0, atol=1e-6, err_msg=f"{protocol} {scope} {key}")


@pytest.mark.parametrize("iou", [0.3, 0.5, 0.7])
@pytest.mark.parametrize(
    ("name", "modality"),
    [
        *[(name, modality) for name in ("det_labels", "det_rules") for modality in ("2d", "3d")],
        ("det2d_real", "2d"),
        ("det3d_real", "3d"),
    ],
)
def test_detection(shared, name, modality, iou):
    case = shared / "conformance/jrdb" / name
    files = case / "gt.zip", case / "pred.zip"
    evaluation = devkit.evaluate(f"jrdb-det{modality}", *files, protocol=PROTOCOLS, iou=iou)
    for protocol, expected in answers(case, f"ap{modality}").items():
        assert_same(evaluation.scores(protocol), expected[str(iou)], protocol)
    for protocol, expected in answers(case, f"ospa{modality}").items():
        assert_same(evaluation.scores(protocol), expected, protocol)


@pytest.mark.parametrize("modality", ["2d", "3d"])
@pytest.mark.parametrize("name", ["labels", "real", "rules"])
def test_tracking(shared, name, modality):
    case = shared / f"conformance/jrdb/trk{modality}_{name}"
    evaluation = devkit.evaluate(
        f"jrdb-track{modality}", case / "gt", case / "pred", protocol=PROTOCOLS
    )
    for protocol, expected in answers(case, f"trk{modality}").items():
        assert_same(evaluation.scores(protocol, "tracker"), expected, protocol)


def copy_with_negated_yaws(source, target, column):
    for folder, names in Folder.open(source).search(lambda f: not f.folders and f.files):
        for name in names:
            rows = [line.split() for line in folder.read(name).decode().splitlines()]
            text = "".join(
                " ".join([*r[:column], str(-float(r[column])), *r[column + 1 :]]) + "\n"
                for r in rows
            )
            path = target / folder.path.relative_to(source) / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
    return target


def test_negated_yaws_give_the_corrected_protocol_the_repaired_answers(shared, tmp_path):
    case = shared / "conformance/jrdb/det3d_real"
    files = [
        copy_with_negated_yaws(case / f"{side}.zip", tmp_path / side, 15) for side in ("gt", "pred")
    ]
    scores = devkit.evaluate("jrdb-det3d", *files).scores()
    assert_same(scores, answers(case, "ap3d")["all"]["0.3"], "corrected")
    assert_same(scores, answers(case, "ospa3d")["all"], "corrected")

    case = shared / "conformance/jrdb/trk3d_labels"
    files = [
        copy_with_negated_yaws(case / side, tmp_path / "t" / side, 16) for side in ("gt", "pred")
    ]
    assert_same(
        devkit.evaluate("jrdb-track3d", *files).scores(), answers(case, "trk3d")["all"], "corrected"
    )


def test_3d_iou_pairs(shared):
    pairs = json.loads((shared / "conformance/jrdb/iou3d_pairs/expected.json").read_text())["pairs"]

    def solids(side):
        x, y, z, length, height, width, ry = np.array([pair[side] for pair in pairs]).T
        center, size = np.c_[z, -x, height / 2 - y], np.c_[width, length, height]
        return devkit.Boxes3D(center, size, -ry, frame=np.arange(len(pairs)))

    labels, results = solids("gt"), solids("pred")
    assert_allclose(devkit.iou(labels, results).diagonal(), [p["exact"] for p in pairs], atol=1e-9)
    protocol, official = replace(OFFICIAL, mirrored_boxes=False), np.zeros(len(pairs))
    comparison = Comparison(Objects(labels), Objects(results), len(pairs))
    found = comparison.iou(comparison.shared_outside_ap(comparison.shared(protocol), protocol))
    official[found.label] = found.similarity
    meant = ["G3" not in pair["faults"] for pair in pairs]
    expected = np.array([pair["official_tracking"] for pair in pairs])
    assert_allclose(official[meant], expected[meant], rtol=0, atol=1e-6)
