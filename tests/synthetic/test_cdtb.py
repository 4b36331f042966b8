import numpy as np
import pytest

from devkit.cli.depth import align_depth
from devkit.datasets.cdtb.download import open_cdtb
from devkit.evaluation.cdtb.evaluate import evaluate_cdtb
from devkit.io.depth import read_depth
from devkit.synthetic.cdtb import SEQUENCE, write_cdtb


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_cdtb(tmp_path_factory.mktemp("cdtb"))


def test_the_target_is_absent_in_both_ways_and_returns(root):
    sequence = open_cdtb(root)[SEQUENCE]
    tags, is_absent = sequence.frame_tags(), np.isnan(sequence.target()[:, 0])
    assert {"full-occlusion", "out-of-frame", "partial-occlusion"} <= sequence.tags
    assert (tags["full-occlusion"] ^ tags["out-of-frame"] == is_absent).all()
    assert not is_absent[[0, -1]].any()


def test_the_tag_files_are_what_the_frames_give(root):
    sequence = open_cdtb(root)[SEQUENCE]
    for name, mask in sequence.computed_tags().items():
        assert mask.any()
        np.testing.assert_array_equal(mask, sequence.frame_tags()[name])


def test_the_unaligned_frame_aligns_with_the_first(root, tmp_path):
    align_depth(root / "unaligned/depth", root / "unaligned/rig.yaml", tmp_path)
    error = np.abs(read_depth(tmp_path / "depth/00000001.png") - open_cdtb(root)[0][0].depth())
    assert np.nanmedian(error) < 1e-3


def test_the_made_up_trackers_differ_in_finding_the_target_again(root):
    evaluation = evaluate_cdtb(root, root / "results")
    assert list(evaluation.runs) == ["long-term", "short-term"]
    assert evaluation.scores(run="long-term")["F"] > 2 * evaluation.scores(run="short-term")["F"]
