import numpy as np
import pytest

import devkit
from devkit.datasets.cdtb.download import open_cdtb
from devkit.evaluation.cdtb.evaluate import evaluate_cdtb
from devkit.jobs.run_tracker import run_tracker
from tests.rgbd import write_files, write_sequence


class DepthReader:
    """The sequences hold the target's x in their depth."""

    def initialize(self, image, depth, xywh):
        assert (image.shape, depth[0, 0]) == ((30, 40, 3), xywh[0])
        self.rest = xywh[1:]

    def update(self, image, depth):
        return (None, 0) if np.isnan(depth[0, 0]) else ([depth[0, 0], *self.rest], 0.5)


@pytest.fixture
def dataset(tmp_path):
    for name, places in {"a": [1, 2, np.nan, 4], "b": [5, 6]}.items():
        write_sequence(tmp_path / "sequences" / name, [f"{x},2,9,8" for x in places], places)
    return open_cdtb(tmp_path)


def test_results_go_into_the_workspace_and_score(dataset, tmp_path):
    report = run_tracker(DepthReader, dataset, out := tmp_path / "results/mine")
    assert report.written == {"sequences": 2, "frames": 6}
    stem = out / "rgbd-unsupervised/a/a_001"
    assert stem.with_suffix(".txt").read_text() == "1\n2.0,2.0,9.0,8.0\n0\n4.0,2.0,9.0,8.0\n"
    assert len(np.loadtxt(f"{stem}_time.value")) == 4
    assert evaluate_cdtb(dataset, out)["F"] == 1


def test_a_run_resumes_after_the_tracker_fails(dataset, tmp_path):
    class Fragile(DepthReader):
        def update(self, image, depth):
            if depth[0, 0] == 6:
                raise FileNotFoundError("weights")
            return super().update(image, depth)

    with pytest.raises(devkit.DevkitError, match=r"failed on b frame 2 with .*weights"):
        run_tracker(Fragile, dataset, tmp_path / "out")
    assert run_tracker(DepthReader, dataset, tmp_path / "out").steps_kept == 1
    assert run_tracker(DepthReader, dataset, tmp_path / "out").steps_kept == 2
    assert run_tracker(DepthReader, dataset, tmp_path / "out", version="2").steps_kept == 0


@pytest.mark.parametrize("answer", [[1, 2, 3, 4], (5, 0.5), ([1, 2, 3], 0.5), None])
def test_a_wrong_kind_of_answer_is_explained(dataset, tmp_path, answer):
    class Odd(DepthReader):
        def update(self, image, depth):
            return answer

    with pytest.raises(devkit.DevkitError, match=r"a frame 2.*must return \(xywh or None"):
        run_tracker(Odd, dataset, tmp_path / "out")


def test_faulty_sequences_are_found_before_any_work(dataset, tmp_path):
    (tmp_path / "sequences/b/depth/00000002.png").unlink()
    with pytest.raises(devkit.NotAvailableError, match="depth lacks frame 2 of 2"):
        run_tracker(DepthReader, dataset, tmp_path / "out")
    write_files(tmp_path, {"sequences/a/groundtruth.txt": "0\n"})
    with pytest.raises(devkit.InputError, match="line 1: a tracker needs a box"):
        run_tracker(DepthReader, open_cdtb(tmp_path), tmp_path / "out")
    with pytest.raises(devkit.InputError, match="inside the dataset"):
        run_tracker(DepthReader, dataset, tmp_path / "sequences/out")
    assert not (tmp_path / "out").exists()
