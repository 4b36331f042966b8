import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest

import devkit
from devkit.io.images import read_image


class Pickling(ThreadPoolExecutor):
    def submit(self, task, chunk):
        return super().submit(*pickle.loads(pickle.dumps((task, chunk))))


def test_a_video_holds_each_frame_at_the_sequences_rate(generated, tmp_path):
    sequence, report = generated[0], devkit.render(generated, tmp_path, width=940)
    assert report.written == {"videos": 1, "frames": 3}
    with av.open(tmp_path / f"{sequence.name}.mp4") as video:
        assert float(video.streams.video[0].average_rate) == pytest.approx(
            sequence.frame_rate, 1e-3
        )
        played = [frame.to_ndarray(format="rgb24").astype(int) for frame in video.decode(video=0)]
    drawn = [devkit.render_frame(frame, width=940) for frame in sequence]
    errors = np.array([[np.abs(one - other).mean() for other in drawn] for one in played])
    assert errors.argmin(axis=1).tolist() == [0, 1, 2]
    assert errors.diagonal().max() < 6
    assert devkit.render(generated, tmp_path, width=940).steps_kept == 1


def test_an_executor_is_sent_whole_sequences(generated, tmp_path):
    results = {generated[0].name: generated[0].boxes2d()}
    with Pickling() as executor:
        runner = devkit.Runner(executor=executor)
        report = devkit.render(generated, tmp_path, results=results, width=640, runner=runner)
    assert report.written == {"videos": 1, "frames": 3}


def test_a_picture_needs_no_extra_and_is_redrawn_for_other_results(walk, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    dataset = devkit.open_dataset(walk)
    runs = [walk / "results" / name for name in ("short-term", "long-term", "long-term")]
    kept = [devkit.render(dataset, tmp_path, frame=60, results=run).steps_kept for run in runs]
    assert kept == [0, 0, 1]
    (verdicts,) = devkit.judge(dataset, runs[-1]).values()
    drawn = devkit.render_frame(dataset[0].frame(60), verdicts=verdicts)
    assert np.array_equal(read_image(tmp_path / dataset[0].name / "000060.png"), drawn)


def test_nothing_is_written_for_a_frame_that_is_not_there_or_into_the_dataset(walk, tmp_path):
    dataset = devkit.open_dataset(walk)
    with pytest.raises(devkit.NotAvailableError, match="no recorded frame 999"):
        devkit.render(dataset, tmp_path, frame=999)
    with pytest.raises(devkit.InputError, match="inside the dataset"):
        devkit.render(dataset, min(dataset.folders) / "videos")
    assert not list(tmp_path.iterdir())
