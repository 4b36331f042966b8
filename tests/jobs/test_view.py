import os
import subprocess
import sys
from dataclasses import replace
from unittest import mock

import pytest

import devkit

pytestmark = pytest.mark.numpy2


def test_a_saved_file_is_one_that_rerun_reads(town, tmp_path):
    devkit.view(devkit.open_dataset(town)[0], tmp_path / "new/a.rrd", cameras="ring_front_center")
    command = sys.executable, "-m", "rerun", "rrd", "print", tmp_path / "new/a.rrd"
    listing = subprocess.check_output(command, text=True, env=os.environ | {"CI": "1"})
    for path in "/world/lanes", "/world/ego/points", "/world/ego/ring_front_center/image":
        assert path in listing
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["a.rrd"]


def test_the_viewer_is_started_on_loopback_without_analytics(generated, monkeypatch):
    start = mock.MagicMock()
    start.return_value.__enter__.return_value.poll.return_value = 1  # As without a screen.
    monkeypatch.setattr("devkit.jobs.view.subprocess", mock.Mock(Popen=start))
    monkeypatch.delenv("CI", raising=False)
    with pytest.raises(devkit.DevkitError, match="--save"):
        devkit.view(generated[0])
    assert "--bind 127.0.0.1" in " ".join(start.call_args.args[0])
    assert start.call_args.kwargs["env"]["CI"] == "1"


def test_no_other_kind_of_file_is_overwritten(generated, tmp_path):
    with pytest.raises(devkit.InputError, match=r"end in \.rrd"):
        devkit.view(generated[0], tmp_path / "notes.txt")


def test_only_a_recording_of_the_same_sequence_is_replaced(generated, town, tmp_path):
    for _ in range(2):
        devkit.view(generated[0], tmp_path / "a.rrd")
    with pytest.raises(devkit.InputError, match="is not a recording of this sequence"):
        devkit.view(devkit.open_dataset(town)[0], tmp_path / "a.rrd")
    with pytest.raises(devkit.InputError, match="is not a recording of this sequence"):
        devkit.view(replace(generated[0], name=generated[0].name[:-1]), tmp_path / "a.rrd")
